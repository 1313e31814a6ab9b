package timing

import (
	"fmt"
	"math"

	"canids/can"
	"canids/detect"
)

// Intervals are the plain statistics of the time between a stream's frames.
type Intervals struct {
	Count int64   `json:"intervals"`
	Mean  float64 `json:"mean_us"`
	SD    float64 `json:"sd_us"`
}

// rhythm is how a periodic stream scatters around its slots.
type rhythm struct {
	// Early and Late are ordinary offsets, and Earliest and Latest extreme ones.
	Early    can.Micros `json:"early_us,omitempty"`
	Late     can.Micros `json:"late_us,omitempty"`
	Earliest can.Micros `json:"earliest_us,omitempty"`
	Latest   can.Micros `json:"latest_us,omitempty"`
	// Inertia is 0 for a sender that times each frame from the last, and higher for a steady clock.
	Inertia int `json:"inertia,omitempty"`
	// Skew is what the true period exceeds the stream's by.
	Skew int64 `json:"skew_ns,omitempty"`
}

type habit struct {
	Intervals
	Shortest can.Micros `json:"shortest_us"`
	// Burst is the most frames that came within a second.
	Burst int64 `json:"burst"`
	// Extra counts the frames that came between slots, as those sent on an event do.
	Extra int64     `json:"extra,omitempty"`
	Gaps  gapCounts `json:"gaps"`
	rhythm
}

type section map[can.Key]habit

// LearnedIntervals returns the statistics that the bus holds for each stream.
func LearnedIntervals(bus *detect.Bus) (map[can.Key]Intervals, error) {
	var intervals map[can.Key]Intervals
	return intervals, bus.Section(name, &intervals)
}

// minScatter is about a fifth of a frame at 500 kbit/s: bit stuffing alone moves frames that much.
const minScatter = 50

func learn(traffic *detect.Traffic, bus *detect.Bus) (any, error) {
	habits := section{}
	if err := bus.Section(name, &habits); err != nil {
		return nil, err
	}
	for i, series := range traffic.Series {
		h := measureIntervals(series)
		if period := bus.Streams[i].Period; period > 0 {
			h.rhythm, h.Extra = measureRhythm(series, period)
		}
		if earlier, found := habits[series.Key]; found {
			h = merge(earlier, h)
		}
		habits[series.Key] = h
	}
	return habits, nil
}

func measureIntervals(series *detect.Series) habit {
	h := habit{Shortest: detect.MaxPeriod, Gaps: gapCounts{}}
	var sum, squares float64
	oldest := 0
	for i, time := range series.Times() {
		for time-series.Time(oldest) >= can.Second {
			oldest++
		}
		h.Burst = max(h.Burst, int64(i-oldest+1))
		if !series.Breaks(i) {
			gap := time - series.Time(i-1)
			h.Count, h.Shortest = h.Count+1, min(h.Shortest, gap)
			h.Gaps[gapClass(detect.Log2(int64(gap)))]++
			sum, squares = sum+float64(gap), squares+float64(float64(gap)*float64(gap))
		}
	}
	h.Intervals = fromSums(h.Count, sum, squares)
	return h
}

func fromSums(count int64, sum, squares float64) Intervals {
	n := float64(count)
	mean := sum / max(n, 1)
	sd := math.Sqrt(max(squares-float64(sum*mean), 0) / max(n-1, 1))
	return Intervals{count, math.Round(mean*100) / 100, math.Round(sd*100) / 100}
}

func (i Intervals) sums() (sum, squares float64) {
	n := float64(i.Count)
	return n * i.Mean, float64(max(n-1, 0)*i.SD*i.SD) + float64(n*i.Mean*i.Mean)
}

// measureRhythm runs the tracker with each inertia. A steady clock is worth much under attack, so
// it is chosen unless it predicts far worse.
func measureRhythm(series *detect.Series, period can.Micros) (best rhythm, extra int64) {
	loose := rhythm{Early: period/16 + 1, Late: period/8 + 1, Earliest: period/4 + 1, Latest: period/3 + 1, Skew: measureSkew(series, period)}
	bestError := int64(math.MaxInt64)
	for _, loose.Inertia = range []int{0, 2, steady} {
		offsets, rejected := track(series, newTracker(period, loose))
		var total int64
		for _, offset := range offsets {
			total += int64(min(max(-2*offset, offset), period/8))
		}
		if loose.Inertia == steady {
			total /= 2
		}
		if total <= bestError {
			bestError, best, extra = total, scatterOf(offsets, period), rejected
			best.Inertia, best.Skew = loose.Inertia, loose.Skew
		}
	}
	return best, extra
}

