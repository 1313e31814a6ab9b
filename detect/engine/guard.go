package engine

import (
	"fmt"

	"canids/can"
	"canids/detect"
)

// turmoilShare is the recent share of suspect frames, in 65,536ths, from which a bus is in turmoil.
const turmoilShare = 1 << 16 / 50

// guard runs the detectors for one channel against one bus of the profile.
type guard struct {
	engine  *Engine
	judge   *judge
	index   *streamIndex
	keyMask can.Key
	streams []streamState

	watchers      []watcher
	pollers       []detect.Poller
	errorWatchers []detect.ErrorWatcher
	explainers    []detect.Explainer
	evidence      []uint8
	sighting      detect.Sighting
	rivals        [maxRivals]*can.Frame

	lull           can.Micros
	last, nextPoll can.Micros
	started        bool
	interrupted    bool
	suspects       detect.Share
}

type watcher struct {
	detect.Watcher
	evidence        []uint8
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

type streamState struct {
	// frames[previous] is the stream's last frame and frames[accepted] its last genuine one. They
	// are usually the same slot, which saves a copy.
	previous, accepted uint8
	seen, anyAccepted  bool
	frames             [2]can.Frame
}

func newGuard(e *Engine, bus *detect.Bus) (*guard, error) {
	setup := detect.Setup{Bus: bus, Sensitivity: e.options.Sensitivity}
	g := &guard{
		engine:   e,
		index:    newStreamIndex(bus),
		keyMask:  bus.StreamKey(^can.Key(0)),
		streams:  make([]streamState, setup.Streams()),
		evidence: make([]uint8, len(e.method.inputs)),
		lull:     lullOf(bus),
	}
	var err error
	if g.judge, err = newJudge(e.court, setup); err != nil {
		return nil, err
	}
	inputs := 0
	for _, part := range e.method.parts {
		setup.Report = func(finding detect.Finding) {
			if part.heard {
				g.report(part.Name, finding)
			}
		}
		opened, err := part.Open(setup)
		if err != nil {
			return nil, fmt.Errorf("%s detector: %w", part.Name, err)
		}
		from := inputs
		if inputs += len(part.Inputs); part.Aloof {
			g.judge.advisers = append(g.judge.advisers, adviser{opened, from, inputs})
			continue
		}
		w := watcher{opened, g.evidence[from:inputs], part.heard, part.Decisive}
		if !part.heard {
			w.Watcher = unheard{opened}
		}
		g.watchers = append(g.watchers, w)
		if poller, ok := opened.(detect.Poller); ok {
			g.pollers = append(g.pollers, poller)
		}
		if errorWatcher, ok := opened.(detect.ErrorWatcher); ok {
			g.errorWatchers = append(g.errorWatchers, errorWatcher)
		}
		if explainer, ok := opened.(detect.Explainer); ok {
			g.explainers = append(g.explainers, explainer)
		}
		if critic, ok := opened.(detect.Critic); ok {
			g.sighting.Critics = append(g.sighting.Critics, critic)
		}
	}
	return g, nil
}

func lullOf(bus *detect.Bus) can.Micros {
	shortest := detect.MaxPeriod
	for _, stream := range bus.Streams {
		if stream.Period > 0 {
			shortest = min(shortest, stream.Period)
		}
	}
	return max(detect.Lull, 3*shortest)
}

// examine runs the detectors on a frame, and submits what they make of it.
func (g *guard) examine(item *held, x *exhibit) {
	if x.judged = true; item.Is(can.Error) {
		for _, errorWatcher := range g.errorWatchers {
			errorWatcher.ObserveError(&item.Frame)
		}
		g.engine.submit()
		return
	}
	s, stream := &g.sighting, g.sight(item)
	x.suspicion = g.observe()
	x.judge, x.step.Evidence, x.accepted, x.explainer = g.judge, g.evidence, s.Accepted, g
	x.stream, x.known, x.step.First = s.Stream, s.Known, s.First
	x.vouched, x.grounds, x.excused, x.convicted = s.Vouched, s.Grounds, s.Excused, s.Convicted
	x.hurried = s.Previous != nil && item.Time-s.Previous.Time < detect.Wait
	g.engine.submit()
	stream.remember(&item.Frame, s.Genuine)
}

// sight sets the frame in its context.
func (g *guard) sight(item *held) *streamState {
	s := &g.sighting
	switch silence := item.Time - g.last; {
	case !g.started || silence >= max(detect.Sleep, g.lull):
		s.Woke, s.Resumed = item.Time, item.Time
	case g.interrupted || silence >= g.lull:
		s.Resumed = item.Time
	}
	if !g.started {
		g.nextPoll = item.Time
	}
	g.last, g.started, g.interrupted = item.Time, true, false

	s.Frame, s.Stream = &item.Frame, g.index.find(item.Key())
	if s.Known = s.Stream >= 0; !s.Known {
		var isNew bool
		if s.Stream, isNew = g.index.lodge(item.Key()); isNew {
			g.streams[s.Stream] = streamState{}
		}
	}
	stream := &g.streams[s.Stream]
	s.First, s.Previous, s.Accepted = !stream.seen, nil, nil
	if previous := &stream.frames[stream.previous&1]; stream.seen && previous.Time >= s.Resumed {
		s.Previous = previous
	}
	if accepted := &stream.frames[stream.accepted&1]; stream.anyAccepted && accepted.Time >= s.Resumed {
		s.Accepted = accepted
	}
	s.Rivals = g.engine.queue.rivals(g.rivals[:0], item, g.keyMask)
	s.Turmoil = g.suspects >= turmoilShare
	until := g.engine.options.WorkshopUntil
	s.Workshop = until != nil && item.Time < *until
	s.Genuine, s.Vouched, s.Grounds, s.Convicted, s.Excused = false, false, false, "", false
	return stream
}

// observe gathers the evidence, and returns the highest suspicion that counts.
func (g *guard) observe() detect.Suspicion {
	s := &g.sighting
	if s.Frame.Time >= g.nextPoll {
		g.nextPoll = s.Frame.Time + detect.PollInterval
		for _, poller := range g.pollers {
			poller.Poll(s)
		}
	}
	clear(g.evidence)
	// As ints, because the compiler takes the higher of two bytes with a branch.
	var counted, decisive int
	for watchers := g.watchers; len(watchers) > 0; watchers = watchers[1:] {
		w := &watchers[0]
		if suspicion := int(w.Observe(s, w.evidence)); w.decisive {
			if decisive = max(decisive, suspicion); w.heard {
				counted = max(counted, suspicion)
			}
		}
	}
	g.suspects.Add(decisive >= int(detect.Suspicious) && !s.Excused, 8)
	return detect.Suspicion(counted)
}

func (s *streamState) remember(frame *can.Frame, genuine bool) {
	s.previous = s.accepted ^ 1
	s.frames[s.previous&1], s.seen = *frame, true
	if genuine {
		s.accepted, s.anyAccepted = s.previous, true
	}
}

func (g *guard) explain(why *detect.Explanation) {
	why.Reset()
	for i := 0; i < len(g.explainers) && !why.IsFull(); i++ {
		g.explainers[i].Explain(&g.sighting, why)
	}
}

func (g *guard) report(detector string, finding detect.Finding) {
	g.engine.exhibit.stamp(&finding, detector)
	g.engine.inTurn(func() { g.judge.report(&finding) })
}
