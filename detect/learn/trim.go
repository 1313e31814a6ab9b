package learn

import (
	"slices"

	"canids/can"
	"canids/detect"
)

// finish cuts the stream down to its calm stretches. It has no frames if it is dropped.
func (s *suspect) finish(disturbed marks, duration can.Micros, distrust bool) (stream cleanStream, trimmed bool) {
	if s.foreign {
		return stream, false
	}
	calm := disturbed.outside(s.Series)
	if distrust {
		calm = withoutScrambles(calm, duration)
	}
	stream.Key, stream.Frames = s.Key, s.frames
	if s.Len() > 0 {
		stream.Frames = s.frames * int64(calm.Len()) / int64(s.Len())
	}
	s.surges = slices.DeleteFunc(s.surges, func(surge surge) bool { return !surge.isAttack(s.period, distrust) })
	stream.series = s.withoutSurges(calm, distrust)
	stream.Period = periodOf(stream.series)
	if trimmed = stream.series.Len() < calm.Len(); trimmed && stream.Period > 0 {
		stream.Frames = min(stream.Frames, int64(duration/stream.Period)+1)
	}

	lengths := s.lengths
	// The frames that were not kept cannot be sifted, so their lengths count only on a calm bus.
	if stream.series.Len() < s.Len() || s.Len() > 0 && slices.Contains(disturbed, true) {
		clear(lengths[:])
		for i := range stream.series.Len() {
			lengths[len(stream.series.Payload(i))] = true
		}
	}
	stream.Remote, stream.Lengths = s.remote, []int{}
	for length, seen := range lengths {
		if seen {
			stream.Lengths = append(stream.Lengths, length)
		}
	}
	return stream, trimmed
}

func (s *suspect) withoutSurges(calm *detect.Series, distrust bool) *detect.Series {
	kept := without(calm, s.surges)
	if !distrust {
		if 2*kept.Len() < calm.Len() && !s.known {
			return calm // That is simply how this ID behaves.
		}
		return kept
	}
	if s.period > 0 && hasRespite(calm, kept, s.period) {
		return kept
	}
	// The stream is never free of extra frames: either an attack does not pause, or that is its nature.
	if period := buriedPeriod(calm); period > 0 {
		leaders := onTheBeat(calm, period)
		if fillsItsBeats(leaders, period) && isContested(calm, leaders) && !isBurstPattern(calm, leaders, period) {
			return leaders
		}
	}
	return calm
}

// hasRespite reports whether what was kept of a stream is enough to show how it runs undisturbed.
func hasRespite(all, kept *detect.Series, period can.Micros) bool {
	const plenty, fewest = 40, 3
	intervals := len(intervalsOf(kept))
	return intervals >= plenty || intervals >= fewest && 4*can.Micros(intervals)*period >= all.Time(all.Len()-1)-all.Time(0)
}
