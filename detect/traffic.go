package detect

import (
	"iter"

	"canids/can"
)

// Traffic is a bounded sample of one bus's ordinary traffic, for detectors to learn from.
// Several traces lie one after another on one time line.
type Traffic struct {
	// Series has an entry for each of Bus.Streams, in the same order. One may be empty.
	Series []*Series
	// Whole are the stretches, in order, in which the bus was awake and every stream was kept.
	Whole []Span
	// Distrusted says that it is the traffic to be judged, and may still hold attacks.
	Distrusted bool

	turns [][]uint16 // the stream of each frame of the Whole spans, once they have been asked for
}

// Span is a stretch of time that includes From and excludes To.
type Span struct{ From, To can.Micros }

// Sample is a frame of Traffic: frame Index of Series[Stream].
type Sample struct {
	Time   can.Micros
	Stream int32
	Index  int32
}

// Stretch yields the frames of one of the Whole spans, in bus order.
func (t *Traffic) Stretch(span int) iter.Seq[Sample] {
	for len(t.turns) <= span {
		t.turns = append(t.turns, t.turnsIn(t.Whole[len(t.turns)]))
	}
	return func(yield func(Sample) bool) {
		next, _ := t.starts(t.Whole[span])
		for _, stream := range t.turns[span] {
			index := next[stream]
			if next[stream]++; !yield(Sample{t.Series[stream].Time(index), int32(stream), int32(index)}) {
				return
			}
		}
	}
}

// starts finds each stream's first frame in a span, and counts the frames of all.
func (t *Traffic) starts(span Span) (first []int, frames int) {
	first = make([]int, len(t.Series))
	for stream, series := range t.Series {
		from, to := series.Within(span)
		first[stream], frames = from, frames+to-from
	}
	return first, frames
}

// turnsIn sorts a second at a time, since sorting all at once would double the peak of an agent that learns.
func (t *Traffic) turnsIn(span Span) []uint16 {
	next, frames := t.starts(span)
	turns := make([]uint16, 0, frames)
	var second []int64
	for from := span.From; len(turns) < frames; second = second[:0] {
		to, resumes := min(from+can.Second, span.To), span.To
		for stream, series := range t.Series {
			for ; next[stream] < series.Len(); next[stream]++ {
				time := series.Time(next[stream])
				if time >= to {
					resumes = min(resumes, time)
					break
				}
				second = append(second, int64(time-from)<<16|int64(stream))
			}
		}
		Sort(second)
		for _, frame := range second {
			turns = append(turns, uint16(frame))
		}
		from = resumes
	}
	return turns
}