// measureSkew compares frames far apart, so that jitter cancels, and takes the median, so that a new phase does not count.
func measureSkew(series *detect.Series, period can.Micros) int64 {
	var skews []int64
	for from := 0; from < series.Len(); {
		to := from + 1
		for to < series.Len() && !series.Breaks(to) {
			to++
		}
		apart := min((to-from)/2, 400)
		for i := from; apart >= 4 && i+apart < to; i += 1 + (to-from)/256 {
			elapsed := series.Time(i+apart) - series.Time(i)
			if slots := (elapsed + period/2) / period; slots > 0 {
				skews = append(skews, int64((elapsed-slots*period)*nanos/slots))
			}
		}
		from = to
	}
	if len(skews) == 0 {
		return 0
	}
	detect.Sort(skews)
	return skews[len(skews)/2]
}

func track(series *detect.Series, t tracker) (offsets []can.Micros, rejected int64) {
	var frame, next can.Frame
	sighting, rivals := detect.Sighting{Frame: &frame}, []*can.Frame{&next}
	offsets = make([]can.Micros, 0, series.Len())
	for i, time := range series.Times() {
		frame.Time, sighting.Rivals = time, nil
		if i+1 < series.Len() && series.Time(i+1)-time <= detect.Wait {
			next.Time, sighting.Rivals = series.Time(i+1), rivals
		}
		t.locked = t.locked && !series.Breaks(i)
		var p placement
		switch t.place(&sighting, &p); {
		case !p.genuine:
			rejected++
		case !p.fresh && !p.caughtUp:
			offsets = append(offsets, p.offset)
		}
	}
	return offsets, rejected
}

func scatterOf(offsets []can.Micros, period can.Micros) rhythm {
	detect.Sort(offsets)
	n := len(offsets)
	// A few frames understate the scatter, so the floor starts at a twentieth of the period and falls.
	floor := minScatter + min(period/20, 5*can.Millisecond)*2/can.Micros(n+2)
	if n == 0 {
		return rhythm{Early: floor, Late: floor, Earliest: 2 * floor, Latest: 2 * floor}
	}
	r := rhythm{Early: max(-offsets[n/20], floor), Late: max(offsets[n-1-n/5], floor)}
	// Offsets far beyond the ordinary ones are changes of phase, not scatter.
	r.Earliest, r.Latest = min(max(-offsets[n/500], 2*r.Early), 6*r.Early), min(max(offsets[n-1-n/500], 2*r.Late), 12*r.Late)
	return r
}

// merge weighs two measurements by their intervals, so that a little new traffic moves little.
func merge(earlier, later habit) habit {
	total := max(earlier.Count+later.Count, 1)
	blend := func(a, b can.Micros) can.Micros {
		if a == 0 {
			return b
		}
		return a + (b-a)*can.Micros(later.Count)/can.Micros(total)
	}
	for class, count := range earlier.Gaps {
		later.Gaps[class] += count
	}
	sumA, squaresA := earlier.sums()
	sumB, squaresB := later.sums()
	return habit{
		Intervals: fromSums(earlier.Count+later.Count, sumA+sumB, squaresA+squaresB),
		Shortest:  min(earlier.Shortest, later.Shortest),
		Burst:     max(earlier.Burst, later.Burst),
		Extra:     earlier.Extra + later.Extra,
		Gaps:      later.Gaps,
		rhythm: rhythm{
			Early: blend(earlier.Early, later.Early), Late: blend(earlier.Late, later.Late),
			Earliest: blend(earlier.Earliest, later.Earliest), Latest: blend(earlier.Latest, later.Latest),
			Inertia: earlier.Inertia, Skew: earlier.Skew,
		},
	}
}

func (h *habit) check(stream detect.Stream) error {
	sound := h.Count >= 0 && h.Count <= 1<<40 && h.Extra >= 0 && h.Extra <= 1<<40 && h.Burst >= 0 && h.Burst <= 1<<30 &&
		h.Shortest >= 0 && h.Shortest <= detect.MaxPeriod
	if stream.Period > 0 {
		sound = sound && h.Inertia >= 0 && h.Inertia <= steady && max(h.Skew, -h.Skew) <= int64(stream.Period)*nanos &&
			min(h.Early, h.Late, h.Earliest, h.Latest) > 0 && max(h.Early, h.Late, h.Earliest, h.Latest) <= 2*detect.MaxPeriod
	}
	if !sound {
		return fmt.Errorf("the profile is damaged: the timing of %s is missing or impossible", stream.Key)
	}
	return nil
}
