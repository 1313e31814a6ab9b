package silence

import "canids/can"

// voteLag is how long an ECU's slower IDs are given to come back after its first.
const voteLag = 350 * can.Millisecond

// phases counts the IDs that came back on their old schedule, and those that did not. An ECU whose
// frames were suppressed keeps its schedule, and one that was switched off starts a new one.
type phases struct{ kept, lost int }

func (p *phases) add(st *stream, gap can.Micros) {
	slack := st.lag + 3*can.Millisecond + gap/500 // the last for the drift of its clock
	switch {
	case !st.regular:
	case (gap+slack)%st.period > 2*slack:
		p.lost++
	case st.period >= 8*slack: // A quicker one is often on schedule by chance.
		p.kept++
	}
}

// showsKeyCycle reports whether an outage that has ended was the ignition being switched off and on again.
func (w *watcher) showsKeyCycle(lasted can.Micros) bool {
	o := &w.outage
	parked := !o.wasLively && lasted >= keyCycle
	switch {
	case parked && o.wide:
		return true
	case o.members == 1:
		return false
	case o.phases.lost > o.phases.kept:
		return o.wide || o.stirred > 0 || !o.wasLively
	}
	return parked && o.stirred > 0 && o.phases.kept == 0 && !o.ended.Within(voteLag, w.clock)
}
