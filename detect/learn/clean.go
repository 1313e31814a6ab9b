package learn

import (
	"slices"

	"canids/can"
	"canids/detect"
)

// cleaned is a sample without what looks like an attack.
type cleaned struct {
	streams  []cleanStream
	whole    []detect.Span
	duration can.Micros
	dropped  int
	trimmed  []can.Key
}

type cleanStream struct {
	detect.Stream
	series *detect.Series
}

// suspect is a stream on its way through cleaning.
type suspect struct {
	*track
	known   bool // to the base profile
	period  can.Micros
	foreign bool
	surges  []surge // the ones that look like attacks
}

// clean works from the bus down: IDs that belong to an attacker, then the time in which they or a
// surge on many IDs disturbed everything, then the surges of single IDs.
func clean(s *sample, base *detect.Bus, distrust bool) cleaned {
	var suspects []*suspect
	for _, t := range s.sortedTracks() {
		_, known := base.Find(t.Key)
		suspects = append(suspects, &suspect{track: t, known: known, period: periodOf(t.Series)})
	}
	timeline := newTimeline(s, suspects)
	disturbed := timeline.blank()
	markFloods(suspects, disturbed, s.duration)
	fuzzed := markFuzzing(suspects, disturbed)
	if distrust {
		markLatecomers(suspects, s)
	}
	if !timeline.leavesEnough(disturbed) {
		clear(disturbed)
		for _, fuzz := range fuzzed {
			fuzz.foreign = true
		}
	}
	findSurges(suspects, base, disturbed, distrust)
	if crowded := withCrowdedSurges(suspects, disturbed); timeline.leavesEnough(crowded) {
		disturbed = crowded
	}

	result := cleaned{duration: can.Micros(float64(s.duration) * timeline.calmShare(disturbed))}
	incomplete := slices.Clone(disturbed)
	for _, sus := range suspects {
		stream, trimmed := sus.finish(disturbed, result.duration, distrust)
		if stream.Frames == 0 {
			result.dropped++
			continue
		}
		result.streams = append(result.streams, stream)
		if trimmed {
			result.trimmed = append(result.trimmed, sus.Key)
			for _, surge := range sus.surges {
				incomplete.mark(surge.Span)
			}
		}
	}
	if !timeline.leavesEnough(incomplete) {
		incomplete = disturbed
	}
	result.whole = timeline.calmSpans(incomplete)
	return result
}

// markFloods finds IDs that come faster than an ECU would send them.
func markFloods(suspects []*suspect, disturbed marks, duration can.Micros) {
	const floodPeriod, floodFrames, ownFrames = 3500, 200, 5
	for _, sus := range suspects {
		if sus.Len() < floodFrames {
			continue
		}
		flooded, hurried := make(marks, len(disturbed)), 0
		for i := floodFrames / 4; i < sus.Len(); i++ {
			if sus.Time(i)-sus.Time(i-floodFrames/4) <= floodFrames/4*floodPeriod {
				flooded.mark(detect.Span{From: sus.Time(i - floodFrames/4), To: sus.Time(i)})
				hurried++
			}
		}
		// A real ID that is this fast runs all the time, and has something to say.
		constant := differing(sus.Series, 0, sus.Len()/2)+differing(sus.Series, 1, sus.Len()/3) == 0
		if hurried < floodFrames/2 || !constant && sus.period <= 2*floodPeriod && sus.period*can.Micros(sus.frames) > duration*9/10 {
			continue
		}
		for bin, marked := range flooded {
			disturbed[bin] = disturbed[bin] || marked
		}
		// An ID that is also heard outside its flood is the vehicle's own.
		sus.foreign = !sus.known && flooded.outside(sus.Series).Len() < ownFrames
	}
}

