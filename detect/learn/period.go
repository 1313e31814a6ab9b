package learn

import (
	"math"
	"math/cmplx"
	"slices"

	"canids/can"
	"canids/detect"
)

// minPeriod is below any ECU's task; frames that come faster are bursts.
const minPeriod = 900

func intervalsOf(series *detect.Series) []can.Micros {
	intervals := make([]can.Micros, 0, series.Len())
	for i := 1; i < series.Len(); i++ {
		if !series.Breaks(i) {
			intervals = append(intervals, series.Time(i)-series.Time(i-1))
		}
	}
	return intervals
}

// periodOf finds the interval that a stream keeps for most of its time, or 0. Weighing intervals by
// their length lets bursts of extra frames count for little.
func periodOf(series *detect.Series) can.Micros {
	intervals := intervalsOf(series)
	if len(intervals) < 3 {
		return 0
	}
	detect.Sort(intervals)
	// The pauses of a stream that comes and goes weigh no more than a few of its longer intervals.
	limit := 4 * intervals[len(intervals)*9/10]
	var total, below can.Micros
	for _, interval := range intervals {
		total += min(interval, limit)
	}
	middle := intervals[slices.IndexFunc(intervals, func(interval can.Micros) bool {
		below += min(interval, limit)
		return 2*below >= total
	})]
	if middle < minPeriod || middle > detect.MaxPeriod/2 {
		return 0
	}
	near, nearTime := within(intervals, middle*7/10, middle*13/10)
	tight, _ := within(intervals, middle*97/100, middle*103/100)
	if near < 3 || 2*nearTime < total || near < 30 && 2*tight < near {
		return 0
	}
	// Jitter cancels from one interval to the next, so take in as many as belong to the schedule.
	if wide, wideTime := within(intervals, middle*3/10, middle*17/10); wide*100 >= len(intervals)*98 && tight*10 < near*9 {
		return wideTime / can.Micros(wide)
	}
	if tight*10 >= near*8 {
		near, nearTime = within(intervals, middle*9/10, middle*11/10)
	}
	return nearTime / can.Micros(near)
}

func within(sorted []can.Micros, low, high can.Micros) (count int, sum can.Micros) {
	from, _ := slices.BinarySearch(sorted, low)
	to, _ := slices.BinarySearch(sorted, high+1)
	for _, interval := range sorted[from:to] {
		sum += interval
	}
	return to - from, sum
}

// calmestPeriod is the longest period that a stream keeps steadily for a while, or 0. Injected
// frames only ever shorten intervals, so this is the real one even when attacks fill most of the time.
func calmestPeriod(series *detect.Series) can.Micros {
	const run = 12
	var means []can.Micros
	var total can.Micros
	for chunk := range slices.Chunk(intervalsOf(series), run) {
		var sum can.Micros
		for _, interval := range chunk {
			sum += interval
		}
		mean := sum / run
		if len(chunk) == run && slices.Min(chunk) >= mean*45/100 && slices.Max(chunk) <= mean*155/100 {
			means, total = append(means, mean), total+mean
		}
	}
	slices.Sort(means)
	for _, mean := range slices.Backward(means) {
		if count, sum := within(means, mean*92/100, mean); count >= 3 && sum*25 >= total {
			from, _ := slices.BinarySearch(means, mean*92/100)
			return means[from+count/2]
		}
	}
	return 0
}

// beatsPerWindow is few enough for clock drift not to matter, and enough for chance not to.
const beatsPerWindow = 32

// beat measures, window by window, how strongly the frames gather at one phase of a period. It
// yields each window's frames and the time of one beat, and returns about 1 for a frame on each beat.
func beat(series *detect.Series, period can.Micros, yield func(from, to int, onBeat can.Micros)) float64 {
	var strength, windows float64
	for from, to := 0, 0; from < series.Len(); from = to {
		var sum complex128
		start := series.Time(from)
		for ; to < series.Len() && series.Time(to)-start < beatsPerWindow*period; to++ {
			sum += cmplx.Rect(1, 2*math.Pi*float64(series.Time(to)-start)/float64(period))
		}
		strength, windows = strength+cmplx.Abs(sum)/beatsPerWindow, windows+1
		yield(from, to, start+can.Micros(cmplx.Phase(sum)/(2*math.Pi)*float64(period)))
	}
	return strength / windows
}

// buriedPeriod finds the schedule of a stream that is never free of extra frames, among the periods
// that ECUs commonly use.
func buriedPeriod(series *detect.Series) can.Micros {
	const fewest, enough = 320, 4096
	if series.Len() < fewest {
		return 0
	}
	opening := series.Filter(false, func(i int) bool { return i < enough })
	for _, period := range []can.Micros{100_000, 50_000, 40_000, 30_000, 25_000, 20_000, 15_000, 12_500, 12_000, 10_000, 8000, 5000} {
		windows := 0
		strength := beat(opening, period, func(int, int, can.Micros) { windows++ })
		chance := math.Sqrt(float64(opening.Len())/float64(windows)) / beatsPerWindow
		if windows >= 4 && strength >= max(0.7, 1.7*chance) {
			return period
		}
	}
	return 0
}

// onTheBeat keeps one frame for each beat: the first that is about on time. A payload that most of
// the frames off the beat have is a forger's, and is not kept even where it falls on one.
func onTheBeat(series *detect.Series, period can.Micros) *detect.Series {
	punctual, offBeat, strays := make([]bool, series.Len()), map[string]int{}, 0
	beat(series, period, func(from, to int, onBeat can.Micros) {
		for i := from; i < to; i++ {
			offset := (series.Time(i)-onBeat+period+period/2)%period - period/2
			if punctual[i] = max(offset, -offset) <= period/8; !punctual[i] {
				offBeat[string(series.Payload(i))]++
				strays++
			}
		}
	})
	taken := series.Time(0) - period
	return series.Filter(false, func(i int) bool {
		keep := punctual[i] && series.Time(i)-taken > period/2 && 2*offBeat[string(series.Payload(i))] <= strays
		if keep {
			taken = series.Time(i)
		}
		return keep
	})
}

// fillsItsBeats tells a schedule from bursts that come at some multiple of its period.
func fillsItsBeats(leaders *detect.Series, period can.Micros) bool {
	found := periodOf(leaders)
	return found > 0 && found < period*3/2
}
