package silence

import (
	"cmp"
	"fmt"
	"slices"

	"canids/can"
	"canids/detect"
)

const (
	// stageGap separates the stops of two ECUs.
	stageGap = 3 * detect.PollInterval
	// lingering is how long the next ECU may stay awake after one has stopped at key-off.
	lingering = 12 * can.Second
	// The key may show in the payloads from keyLead before the first stop until keyTrail after it.
	keyLead, keyTrail = 1500 * can.Millisecond, 1500 * can.Millisecond
	// dropOut is the longest that an ECU loses power while the engine cranks.
	dropOut = 6 * can.Second
	// keyCycle is about the quickest that a driver switches off and on again.
	keyCycle = 3 * can.Second
	// shutdownSigns are enough to take an outage for key-off.
	shutdownSigns = 4
	// remindFor is how long a silence is reported as continuing.
	remindFor = 60 * can.Second
)

// outage is a set of doubted streams.
type outage struct {
	members             int
	open                bool
	since               can.Micros // the first stop, on the watcher's clock
	began               can.Micros // the same, in the trace's time
	stirred             int        // 1 after a stir, and 2 after an upheaval
	wasLively, wasStill bool
	wide                bool       // a quarter of the quick streams have been gone at once
	period              can.Micros // of the first stream to stop
	witnesses           flips
	flipsHeard          uint          // how many of the watcher's have been looked at
	ended               detect.Moment // when a stream came back
	returned            can.Micros    // the same, in the trace's time
	phases              phases

	kind     detect.Kind // of the last one that was an attack
	reported detect.Moment
}

// lose takes a running stream that has been silent for too long.
func (w *watcher) lose(st *stream) {
	o := &w.outage
	switch st.fickle = st.fickle || st.late && w.startedAlone(st); {
	case st.fickle:
		st.state, st.beats = waiting, 0
	case st.last < w.excusedUntil || !w.up.Happened:
		st.state, st.beats, w.excusedUntil = waiting, 0, max(w.excusedUntil, st.last+lingering)
	case w.joins(st):
		st.state = missed
	case o.open:
		st.state, o.members = doubted, o.members+1
	default:
		began := st.lastTime
		st.state, *o = doubted, outage{
			open: true, members: 1, since: st.last + st.period, began: began, period: st.period, kind: o.kind, reported: o.reported,
			wasLively: w.pulse.isLively(), wasStill: w.pulse.still.Within(keyLead, began),
		}
	}
}

// joins reports whether a slow stream stopped together with one that has been reported.
func (w *watcher) joins(st *stream) bool {
	return slices.ContainsFunc(w.watched, func(other *stream) bool {
		return other.state == missed && other.last >= st.last-stageGap && other.last <= st.last+st.period+stageGap
	})
}

// census counts the quick streams that have stopped since the outage began, and the stages in which they did.
func (w *watcher) census() (gone, all, stages int) {
	first, last := w.outage.since+stageGap, w.outage.since
	for _, st := range w.watched {
		if st.fickle || st.state == waiting || st.overdue > shortestSilence && st.state != doubted {
			continue
		}
		if all++; w.clock-st.last >= st.overdue && st.state != missed {
			gone, last = gone+1, max(last, st.last)
		}
	}
	if last <= first {
		return gone, all, 1
	}
	for _, st := range w.watched {
		if st.state != waiting && w.clock-st.last >= st.overdue && st.last > first && st.last+st.period+stageGap < last {
			return gone, all, 3
		}
	}
	return gone, all, 2
}

// signs counts what speaks for key-off.
func (w *watcher) signs() int {
	o := &w.outage
	if w.clock-o.since < keyTrail {
		if w.pulse.upheaval.Within(keyLead, o.began) {
			o.stirred = 2
		} else if w.pulse.stir.Within(keyLead, o.began) {
			o.stirred = max(o.stirred, 1)
		}
	}
	gone, all, stages := w.census()
	o.wide = o.wide || 4*gone >= all
	signs := o.stirred + 2*(stages-1) + min(3*gone/max(all, 1), 2)
	if !o.wasLively || stages > 1 && !w.pulse.isLively() {
		signs++
	}
	return signs
}

