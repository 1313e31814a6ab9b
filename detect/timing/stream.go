package timing

import (
	"slices"

	"canids/can"
	"canids/detect"
)

type stream struct {
	logs                    logs
	traits                  [inFresh]uint8 // the inputs that the profile alone fixes
	rarity                  [gapClasses]uint8
	strict                  bool // periodic, and no frame came between slots while learning
	usual                   can.Micros
	last                    can.Micros
	load                    int64      // frames in about the last second, times rateUnit
	longLoad, usualLongLoad int64      // the same over longMemory
	meanLongLoad            int64      // usualLongLoad, but for a burst
	calmLoad                int64      // longLoad, but for what came while the bus was restless
	meanGap                 can.Micros // of the last few frames
	rejects                 detect.Share
	disputes                int32
	voices
	rejected int // frames since the last genuine one
	tracker
	habit habit
}

// logs are the logarithms of what a stream's frames are measured against.
type logs struct{ usual, shortest, burst, longLoad int32 }

func newStream(period, spacing can.Micros, h habit) stream {
	if h.Extra*4 > h.Count {
		period = 0 // Slots say little about a stream that sends in bursts.
	}
	st := stream{tracker: newTracker(period, h.rhythm), habit: h, rarity: h.Gaps.rarity(), usual: period}
	if period == 0 {
		st.usual = can.Micros(min(max(h.Mean, 1), float64(detect.MaxPeriod)))
		if h.Count == 0 {
			st.usual = can.Second
		}
	}
	st.meanLongLoad = longMemory * rateUnit / int64(spacing)
	st.usualLongLoad = st.meanLongLoad + h.Burst*rateUnit
	st.logs = logs{
		usual: detect.Log2(int64(st.usual)), shortest: detect.Log2(int64(h.Shortest)),
		burst: detect.Log2(h.Burst * rateUnit), longLoad: detect.Log2(st.usualLongLoad),
	}
	st.strict = period > 0 && h.Extra*1000 <= h.Count
	st.traits = [...]uint8{
		inUnscheduled: detect.Flag(period == 0),
		inMixed:       detect.Excess(h.Extra*512, h.Count+1),
		inExperience:  detect.Level(detect.Log2(min(h.Count, 1<<13))),
		inSlow:        detect.Excess(int64(st.usual), int64(detect.Wait/2)),
		inSeldom:      detect.Excess(int64(spacing), int64(can.Second/2)),
		inScatter:     detect.Excess(int64(h.Early+h.Late)*256, int64(st.usual)),
	}
	return st
}

// unknownStream has its gaps measured against a typical period, for want of its own.
var unknownStream = newStream(0, detect.MaxPeriod, habit{Intervals: Intervals{Count: 1, Mean: float64(detect.Wait)}, Burst: 1})

func (st *stream) rule(s *detect.Sighting, p *placement) {
	switch {
	case s.Frame.Is(can.Remote):
		p.fresh = true
	case st.period > 0:
		st.place(s, p)
	case !s.Known || s.Accepted == nil:
		p.genuine, p.fresh = true, true
	default:
		p.genuine = st.believes(s)
	}
}

// believes rules on a frame with no schedule. An odd payload is doubted only if it is hurried or a fitting one follows.
func (st *stream) believes(s *detect.Sighting) bool {
	misfit := s.Misfit(s.Frame)
	if misfit < oddMisfit {
		return true
	}
	since := s.Frame.Time - s.Accepted.Time
	bypassed := slices.ContainsFunc(s.Rivals, func(rival *can.Frame) bool { return s.Misfit(rival) <= misfit-oddMisfit })
	return !bypassed && since >= st.habit.Shortest && (st.rejects < siegeShare || since > 2*st.usual)
}

// vouches reports whether the frame is alone in its slot or, with no schedule, ordinary in pace and payload.
func (st *stream) vouches(s *detect.Sighting, p *placement) bool {
	switch {
	case !p.genuine || p.fresh || st.rejects >= siegeShare/4:
		return false
	case st.period > 0:
		return !p.rivalled && p.missed == 0 && !p.caughtUp && st.isPunctual(p.offset)
	}
	return st.habit.Count >= wellKnown && st.load <= st.habit.Burst*rateUnit*5/4 && st.longLoad <= st.usualLongLoad*5/4 && s.Misfit(s.Frame) <= 0
}

// fade lets a load leak away over the time given.
func fade(load int64, elapsed, memory can.Micros) int64 {
	return load - int64(uint64(load)*uint64(min(max(elapsed, 0), memory))/uint64(memory))
}

// count keeps the stream's running statistics.
func (st *stream) count(s *detect.Sighting, calm bool) {
	gap := s.Frame.Time - st.last
	if s.First {
		st.meanGap = st.usual
	} else if s.Previous != nil {
		st.meanGap += (gap - st.meanGap) / 4
	}
	st.load, st.longLoad = fade(st.load, gap, can.Second)+rateUnit, fade(st.longLoad, gap, longMemory)+rateUnit
	if st.calmLoad = min(st.calmLoad, st.longLoad-rateUnit); calm {
		st.calmLoad = st.longLoad
	}
	st.last = s.Frame.Time
	st.rejects.Add(!s.Genuine, 4)
	if !s.Genuine {
		st.rejected++
		return
	}
	// An ECU that sends extra frames on an event goes on to say the same in its slots. A forger does not.
	if st.rejected > 0 && s.Accepted != nil && s.Frame.Distance(s.Accepted) < s.Frame.Distance(s.Previous) {
		st.disputes = min(st.disputes+1, mostDisputes)
	} else if st.disputes > 0 {
		st.disputes -= (st.disputes + 7) / 8
	}
	st.rejected = 0
}
