package engine

import (
	"math"

	"canids/can"
	"canids/detect"
)

// watch is the detectors that one half of the engine runs on one bus, and the sighting that they share.
type watch struct {
	first         *watcher
	nextPoll      can.Micros
	pollers       []detect.Poller
	errorWatchers []detect.ErrorWatcher
	explainers    []detect.Explainer
	sighting      detect.Sighting
}

type watcher struct {
	detect.Watcher
	next            *watcher // A list has less to save and restore around each call than a slice.
	from            uint     // the place of its evidence
	heard, decisive bool
}

// unheard is a watcher that gives evidence, and convicts nobody.
type unheard struct{ watcher detect.Watcher }

func (u unheard) Observe(s *detect.Sighting, evidence []uint8) detect.Suspicion {
	convicted := s.Convicted
	suspicion := u.watcher.Observe(s, evidence)
	s.Convicted = convicted
	return suspicion
}

func newWatch() watch { return watch{nextPoll: math.MinInt64} }

// add takes on a part's watcher, whose evidence starts at from.
func (w *watch) add(opened detect.Watcher, part part, from int) {
	added := &watcher{Watcher: opened, from: uint(from), heard: part.heard, decisive: part.Decisive}
	if !part.heard {
		added.Watcher = unheard{opened}
	}
	end := &w.first
	for *end != nil {
		end = &(*end).next
	}
	*end = added
	if poller, ok := opened.(detect.Poller); ok {
		w.pollers = append(w.pollers, poller)
	}
	if errorWatcher, ok := opened.(detect.ErrorWatcher); ok {
		w.errorWatchers = append(w.errorWatchers, errorWatcher)
	}
	if explainer, ok := opened.(detect.Explainer); ok {
		w.explainers = append(w.explainers, explainer)
	}
}

// observe shows the sighting to each watcher, and adds what they make of it to the exhibit.
func (w *watch) observe(x *exhibit) {
	s := &w.sighting
	if s.Frame.Time >= w.nextPoll {
		w.nextPoll = s.Frame.Time + detect.PollInterval
		for _, poller := range w.pollers {
			poller.Poll(s)
		}
	}
	for watcher := w.first; watcher != nil; watcher = watcher.next {
		if suspicion := watcher.Observe(s, x.evidence[watcher.from%evidenceRoom:]); watcher.decisive && suspicion != 0 {
			x.suspected = x.suspected || suspicion >= detect.Suspicious
			if watcher.heard {
				// As ints, because the compiler takes the higher of two bytes with a branch.
				x.suspicion = detect.Suspicion(max(int(x.suspicion), int(suspicion)))
			}
		}
	}
}

func (w *watch) observeError(frame *can.Frame) {
	for _, errorWatcher := range w.errorWatchers {
		errorWatcher.ObserveError(frame)
	}
}

// explain adds what the watchers have to say of the last frame that they saw.
func (w *watch) explain(why *detect.Explanation) {
	for i := 0; i < len(w.explainers) && !why.IsFull(); i++ {
		w.explainers[i].Explain(&w.sighting, why)
	}
}