// settle judges an outage. With no sign of an innocent cause, it is an attack at once. With a few,
// it is one if it ends, or lasts, without that cause being borne out.
func (w *watcher) settle(s *detect.Sighting) {
	o, lasted, signs := &w.outage, w.clock-w.outage.since, w.signs()
	told := w.hear(s.Frame.Time)
	forced := w.errors.burst.Within(keyLead, o.began)
	switch {
	case s.Workshop:
		w.excuse("in workshop mode")
	case signs >= shutdownSigns, lasted >= lingering && signs >= shutdownSigns-1:
		w.excuse("as when the ignition is switched off")
	case o.ended.Happened && !forced && w.showsKeyCycle(lasted):
		w.excusedUntil = max(w.excusedUntil, o.since+stageGap)
		w.tell(w.close(waiting), detect.Finding{Kind: Pause}, ", as when the ignition is switched off and on again")
	case !forced && o.members > 1 && o.phases.kept == 0 && o.ended.Within(voteLag, w.clock):
		// Its slower IDs will show whether the ECU has restarted.
	case o.ended.Happened && lasted < dropOut && o.stirred > 0 && o.wasStill && o.members > 1 && !forced && o.phases.kept == 0:
		w.release("as when the engine is started")
	case told.slowed:
		w.release("as it changed to a slower pace")
	case told.borneOut >= constantWeight, told.standing >= steadyWeight && lasted >= lingering:
		w.release("in step with a change of state that other IDs show")
	case !forced && told.isAwaited() && lasted < lingering:
		// The state that stopped it may yet bring it back.
	case o.ended.Happened, lasted >= lingering, signs == 0, signs == 1 && forced:
		o.kind, o.reported = detect.Suspension, detect.At(s.Frame.Time)
		if forced {
			o.kind, w.errors.burst = BusOff, detect.Moment{}
		}
		w.enlist()
		w.accuse(w.close(missed))
	}
}

// enlist adds the streams that stopped along with the outage, so that its first report names the whole ECU.
func (w *watcher) enlist() {
	for _, st := range w.watched {
		if silence := w.clock - st.last; st.state == running && !st.fickle && silence >= st.overdue && st.last <= w.outage.since+stageGap {
			st.state, st.silence = doubted, silence
		}
	}
}

// close ends the doubt, and returns the streams that were in it.
func (w *watcher) close(verdict state) (silent []*stream) {
	w.outage.open = false
	for _, st := range w.watched {
		if st.state == doubted {
			st.state, st.beats, silent = verdict, 0, append(silent, st)
		}
		if st.back && st.state == missed {
			st.state = running
		}
		st.back = false
	}
	return silent
}

// excuse gives notice of the outage, and lets other ECUs follow it for a while.
func (w *watcher) excuse(how string) {
	w.excusedUntil = w.clock + lingering
	w.tell(w.close(waiting), detect.Finding{Kind: Pause}, ", "+how)
}

// release gives notice of streams that have shown that they come and go, and stops depending on them.
func (w *watcher) release(how string) {
	w.excusedUntil = max(w.excusedUntil, w.outage.since+stageGap)
	silent := w.close(waiting)
	for _, st := range silent {
		st.fickle = true
	}
	w.tell(silent, detect.Finding{Kind: Pause}, ", "+how)
}

func (w *watcher) accuse(silent []*stream) {
	cause := ", while the rest of the bus carried on"
	if w.outage.kind == BusOff {
		cause = ", after a burst of error frames such as forces an ECU off the bus"
	}
	w.tell(silent, detect.Finding{Kind: w.outage.kind, Stage: detect.Suppression, Time: w.outage.began + w.outage.period}, cause)
}

// remind keeps an incident open while its streams stay silent.
func (w *watcher) remind(s *detect.Sighting) {
	o := &w.outage
	if !o.reported.Happened || !o.reported.Due(s.Frame.Time) {
		return
	}
	var silent []*stream
	for _, st := range w.watched {
		if st.state == missed && (w.clock-st.last >= remindFor+st.limit || w.clock < w.excusedUntil) {
			st.state, st.beats = waiting, 0
		} else if st.state == missed {
			silent = append(silent, st)
		}
	}
	if o.reported.Happened = silent != nil; silent != nil {
		w.accuse(silent)
	}
}

func (w *watcher) tell(silent []*stream, finding detect.Finding, cause string) {
	slices.SortStableFunc(silent, func(a, b *stream) int { return cmp.Compare(a.period, b.period) })
	for _, st := range silent {
		finding.Keys = append(finding.Keys, st.key)
	}
	chief := silent[0]
	finding.Reason = fmt.Sprintf("%s, normally sent every %.0f ms, was silent for %.1f s", chief.key, chief.period.Milliseconds(), chief.silence.Seconds())
	switch others := len(silent) - 1; {
	case others == 1:
		finding.Reason += fmt.Sprintf(", and so was %s", silent[1].key)
	case others > 1:
		finding.Reason += fmt.Sprintf(", and so were %d other IDs", others)
	}
	finding.Reason += cause
	w.setup.Report(finding)
}
