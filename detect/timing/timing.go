// Package timing tracks each ID's interval and phase, and rules which frame of a slot is the genuine one.
package timing

import (
	"canids/can"
	"canids/detect"
)

const name = "timing"

// Detector is the interval and phase tracker.
var Detector = detect.Detector{
	Name: name,
	Inputs: []string{
		"unscheduled", "mixed", "experience", "slow", "scatter", "seldom", "fresh", "rejected", "early", "late", "phase", "missed",
		"rivalled", "margin", "gap", "gap_rarity", "next_gap_rarity", "short_gap", "next_gap", "rate", "long_rate", "stirred",
		"stream_rejects", "bus_rejects", "bus_unrest", "disputes", "since_wake",
	},
	Decisive: true,
	Learn:    learn,
	Open:     open,
}

const (
	// siegeShare of rejected frames, in 65,536ths, means that forged frames are about.
	siegeShare = 1 << 16 / 8
	// slotsToConvict is how many recent slots must have held two senders that plainly contradict each other.
	slotsToConvict = 6
	mostDisputes   = 48
	// fastPeriod or less, an ID has no need of extra frames to report an event.
	fastPeriod = 60 * can.Millisecond
	// wellKnown is how many intervals show the pace of a stream that has no schedule.
	wellKnown = 100
	// rateUnit is one frame in a stream's load.
	rateUnit = 1 << 12
	// longMemory and unrestMemory span the pauses of an attack that sends a frame now and then.
	longMemory, unrestMemory = 1 << 24, 1 << 21
)

// wakingTime is how long the bus's waking shows in the evidence.
const wakingTime = 8 * can.Second

var wideAwake = sinceWake(wakingTime)

func sinceWake(awake can.Micros) uint8 { return detect.Excess(int64(awake), int64(50*can.Millisecond)) }

type watcher struct {
	streams  []stream
	rejects  detect.Share
	unrest   int64
	unrestAt can.Micros
	proof    int
	quarrel  quarrel
	latest   placement
}

func open(setup detect.Setup) (detect.Watcher, error) {
	habits := section{}
	if err := setup.Bus.Section(name, &habits); err != nil {
		return nil, err
	}
	w := &watcher{streams: make([]stream, setup.Streams()), proof: int(setup.Sensitivity.Scale(slotsToConvict * plain))}
	for i, known := range setup.Bus.Streams {
		h := habits[known.Key]
		if err := h.check(known); err != nil {
			return nil, err
		}
		w.streams[i] = newStream(known.Period, max(setup.Bus.Duration/can.Micros(known.Frames), 1), h)
	}
	return w, nil
}

func (w *watcher) Observe(s *detect.Sighting, evidence []uint8) detect.Suspicion {
	st := &w.streams[s.Stream]
	if s.First && !s.Known {
		*st = unknownStream
	}
	p := &w.latest
	*p = placement{}
	st.rule(s, p)
	s.Genuine = p.genuine
	if st.strict {
		w.rejects.Add(!p.genuine, 8)
	}
	if elapsed := s.Frame.Time - w.unrestAt; elapsed >= detect.PollInterval || s.Frame.Time == s.Woke {
		w.unrest, w.unrestAt = fade(w.unrest, elapsed, unrestMemory), s.Frame.Time
	}
	if s.Known {
		st.listen(s, p, &w.quarrel)
	}
	st.count(s, w.unrest < rateUnit/2)
	s.Vouched = s.Known && st.vouches(s, p)
	s.Grounds = s.Known && !s.Vouched && st.hasGrounds(s, &w.quarrel)
	evidence[inBusUnrest] = detect.Excess(w.unrest, rateUnit/4)
	if st.strict && !p.genuine && st.period <= fastPeriod {
		w.unrest = min(w.unrest+rateUnit, 64*rateUnit)
	}
	*(*[inFresh]uint8)(evidence) = st.traits
	st.describe(s, p, evidence)
	evidence[inBusRejects] = w.rejects.Evidence()
	if evidence[inSinceWake] = wideAwake; s.Frame.Time-s.Woke < wakingTime {
		evidence[inSinceWake] = sinceWake(s.Frame.Time - s.Woke)
	}

	switch {
	case p.genuine:
		return detect.Suspicion(max(int(evidence[inEarly]), int(evidence[inLate]/2), int(evidence[inGapRarity]/2)))
	case !st.strict:
		return detect.Suspicious - 1
	case st.contradictions >= w.proof && p.isSurplus():
		return detect.Certain
	case s.Grounds && st.isSurelyForged(s, p, &w.quarrel):
		return detect.Damning
	}
	return detect.Suspicious + detect.Suspicion(evidence[inStreamRejects]/2)
}

// isSurplus reports whether the slot surely belongs to another frame.
func (p *placement) isSurplus() bool { return !p.rivalled && p.offset < 0 && p.missed == 0 }
