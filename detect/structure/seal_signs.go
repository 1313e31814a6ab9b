package structure

import (
	"slices"

	"canids/can"
	"canids/detect"
	"canids/detect/layout"
	"canids/detect/relation"
)

const (
	// wellSeen is how many frames make a counter's sequence certain.
	wellSeen = 256
	// toSpare is by how much a sign that is enough by itself exceeds the need, so that a stir or two does not excuse it.
	toSpare = 8
)

type slipSign struct {
	slip
	at can.Micros
}

// noteSlip takes a slip as it is confirmed.
func (st *stream) noteSlip(confirmed slip, now can.Micros) {
	st.slips = [2]slipSign{{confirmed, now - (steadyFrames-1)*st.period}, st.slips[0]}
	if !st.firstSlip.Happened {
		st.firstSlip = detect.At(now)
	}
}

// stallSign is enough by itself, once it has outlasted any that was learned.
func (st *stream) stallSign(needed int32) sign {
	const leastFrames = 5
	if st.stalled < leastFrames+2*st.Stall || st.stalled > int32(grudge/st.period) && !st.alarmed {
		return sign{}
	}
	// If other IDs stopped with it, their lulls take this long to show.
	if can.Micros(st.stalled)*st.period < shortestLull+2*relation.Tick {
		return sign{}
	}
	points := needed + toSpare
	if !st.isSureCounter() {
		points = enough / 2
	}
	return sign{st.last - can.Micros(st.stalled)*st.period, points, true}
}

// isSureCounter is false for what may be a total that happened to grow steadily while learning.
func (m *message) isSureCounter() bool {
	if m.Slips > 4+m.Frames/200 {
		return false
	}
	return m.Checksum != nil || m.Frames >= wellSeen && slices.ContainsFunc(m.Counters, func(c layout.Counter) bool {
		return c.Stride == 1 || c.Stride == c.Count-1
	})
}

func (st *stream) slipSign(now can.Micros) sign {
	last, earlier := st.slips[0], st.slips[1]
	if last.slip == inSequence || st.misread || now-last.at > news+steadyFrames*st.period || st.period > slowestPage {
		return sign{}
	}
	worth := [...]int32{nudged: 16, shifted: 48}
	points := worth[last.slip]
	if last.at-earlier.at < grudge && earlier.at >= st.trustedFrom {
		points += worth[earlier.slip] / 2
	}
	// A counter that has slipped before, in learning or in this run, or has hardly been seen, may well slip.
	if st.Slips > 0 || last.at-st.firstSlip.Time > grudge || st.Frames < wellSeen || !st.isSureCounter() {
		points = min(points, worth[shifted]) / (2 + min(st.Slips, 8))
	}
	return sign{onset: last.at, points: points}
}

func (st *stream) garbleSign(needed int32) sign {
	const leastFrames = 4
	if st.garbled < leastFrames*garbleWeight+2*st.Garble {
		return sign{}
	}
	points := needed + toSpare
	// A sum that failed now and then while learning may be of a family that is only much like it,
	// and a CRC that did so in a few frames may have fitted by chance.
	if st.Checksum.Guessed || st.misread || st.Garble > 0 && (!st.Checksum.IsCRC() || st.Frames < wellSeen) {
		points = enough / 2
	}
	return sign{st.garbledFrom, points, st.lastErr != 0}
}
