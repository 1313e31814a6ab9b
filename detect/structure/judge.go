package structure

import (
	"canids/can"
	"canids/detect"
	"canids/detect/relation"
)

const (
	// enough points for an alert, at normal sensitivity and after two minutes' learning.
	enough = 40
	// beyondDoubt is the jury's odds that are enough, in eighths of a nat.
	beyondDoubt = 32
	// switchPoints are for a switch that is thrown.
	switchPoints = 10
	// agingTicks is how long it takes, at least, for values newly reached to become usual.
	agingTicks = 150
)

// experience is how many points less an alert takes for the learning behind a profile, against two
// minutes of it. Twice the learning halves the chance that a harmless event outdoes all that were
// seen, and so does asking for three or four points more.
func experience(bus *detect.Bus) int32 {
	doublings := detect.Log2(int64(bus.Duration)) - detect.Log2(int64(120*can.Second))
	return min(max(doublings*7/16, -16), 6)
}

// Poll compares the signals and weighs each stream's signs, once a tick.
func (w *watcher) Poll(s *detect.Sighting) {
	now := s.Frame.Time
	if !w.polled {
		w.polled, w.nextTick, w.trustedFrom = true, now, now
	}
	w.trustedFrom = max(w.trustedFrom, s.Woke+afterWaking, s.Resumed+afterTrouble)
	if s.Turmoil {
		w.trustedFrom = max(w.trustedFrom, now+afterTurmoil)
	}
	if now < w.nextTick {
		return
	}
	w.nextTick = max(w.nextTick, now-relation.Tick/2) + relation.Tick
	w.ticks++
	w.woke = s.Woke
	for _, witness := range w.witnesses {
		witness.trail[w.ticks%relation.Memory] = witness.level
	}
	for i := range w.streams {
		st := &w.streams[i]
		if !st.heard {
			continue
		}
		st.trustedFrom = max(st.trustedFrom, w.trustedFrom)
		if now-st.last > 3*st.period+relation.Tick {
			w.unusual.note(st.key, st.last+st.period, upheaval)
			st.distrust(now)
			st.heard, st.alarmed = false, false
			continue
		}
		if now < st.trustedFrom {
			st.garbled = 0
		}
		for _, p := range st.panels {
			p.tick(now, &w.court)
		}
		st.alarmed = w.weigh(st, now).points >= w.needed
	}
}

// judge reports on an alarmed stream as its frames arrive, and says whether this one is surely forged.
func (w *watcher) judge(st *stream, frame *can.Frame) (forged bool) {
	c := w.weigh(st, frame.Time)
	if st.alarmed = c.points >= w.needed; !st.alarmed {
		return false
	}
	// A sign that is over is told once.
	if (c.lasting || !st.reported.Happened || c.onset > st.reported.Time) && st.reported.Due(frame.Time) {
		st.upheld = sign{onset: c.onset, points: c.excuse}
		w.report(c.finding(st, frame))
	}
	if c.over {
		// The jump back to the truth, and any stillness after it, are not the start of another attack.
		st.trustedFrom = max(st.trustedFrom, frame.Time)
	}
	return c.lasting && !c.over
}
