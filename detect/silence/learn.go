package silence

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"canids/can"
	"canids/detect"
)

// Around the time when a quarter of the IDs are missing, ECUs are starting or stopping.
const stoppingTime, startingTime = 15 * can.Second, 10 * can.Second

// habit is how dependable a stream is, and how its payload moves while the vehicle runs.
type habit struct {
	// Watched is for how long it was listened to, and Pauses how often it stayed away in that time.
	Watched can.Micros `json:"watched_us"`
	Pauses  int64      `json:"pauses,omitempty"`
	// Longest is the longest gap that was not a pause.
	Longest can.Micros `json:"longest_us"`
	// Activity is how many bits of its payload change in an epoch, on average, in 16ths. It is 0 for a slow stream.
	Activity int64 `json:"activity,omitempty"`
	// Loose has the payload's bits that changed.
	Loose []byte `json:"loose,omitempty"`
}

type section map[can.Key]habit

func readSection(bus *detect.Bus) (section, error) {
	var stored section
	if err := bus.Section(name, &stored); err != nil {
		return nil, err
	}
	habits := section{}
	for key, h := range stored {
		if min(int64(h.Watched), h.Pauses, int64(h.Longest), h.Activity) < 0 || h.Activity > 16*8*can.MaxLen || h.Watched > 1<<50 || h.Pauses > 1<<30 ||
			h.Longest > pauseOf(detect.MaxPeriod) || len(h.Loose) > can.MaxLen {
			return nil, fmt.Errorf("the profile is damaged: the pauses of %s are impossible", key)
		}
		habits[key] = h
	}
	return habits, nil
}

// usualLag is how late most streams have been at worst, as a stalling logger or a busy bus makes them all.
func (s section) usualLag(bus *detect.Bus) can.Micros {
	lags := []can.Micros{0}
	for _, known := range bus.Streams {
		if h, found := s[known.Key]; found && known.Period > 0 && h.Pauses == 0 {
			lags = append(lags, max(h.Longest-known.Period, 0))
		}
	}
	slices.Sort(lags)
	return lags[len(lags)*3/4]
}

// isDependable reports whether the stream was watched for long enough, and seldom paused or slowed down.
func (h habit) isDependable(period, usualLag can.Micros) bool {
	lapses := h.Pauses
	if h.Longest > max(hiccupPeriods*period, detect.Lull)+2*usualLag {
		lapses = max(lapses, 1)
	}
	return period > 0 && h.Watched >= minPeriods*period && lapses <= int64(h.Watched/pauseEvery)
}

// pauseOf is the shortest gap that lost frames and a busy bus do not explain.
func pauseOf(period can.Micros) can.Micros { return max(can.Second, 4*period+period/2) }

func learn(traffic *detect.Traffic, bus *detect.Bus) (any, error) {
	habits, err := readSection(bus)
	if err != nil {
		return nil, err
	}
	running := runningSpans(traffic, bus)
	if len(running) == 0 {
		return habits, nil
	}
	lesson, calm := make([]habit, len(traffic.Series)), running
	for i, series := range traffic.Series {
		var pause detect.Span
		h, period := &lesson[i], bus.Streams[i].Period
		*h, pause = measureGaps(series, period, running)
		// In the trace that is to be judged, one short absence may be an attack. It is learned as if it had
		// not been heard, and so is whatever came with it, which may yet show an innocent cause.
		if traffic.Distrusted && period > 0 && h.Pauses == 1 && isBrief(pause, *h, running) {
			h.Pauses, calm = 0, cut(calm, detect.Span{From: pause.From - keyLead, To: pause.To + bootTime})
		}
	}
	for i, series := range traffic.Series {
		h := lesson[i]
		h.Activity, h.Loose = measureMotion(series, bus.Streams[i].Period, calm)
		if earlier, found := habits[series.Key]; found {
			h = merge(earlier, h)
		}
		habits[series.Key] = h
	}
	return habits, nil
}

