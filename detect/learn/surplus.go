package learn

import (
	"bytes"
	"slices"

	"canids/can"
	"canids/detect"
)

// surge is a stretch in which a stream has more frames than its period allows.
type surge struct {
	detect.Span
	extra int
	// contradictions counts frames that agree more with the one a period earlier than with their
	// neighbour: the sign of two senders.
	contradictions int
}

func surgesOf(series *detect.Series, period can.Micros) []surge {
	// Over this many frames, those that only catch up after a delay are no surplus.
	const lookBack = 8
	var surges []surge
	time := series.Time
	for i := 2; i < series.Len(); i++ {
		far := max(i-lookBack, 0)
		if time(i)-time(i-2) >= period*14/10 || time(i)-time(far) >= can.Micros(i-far)*period-period/2 {
			continue
		}
		if i+1 < series.Len() && time(i+1)-time(i) > period*3/2 && time(i+1)-time(far) >= can.Micros(i+1-far)*period-period/2 {
			continue // It was only early.
		}
		if n := len(surges); n == 0 || time(i)-surges[n-1].To > max(2*period, can.Second/4) {
			surges = append(surges, surge{Span: detect.Span{From: time(i - 2)}})
		}
		latest := &surges[len(surges)-1]
		latest.To, latest.extra = time(i)+period/2, latest.extra+1
		before := series.Before(time(i) - period - period/16)
		if before < i-1 && differing(series, i, before) < differing(series, i, i-1) {
			latest.contradictions++
		}
	}
	return surges
}

func differing(series *detect.Series, i, j int) int {
	var a, b can.Frame
	series.Load(i, &a)
	series.Load(j, &b)
	return a.Distance(&b)
}

// isAttack tells an injection from the extra frames that slower IDs send on an event.
func (s surge) isAttack(period can.Micros, distrust bool) bool {
	length := s.To - s.From
	disputed := s.contradictions >= 4 && can.Micros(s.contradictions)*4*period >= length
	switch {
	case period <= 25*can.Millisecond:
		return distrust || s.extra >= 16
	case !distrust:
		return disputed && s.contradictions >= 8
	}
	return disputed || period <= 60*can.Millisecond && s.contradictions > 0 || period <= 200*can.Millisecond && length >= 3*can.Second
}

// isContested reports whether the frames off the beat often say something else than those on it.
// If they agree, the ID has several honest senders, or one that repeats itself.
func isContested(series, leaders *detect.Series) bool {
	others, dissenting, leader := 0, 0, 0
	for i, time := range series.Times() {
		for leader+1 < leaders.Len() && leaders.Time(leader+1) <= time {
			leader++
		}
		if time != leaders.Time(leader) {
			if others++; !bytes.Equal(series.Payload(i), leaders.Payload(leader)) {
				dissenting++
			}
		}
	}
	return 4*dissenting > others
}

// isBurstPattern reports whether a stream sends the same number of frames back to back in every
// period, as multiplexed ones do, and they are not altered copies of one another.
func isBurstPattern(series, leaders *detect.Series, period can.Micros) bool {
	sizes, copies, changes := map[int]int{}, 0, 0
	for n := 1; n+1 < leaders.Len(); n++ {
		first := series.Before(leaders.Time(n))
		next := series.Before(leaders.Time(n+1) - period/8)
		if next-first < 2 || series.Time(next-1)-series.Time(first) > period/2 {
			continue
		}
		sizes[next-first]++
		now, before, follower := leaders.Payload(n), leaders.Payload(n-1), series.Payload(first+1)
		for at := range min(len(now), len(before), len(follower)) {
			if now[at] != before[at] {
				if changes++; follower[at] == now[at] {
					copies++
				}
			}
		}
	}
	commonest := 0
	for _, count := range sizes {
		commonest = max(commonest, count)
	}
	return commonest*10 >= leaders.Len()*8 && (sizes[2] < commonest || 2*copies <= changes)
}

// withoutScrambles leaves out runs of random payloads that come far faster than the stream's mean pace.
// They are no surge on an ID that has no period to outrun.
func withoutScrambles(series *detect.Series, duration can.Micros) *detect.Series {
	const haste = 4
	meanGap := duration / can.Micros(max(series.Len(), 1))
	var runs []surge
	var frame, before can.Frame
	for i, time := range series.Times() {
		series.Load(i, &frame)
		if i > 0 && haste*(time-before.Time) < meanGap && detect.IsScrambled(&frame, &before) {
			if n := len(runs); n == 0 || before.Time-runs[n-1].To > meanGap {
				runs = append(runs, surge{Span: detect.Span{From: before.Time}})
			}
			latest := &runs[len(runs)-1]
			latest.To, latest.extra = time, latest.extra+1
		}
		before = frame
	}
	return without(series, slices.DeleteFunc(runs, func(run surge) bool { return run.extra < 2*detect.ScrambledInARow }))
}

// without cuts surges, which are in order, out of a series.
func without(series *detect.Series, surges []surge) *detect.Series {
	if len(surges) == 0 {
		return series
	}
	return series.Filter(true, func(i int) bool {
		for len(surges) > 0 && surges[0].To < series.Time(i) {
			surges = surges[1:]
		}
		return len(surges) == 0 || series.Time(i) < surges[0].From
	})
}
