// Package silence notices IDs that stop while the rest of the bus carries on, and bursts of error
// frames. Its hard task is to tell these from a vehicle that is being switched off.
package silence

import (
	"slices"

	"canids/can"
	"canids/detect"
)

const name = "silence"

// Detector is the watch for missing IDs.
var Detector = detect.Detector{Name: name, Aloof: true, Learn: learn, Open: open}

// The kinds that it reports, besides detect.Suspension.
const (
	BusOff     detect.Kind = "bus-off"
	ErrorBurst detect.Kind = "error-burst"
	// Pause is the notice of IDs that stop for an innocent cause, such as key-off.
	Pause detect.Kind = "pause"
)

const (
	// shortestSilence is longer than an ECU's hiccup.
	shortestSilence = 750 * can.Millisecond
	// A stream is depended on if it was watched for minPeriods, and paused less than once in pauseEvery.
	minPeriods = 20
	pauseEvery = 1800 * can.Second
	// A gap of more than hiccupPeriods, in one stream alone, is of its sender's choosing.
	hiccupPeriods = 4
	// beatsToArm frames in a row, on schedule, show that a stream is running.
	beatsToArm = 3
	// bootTime is how long after most of the bus an ECU may start.
	bootTime = 3 * can.Second
	// An ID that starts lateStart after most of the bus, with no company, comes and goes with the vehicle's state.
	lateStart, company = can.Second, 3
	// dozeTime is how long a vehicle with part of its ECUs awake is taken to be parked.
	dozeTime = 120 * can.Second
)

type state uint8

const (
	waiting state = iota // not yet running
	running
	doubted // silent, and the cause is open
	missed  // silent, and reported as an attack
)

// stream times are on the watcher's clock.
type stream struct {
	last     can.Micros
	lastTime can.Micros // in the trace's time
	motion   motion
	state    state
	beats    int
	fickle   bool
	late     bool // it started after the rest of the bus

	key     can.Key
	period  can.Micros
	regular bool       // it sends once in each period
	lag     can.Micros // the most that it was late while learning
	overdue can.Micros // a gap that lost frames do not explain
	limit   can.Micros // a gap that is a silence; 0 if the stream is not depended on
	started can.Micros
	silence can.Micros // how long it has been, or was, silent
	back    bool       // it is doubted, and has been heard again
}

type watcher struct {
	setup   detect.Setup
	streams []stream
	watched []*stream
	pulse   pulse
	flips   flips

	// clock is the time in which a running stream could have been heard. It stands still while the
	// listener is deaf and while a flood starves the bus.
	clock          can.Micros
	polled, woke   detect.Moment
	heard, foreign int // frames since the last poll

	roused detect.Moment // when most streams had started
	up     detect.Moment // when the vehicle was found to be on
	outage outage
	// ECUs that stop before excusedUntil belong to a shutdown.
	excusedUntil can.Micros
	errors       errorWatch
}

func open(setup detect.Setup) (detect.Watcher, error) {
	habits, err := readSection(setup.Bus)
	if err != nil {
		return nil, err
	}
	w := &watcher{setup: setup, streams: make([]stream, len(setup.Bus.Streams))}
	usualLag := habits.usualLag(setup.Bus)
	for i, known := range setup.Bus.Streams {
		h, found := habits[known.Key]
		if !found || len(known.Lengths) == 0 {
			continue
		}
		st := &w.streams[i]
		st.key, st.period = known.Key, known.Period
		st.motion = newMotion(h, slices.Max(known.Lengths))
		w.pulse.motions = append(w.pulse.motions, &st.motion)
		if h.isDependable(known.Period, usualLag) {
			st.overdue = max(known.Period*33/10, 2*h.Longest-known.Period, detect.Lull)
			st.limit = max(st.overdue, can.Micros(setup.Sensitivity.Scale(int64(shortestSilence))))
			st.lag = h.Longest - known.Period
			st.regular = st.lag >= 0 && known.Frames <= int64(setup.Bus.Duration/known.Period)+2
			w.watched = append(w.watched, st)
		}
	}
	return w, nil
}