// markFuzzing finds the time in which a crowd of IDs appears that keep no schedule, and returns them.
func markFuzzing(suspects []*suspect, disturbed marks) (crowd []*suspect) {
	const largestHonestCrowd, strangersInBin = 80, 2
	sharers := map[string]int{}
	for _, sus := range suspects {
		sharers[sus.typicalPayload()]++
	}
	for _, sus := range suspects {
		// A sweep that sends one payload under every ID repeats itself too.
		honest := sus.isSteady() || sus.repeatsItself() && sharers[sus.typicalPayload()] <= 2*largestHonestCrowd
		if !sus.known && !sus.foreign && !honest {
			crowd = append(crowd, sus)
		}
	}
	if len(crowd) <= largestHonestCrowd {
		return nil
	}
	strangers := make([]int, len(disturbed))
	for _, sus := range crowd {
		last := -1
		for _, time := range sus.Times() {
			if bin := binOf(time); bin != last {
				if strangers[bin]++; strangers[bin] >= strangersInBin {
					disturbed.mark(detect.Span{From: time - binWidth, To: time + binWidth})
				}
				last = bin
			}
		}
	}
	return crowd
}

func (s *suspect) isSteady() bool {
	return s.period > 0 && s.Len() >= 100 && calmestPeriod(s.Series) > 0
}

func (s *suspect) typicalPayload() string {
	if s.Len() == 0 {
		return ""
	}
	return string(s.Payload(s.Len() / 2))
}

// repeatsItself reports whether a stream often keeps half of its payload, as fuzzed frames do not.
func (s *suspect) repeatsItself() bool {
	alike := 0
	for i := 1; i < s.Len(); i++ {
		if length := len(s.Payload(i)); length > 0 && 2*differing(s.Series, i, i-1) <= length {
			alike++
		}
	}
	return alike > 0 && alike*8 >= s.Len()
}

// markLatecomers finds busy IDs that start alone in mid-drive. They are left to be judged as unknown.
func markLatecomers(suspects []*suspect, s *sample) {
	const busyPeriod, company = 50 * can.Millisecond, 3
	var busy []*suspect
	for _, sus := range suspects {
		if sus.period > 0 && sus.period <= busyPeriod {
			busy = append(busy, sus)
		}
	}
	for _, sus := range busy {
		together := 0
		for _, other := range busy {
			if (other.Time(0) - sus.Time(0)).Abs() <= 2*can.Second {
				together++
			}
		}
		late := sus.Time(0)-s.awake[0].From > 2*can.Second
		sus.foreign = sus.foreign || late && together < company && !sus.known
	}
}

func findSurges(suspects []*suspect, base *detect.Bus, disturbed marks, distrust bool) {
	for _, sus := range suspects {
		if sus.foreign {
			continue
		}
		calm := disturbed.outside(sus.Series)
		sus.period = periodOf(calm)
		if at, found := base.Find(sus.Key); found && base.Streams[at].Period > 0 {
			sus.period = base.Streams[at].Period
		} else if calmest := calmestPeriod(calm); distrust && calmest > sus.period*102/100 {
			sus.period = calmest
		}
		if sus.period > 0 {
			sus.surges = surgesOf(calm, sus.period)
		}
	}
}

// withCrowdedSurges adds the time in which many IDs surge at once, as when a whole bus is replayed.
func withCrowdedSurges(suspects []*suspect, disturbed marks) marks {
	crowded, surging, periodic := slices.Clone(disturbed), make([]int, len(disturbed)), 0
	for _, sus := range suspects {
		if sus.period > 0 && !sus.foreign {
			periodic++
		}
		for _, surge := range sus.surges {
			// A stream that sends in bursts by nature surges from its first frame to its last.
			passing := surge.To-surge.From < (sus.Time(sus.Len()-1)-sus.Time(0))*9/10
			for bin := binOf(surge.From); passing && surge.extra >= 3 && bin <= min(binOf(surge.To), len(surging)-1); bin++ {
				surging[bin]++
			}
		}
	}
	for bin, count := range surging {
		if count >= max(5, periodic/5) {
			crowded.mark(detect.Span{From: can.Micros(bin-1) * binWidth, To: can.Micros(bin+1) * binWidth})
		}
	}
	return crowded
}
