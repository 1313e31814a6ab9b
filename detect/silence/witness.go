package silence

import (
	"canids/can"
	"canids/detect"
)

const (
	// witnessLag is how long after an ID's return a slow ID is given to show the state that brought it back.
	witnessLag = 700 * can.Millisecond
	// reaction is how far apart two ECUs may act on one change of state.
	reaction = 30 * can.Millisecond
	// fewIDs or fewer may hang on one state of the vehicle, so that weaker flips speak for them too.
	fewIDs = 2
)

// A flip weighs more the less its bits are given to changing.
const (
	restingWeight  = 1 // they have not changed for a spell
	constantWeight = 2 // nor did they while learning
	steadyWeight   = 3 // they have not changed for a generation
)

// sharpEnough is, by weight, the widest span in which a flip tells more than chance does.
var sharpEnough = [...]can.Micros{
	restingWeight: 260 * can.Millisecond, constantWeight: 600 * can.Millisecond, steadyWeight: 1100 * can.Millisecond,
}

// flip is a change of resting bits, at some time within a span. An ID that is only sent in some state
// of the vehicle stops as such bits flip, and returns as they flip again.
type flip struct {
	by          *stream
	in          *word
	bits, value uint64
	weight      int
	when, again detect.Span
	undone      bool
	doubtful    bool // its frame was out of turn, so it counts only if its own ID bears it out
}

// flips holds the latest few.
type flips struct {
	ring  [128]flip
	count uint
}

func (f *flips) add(latest flip) {
	f.ring[f.count%uint(len(f.ring))] = latest
	f.count++
}

// after visits the flips that came after the first count, if they are still held.
func (f *flips) after(count uint, visit func(*flip)) {
	for i := max(count, f.count-min(f.count, uint(len(f.ring)))); i < f.count; i++ {
		visit(&f.ring[i%uint(len(f.ring))])
	}
}

func coincide(a, b detect.Span) bool { return a.To >= b.From-reaction && a.From <= b.To+reaction }

// testimony is the weight of the flips that came as an outage began, by what has become of them.
type testimony struct {
	standing int // their bits have stayed
	pending  int // they may yet be seen to flip as it ends
	borneOut int // they have been
	// slowed says that an ID flipped bits of its own, kept them in a late frame, and is late again.
	slowed bool
}

func (t testimony) isAwaited() bool { return t.pending > 0 && t.pending+t.borneOut >= constantWeight }

// hear takes the flips that have come since the last poll, and weighs all of the outage's.
func (w *watcher) hear(now can.Micros) (t testimony) {
	o := &w.outage
	w.flips.after(o.flipsHeard, func(f *flip) {
		if coincide(f.when, detect.Span{From: o.began, To: o.began + o.period}) {
			o.witnesses.add(*f)
		}
	})
	o.flipsHeard = w.flips.count
	o.witnesses.after(0, func(f *flip) {
		by, weight, own := f.by, o.weigh(f), f.by.state == doubted && o.members <= fewIDs
		if !f.undone && f.in.last&f.bits != f.value {
			f.undone, f.again = true, detect.Span{From: by.lastTime - max(by.period, detect.PollInterval), To: by.lastTime}
		}
		switch {
		case f.undone && !o.ended.Happened:
			if now <= f.again.To+o.period+stageGap {
				t.pending += weight
			}
		case f.undone:
			if coincide(f.again, detect.Span{From: o.returned - o.period, To: o.returned}) {
				t.borneOut += weight
			}
		case own && by.back && w.clock-by.last >= max(hiccupPeriods*by.period, detect.Lull):
			t.slowed = true
		case own && (!by.back || now < o.returned+witnessLag):
			t.pending += steadyWeight
		case !o.ended.Happened:
			t.standing, t.pending = t.standing+weight, t.pending+weight
		case by.lastTime < o.returned+reaction && now < o.returned+witnessLag:
			t.pending += weight
		}
	})
	return t
}

func (o *outage) weigh(f *flip) int {
	vague := f.when.To-f.when.From > sharpEnough[f.weight]
	if vague || f.doubtful || o.members > fewIDs && (f.weight < steadyWeight || f.when.To > o.began+shortestSilence) {
		return 0
	}
	return f.weight
}