// isBrief reports whether a pause is known to be short. One that lasts until listening stops may be of any length.
func isBrief(pause detect.Span, h habit, running []detect.Span) bool {
	return 8*(pause.To-pause.From) <= h.Watched && !slices.ContainsFunc(running, func(span detect.Span) bool { return span.To == pause.To })
}

// runningSpans are the whole stretches of traffic, without the time in which ECUs start, stop or sleep.
func runningSpans(traffic *detect.Traffic, bus *detect.Bus) []detect.Span {
	var moments []can.Micros
	for _, span := range traffic.Whole {
		for time := span.From; time+epoch <= span.To; time += epoch {
			moments = append(moments, time)
		}
	}
	heard, most := make([]int, len(moments)), 0
	for i, series := range traffic.Series {
		if period := bus.Streams[i].Period; period == 0 || period > epoch/2 {
			continue
		}
		for at, time := range moments {
			if from, to := series.Within(detect.Span{From: time, To: time + epoch}); from < to {
				heard[at]++
				most = max(most, heard[at])
			}
		}
	}
	running := slices.Clone(traffic.Whole)
	for at, time := range moments {
		if 4*heard[at] < 3*most {
			running = cut(running, detect.Span{From: time - stoppingTime, To: time + startingTime})
		}
	}
	return running
}

func cut(spans []detect.Span, hole detect.Span) (rest []detect.Span) {
	for _, span := range spans {
		if span.From < hole.From {
			rest = append(rest, detect.Span{From: span.From, To: min(span.To, hole.From)})
		}
		if span.To > hole.To {
			rest = append(rest, detect.Span{From: max(span.From, hole.To), To: span.To})
		}
	}
	return rest
}

// measureGaps also returns the last pause.
func measureGaps(series *detect.Series, period can.Micros, running []detect.Span) (h habit, pause detect.Span) {
	gap := func(from, to can.Micros, whole bool) {
		if to-from >= pauseOf(period) {
			h.Pauses, pause = h.Pauses+1, detect.Span{From: from, To: to}
		} else if whole { // One that is cut short may be the edge of anything.
			h.Longest = max(h.Longest, to-from)
		}
	}
	for _, span := range running {
		from, to := series.Within(span)
		last := span.From
		for i := from; i < to; i++ {
			gap(last, series.Time(i), last != span.From)
			last = series.Time(i)
		}
		gap(last, span.To, false)
		h.Watched += span.To - span.From
	}
	return h, pause
}

func measureMotion(series *detect.Series, period can.Micros, spans []detect.Span) (activity int64, loose []byte) {
	var frame can.Frame
	var epochs int64
	m := newMotion(habit{}, can.MaxLen)
	for _, span := range spans {
		from, to := series.Within(span)
		next := span.From + epoch
		m.heard, m.warm, m.known = false, false, false
		for i := from; i < to; i++ {
			if series.Load(i, &frame); frame.Time >= next {
				if changed, _, counts := m.close(); counts {
					activity, epochs = activity+changed, epochs+1
				}
				next += (frame.Time-next)/epoch*epoch + epoch
			}
			m.add(&frame)
		}
		m.close()
	}
	if activity /= max(epochs, 1); period == 0 || period > epoch*4/5 {
		activity = 0
	}
	for _, w := range m.words {
		loose = binary.LittleEndian.AppendUint64(loose, w.recent)
	}
	return activity, bytes.TrimRight(loose, "\x00")
}

// merge keeps the loose bits of the longer lesson: over many drives every bit would change at some
// time, and the steady ones are what shows the key being turned.
func merge(earlier, later habit) habit {
	h := habit{
		Watched: earlier.Watched + later.Watched, Pauses: earlier.Pauses + later.Pauses,
		Longest: max(earlier.Longest, later.Longest), Activity: max(earlier.Activity, later.Activity), Loose: earlier.Loose,
	}
	if later.Watched > earlier.Watched {
		h.Loose = later.Loose
	}
	return h
}
