package detect

import (
	"iter"
	"math"
	"sort"

	"canids/can"
)

// Series holds the data frames that were kept of one stream, in order. They are most of an agent's memory while it learns.
type Series struct {
	Key can.Key

	// A frame's time is its offset from the start of its era. An era lasts up to 71 minutes.
	offsets []uint32
	eras    []era
	shapes  []uint8 // each frame's length, with breakBit
	data    []byte
	stride  int
}

type era struct {
	first int // frame
	start can.Micros
}

const breakBit = 1 << 7

// FrameSize is the bytes that a frame takes in a series whose longest has this length.
func FrameSize(length int) int { return 5 + length }

// Len is the number of frames.
func (s *Series) Len() int { return len(s.offsets) }

// Size is the memory that the frames take, in bytes.
func (s *Series) Size() int { return s.Len() * FrameSize(s.stride) }

// Time is that of frame i.
func (s *Series) Time(i int) can.Micros {
	if len(s.eras) > 1 {
		return s.timeAmongEras(i)
	}
	return s.eras[0].start + can.Micros(s.offsets[i])
}

func (s *Series) timeAmongEras(i int) can.Micros {
	next := sort.Search(len(s.eras), func(era int) bool { return s.eras[era].first > i })
	return s.eras[next-1].start + can.Micros(s.offsets[i])
}

// Times yields each frame's index and time.
func (s *Series) Times() iter.Seq2[int, can.Micros] {
	return func(yield func(int, can.Micros) bool) {
		for i := range s.Len() {
			if !yield(i, s.Time(i)) {
				return
			}
		}
	}
}

// Before counts the frames that are earlier than a time.
func (s *Series) Before(time can.Micros) int {
	return sort.Search(s.Len(), func(i int) bool { return s.Time(i) >= time })
}

// Within gives the first frame in a span, and the first after it.
func (s *Series) Within(span Span) (from, to int) { return s.Before(span.From), s.Before(span.To) }

// Breaks reports whether frame i may not be the direct successor of the one before it, as the first
// is not, nor those after a silence of the bus, a loss or a stretch that was not kept.
func (s *Series) Breaks(i int) bool { return s.shapes[i]&breakBit != 0 }

// Payload is the data of frame i.
func (s *Series) Payload(i int) []byte { return s.data[i*s.stride:][:s.shapes[i]&^breakBit] }

// Load overwrites frame with frame i.
func (s *Series) Load(i int, frame *can.Frame) {
	*frame = can.Frame{Time: s.Time(i), ID: s.Key.ID()}
	if s.Key.Extended() {
		frame.Flags = can.Extended
	}
	frame.Len = uint8(copy(frame.Data[:], s.Payload(i)))
}

// NewSeries has room for so many frames of a length.
func NewSeries(key can.Key, frames, length int) *Series {
	return &Series{Key: key, offsets: make([]uint32, 0, frames), shapes: make([]uint8, 0, frames), data: make([]byte, 0, frames*length)}
}

// Append adds a frame.
func (s *Series) Append(time can.Micros, payload []byte, afterBreak bool) {
	if len(payload) > s.stride {
		s.widen(len(payload))
	}
	shape := uint8(len(payload))
	if afterBreak || s.Len() == 0 {
		shape |= breakBit
	}
	if s.Len() == 0 || uint64(time-s.eras[len(s.eras)-1].start) > math.MaxUint32 {
		s.eras = append(s.eras, era{s.Len(), time})
	}
	s.offsets, s.shapes = append(s.offsets, uint32(time-s.eras[len(s.eras)-1].start)), append(s.shapes, shape)
	s.data = append(append(s.data, payload...), make([]byte, s.stride-len(payload))...)
}

func (s *Series) widen(stride int) {
	if s.Len() > 0 {
		data := make([]byte, s.Len()*stride)
		for i := range s.Len() {
			copy(data[i*stride:], s.Payload(i))
		}
		s.data = data
	}
	s.stride = stride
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
	kept, broken := NewSeries(s.Key, count, s.stride), false
	for i, time := range s.Times() {
		broken = broken || s.Breaks(i)
		if wanted[i] {
			kept.Append(time, s.Payload(i), broken)
			broken = false
		} else if breaking {
			broken = true
		}
	}
	return kept
}
