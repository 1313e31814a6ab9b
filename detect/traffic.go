package detect

import (
	"iter"
	"slices"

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

// Series holds the data frames that were kept of one stream, in order.
type Series struct {
	Key   can.Key
	Times []can.Micros
	// Breaks marks each frame that may not be the direct successor of the one before it: the first,
	// and those after a silence of the bus, a loss or a stretch that was not kept.
	Breaks []bool

	lengths []uint8
	data    []byte
	stride  int
}

// Len is the number of frames.
func (s *Series) Len() int { return len(s.Times) }

// Payload is the data of frame i.
func (s *Series) Payload(i int) []byte {
	return s.data[i*s.stride:][:s.lengths[i]]
}

// Load overwrites frame with frame i.
func (s *Series) Load(i int, frame *can.Frame) {
	*frame = can.Frame{Time: s.Times[i], ID: s.Key.ID(), Len: s.lengths[i]}
	if s.Key.Extended() {
		frame.Flags = can.Extended
	}
	copy(frame.Data[:], s.Payload(i))
}

// Size is the memory that the frames take, in bytes.
func (s *Series) Size() int { return s.Len() * (10 + s.stride) }

// Append adds a frame.
func (s *Series) Append(time can.Micros, payload []byte, afterBreak bool) {
	if len(payload) > s.stride {
		s.widen(len(payload))
	}
	s.Breaks = append(s.Breaks, afterBreak || s.Len() == 0)
	s.Times = append(s.Times, time)
	s.lengths = append(s.lengths, uint8(len(payload)))
	s.data = append(append(s.data, payload...), make([]byte, s.stride-len(payload))...)
}

func (s *Series) widen(stride int) {
	data := make([]byte, s.Len()*stride, cap(s.Times)*stride)
	for i := range s.Len() {
		copy(data[i*stride:], s.Payload(i))
	}
	s.data, s.stride = data, stride
}

// Filter returns the frames that keep accepts, which may be s itself. With breaking, each cut leaves a break.
func (s *Series) Filter(breaking bool, keep func(i int) bool) *Series {
	wanted, count := make([]bool, s.Len()), 0
	for i := range wanted {
		if wanted[i] = keep(i); wanted[i] {
			count++
		}
	}
	if count == s.Len() {
		return s
	}
	kept, broken := &Series{
		Key: s.Key, Times: make([]can.Micros, 0, count), Breaks: make([]bool, 0, count),
		lengths: make([]uint8, 0, count), data: make([]byte, 0, count*s.stride),
	}, false
	for i, time := range s.Times {
		broken = broken || s.Breaks[i]
		if wanted[i] {
			kept.Append(time, s.Payload(i), broken)
			broken = false
		} else if breaking {
			broken = true
		}
	}
	return kept
}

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
			if next[stream]++; !yield(Sample{t.Series[stream].Times[index], int32(stream), int32(index)}) {
				return
			}
		}
	}
}

// starts finds each stream's first frame in a span, and counts the frames of all.
func (t *Traffic) starts(span Span) (first []int, frames int) {
	first = make([]int, len(t.Series))
	for stream, series := range t.Series {
		from, to := series.within(span)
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
				time := series.Times[next[stream]]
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

func (s *Series) within(span Span) (from, to int) {
	from, _ = slices.BinarySearch(s.Times, span.From)
	count, _ := slices.BinarySearch(s.Times[from:], span.To)
	return from, from + count
}