func (w *watcher) Observe(s *detect.Sighting, _ []uint8) detect.Suspicion {
	w.heard++
	if (!s.Known || !s.Genuine) && !s.Excused || s.Convicted != "" {
		w.foreign++
	}
	if !s.Known || s.Frame.Is(can.Remote) {
		return 0
	}
	st := &w.streams[s.Stream]
	if in, flipped, weight := st.motion.add(s.Frame); flipped != 0 && st.motion.known {
		when := detect.Span{From: max(s.Frame.Time-st.period, st.lastTime), To: s.Frame.Time}
		w.flips.add(flip{by: st, in: in, bits: flipped, value: in.last & flipped, weight: weight, when: when, doubtful: !s.Genuine})
	}
	if s.Excused && s.Genuine {
		st.fickle = true // it is a tool's, which may be unplugged
	}
	if st.state != running && st.limit > 0 {
		w.greet(st, s.Frame.Time)
	}
	st.last, st.lastTime = w.clock, s.Frame.Time
	return 0
}

// greet takes a frame of a stream that was not running.
func (w *watcher) greet(st *stream, now can.Micros) {
	switch st.state {
	case doubted:
		if !w.outage.ended.Happened {
			w.outage.ended, w.outage.returned = detect.At(w.clock), now
		}
		if !st.back {
			w.outage.phases.add(st, now-st.lastTime)
		}
		st.back = true
		return
	case missed:
		st.state = running
		return
	}
	if st.beats++; st.beats == 1 || w.clock-st.last > st.overdue {
		st.beats, st.started = 1, w.clock
	}
	if st.beats < beatsToArm {
		return
	}
	st.state = running
	st.late = w.up.Happened && st.started > max(w.up.Time, w.excusedUntil)+lateStart+st.period
}

func (w *watcher) startedAlone(st *stream) bool {
	together := 0
	for _, other := range w.watched {
		if (other.started - st.started).Abs() < can.Second/2 {
			together++
		}
	}
	return together < company
}

func (w *watcher) Poll(s *detect.Sighting) {
	now := s.Frame.Time
	// Frames are only starved when foreign ones fill what is left of the bus.
	flooded := w.foreign >= 8 && 5*w.foreign >= w.heard
	switch {
	case w.woke != detect.At(s.Woke):
		w.wake(s.Woke)
	case s.Resumed <= w.polled.Time && !flooded:
		w.clock += now - w.polled.Time
	}
	w.polled, w.heard, w.foreign = detect.At(now), 0, 0
	w.pulse.take(now)

	present := 0
	for _, st := range w.watched {
		if st.state == running && w.clock-st.last >= st.limit {
			w.lose(st)
		}
		if st.state >= doubted && !st.back {
			st.silence = w.clock - st.last
		}
		if st.state != waiting || st.beats > 0 || st.fickle {
			present++
		}
	}
	w.muster(present, now)
	if w.outage.open {
		w.settle(s)
	}
	w.remind(s)
	w.judgeErrors(s)
}

// muster decides from how many streams are present whether the vehicle is on. A door that opens wakes
// many ECUs but not all, and they soon doze off one by one.
func (w *watcher) muster(present int, now can.Micros) {
	if 3*present < 2*len(w.watched) {
		w.up, w.roused = detect.Moment{}, detect.Moment{}
		return
	}
	if !w.roused.Happened {
		w.roused = detect.At(w.clock)
	}
	if !w.up.Happened && (8*present >= 7*len(w.watched) || !w.roused.Within(dozeTime, w.clock)) {
		w.up = detect.At(w.clock)
		w.pulse.restart(now)
	}
}

func (w *watcher) wake(now can.Micros) {
	w.woke, w.up, w.outage, w.excusedUntil, w.errors.burst = detect.At(now), detect.Moment{}, outage{}, w.clock, detect.Moment{}
	w.roused, w.pulse.next = detect.Moment{}, now
	for _, st := range w.watched {
		st.state, st.beats, st.back = waiting, 0, false
	}
	for _, m := range w.pulse.motions {
		m.heard, m.warm, m.known = false, false, false
	}
}
