package timing

import (
	"canids/can"
	"canids/detect"
)

// An honest sender can do much that learning never saw: extra frames on an event, a faster mode, a
// new phase. This file looks for what it cannot do, which is grounds for an alert.
const (
	// contradictionMargin is by how much a genuine frame must follow the last genuine one better than
	// the one just before it, and plain is the weight of such a contradiction.
	contradictionMargin, plain = 4 * 8, 3
	// quarrelMemory is how long a contradiction counts.
	quarrelMemory = 1 << 22
	// restlessPeriod or less, an ID has no faster mode.
	restlessPeriod = 22 * can.Millisecond
	// floodGap, over floodFrames frames, is faster than any ECU's task and longer than a burst of pages.
	floodGap, floodFrames = 4 * can.Millisecond, 16
	// A sender leaves more than heelGap between two frames, except by chance.
	heelGap, heelsInARow = 3500, 3
)

// voices is what one stream has shown of a second sender.
type voices struct {
	// contradictions falls whenever the sender stands by its extra frames.
	contradictions int
	contradicted   detect.Moment
	extras         int // rejected frames, each soon after the last
	rejectedAt     detect.Moment
	hurried        int // frames in a row that came at the pace of a flood
	stalled        detect.Moment
	// These are among the frames since the last genuine one.
	shortestGap, longestGap can.Micros
	lowestMisfit            int32

	alone  detect.Moment // when the extra frames last showed that they are the real sender's
	heeled int           // slots in a row with a second frame on the heels of the genuine one
}

// quarrel adds up the contradictions on the whole bus, for an attack that visits each ID seldom.
type quarrel struct {
	load int64
	at   can.Micros
}

func (q *quarrel) loadAt(now can.Micros) int64 { return fade(q.load, now-q.at, quarrelMemory) }

// listen takes every frame of a known stream, before it is counted.
func (st *stream) listen(s *detect.Sighting, p *placement, bus *quarrel) {
	now := s.Frame.Time
	gap := now - st.last
	if st.period > 0 && gap >= 3*st.period {
		st.stalled = detect.At(now)
	}
	if paused := st.longestGap > 0 && gap > max(4*st.longestGap, st.usual/4); st.rejected == 0 || paused {
		st.shortestGap, st.longestGap = gap, 0 // A faster mode may start, or start again, at any time.
	} else {
		st.shortestGap, st.longestGap = min(st.shortestGap, gap), max(st.longestGap, gap)
	}
	if st.hurried++; st.meanGap >= floodGap || st.meanGap >= st.usual/4 {
		st.hurried = 0
	}
	st.extras = max(st.extras-p.missed, 0) // A frame that came early has left a slot empty.
	switch {
	case !s.Genuine:
		if !st.rejectedAt.Within(2*can.Second, now) {
			st.extras = 0
		}
		st.extras, st.rejectedAt = st.extras+1, detect.At(now)
		if misfit := s.Misfit(s.Frame); st.rejected == 0 || misfit < st.lowestMisfit {
			st.lowestMisfit = misfit
		}
		if st.heeled++; st.rejected > 0 || gap >= heelGap {
			st.heeled = 0
		}
	case st.rejected == 0 || s.Accepted == nil:
		st.heeled = 0
	case st.followsAnEvent(s):
		st.contradictions = max(st.contradictions-plain, 0)
	case st.period == 0 || st.isInItsSlot(s, p): // Out of its slot, it may itself report an event.
		st.weigh(s, bus)
	}
}

// isInItsSlot allows for the delay that a busy bus causes.
func (st *stream) isInItsSlot(s *detect.Sighting, p *placement) bool {
	return st.isPunctual(p.offset) || s.Turmoil && p.offset.Abs() <= st.Latest+detect.Wait
}

// followsAnEvent reports whether a genuine frame is off the beat of the last. Where events restart
// the timer, almost any offset has been learned as punctual.
func (st *stream) followsAnEvent(s *detect.Sighting) bool {
	slack := st.period / 8
	return !st.strict && st.Inertia != steady && st.period > restlessPeriod && (s.Frame.Time-s.Accepted.Time+slack)%st.period > 2*slack
}

// weigh sets a genuine frame against the rejected one just before it.
func (st *stream) weigh(s *detect.Sighting, bus *quarrel) {
	now := s.Frame.Time
	if !st.contradicted.Within(quarrelMemory+4*st.usual, now) {
		st.contradictions = 0
	}
	weight, margin := plain, int32(-1)
	if s.Frame.Data != s.Previous.Data {
		margin = s.MisfitAfter(s.Previous, s.Frame) - s.Misfit(s.Frame)
	}
	switch {
	case st.rejected > 2 && 10*st.longestGap < 18*st.shortestGap:
		st.contradictions, st.alone = 0, detect.At(now) // A second sender's frame would have split one of these even gaps.
		return
	case st.rejected > 2 && margin >= contradictionMargin && st.lowestMisfit <= s.Misfit(s.Frame)+contradictionMargin/2:
		st.alone = detect.At(now)
		return // The extra frames say the same now and then, as a noisy signal or a cycle of pages does.
	case st.rejected <= 2 && st.alone.Within(st.period, now):
		return // In a faster mode, any frame may win a slot.
	case margin >= contradictionMargin:
	case margin >= 0 && s.Frame.Distance(s.Accepted) < s.Frame.Distance(s.Previous) && (st.rejected <= 2 || s.Frame.Data == s.Accepted.Data):
		weight = 1 // Noise does this too, now and then.
	default:
		st.contradictions = max(st.contradictions-plain, 0)
		return
	}
	st.contradictions, st.contradicted = min(st.contradictions+weight, 2*slotsToConvict*plain), detect.At(now)
	if st.strict && weight == plain {
		bus.load, bus.at = min(bus.loadAt(now)+rateUnit, 4*rateUnit), now
	}
}

func (st *stream) isFlooded() bool {
	return st.hurried >= floodFrames && st.load > 2*st.habit.Burst*rateUnit
}

// isSurelyForged is for an attack that the model has never seen the like of.
func (st *stream) isSurelyForged(s *detect.Sighting, p *placement, bus *quarrel) bool {
	contested := st.contradictions >= 3*plain || bus.loadAt(s.Frame.Time) >= 3*rateUnit
	return st.strict && p.isSurplus() && (st.isFlooded() || st.heeled >= 4*heelsInARow || contested && s.Misfit(s.Frame) >= oddMisfit)
}

func (st *stream) hasGrounds(s *detect.Sighting, bus *quarrel) bool {
	now, needed := s.Frame.Time, 3*plain
	if st.strict {
		needed = plain
	}
	switch {
	case st.stalled.Within(detect.Wait, now):
		return false // A logger's stall ends in a bunch.
	case st.contradictions >= needed && st.contradicted.Within(quarrelMemory, now):
		return true
	case st.isFlooded():
		return true
	case !st.strict || st.habit.Count < wellKnown:
		return false
	case st.period <= restlessPeriod && !s.Genuine && (st.extras > 2 || s.Misfit(s.Frame) >= oddMisfit):
		return true
	}
	return st.heeled >= heelsInARow || bus.loadAt(now) >= 3*rateUnit/2
}
