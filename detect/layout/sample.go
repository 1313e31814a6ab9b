package layout

import (
	"math/bits"
	"slices"

	"canids/can"
	"canids/detect"
)

// Sample is the frames of one stream, or of one of its pages, that have the same length.
type Sample struct {
	Length int
	Frames []Frame
}

// Frame is one frame of a Sample.
type Frame struct {
	Time can.Micros
	Data Payload
	// Follows is set if no frame of the sample was missed since the one before.
	Follows bool
}

// Load takes the frames of series that have this length, and reuses the sample's memory.
func (s *Sample) Load(series *detect.Series, length int, period can.Micros) {
	s.Length, s.Frames = length, slices.Grow(s.Frames[:0], series.Len())
	unbroken := false
	for i, time := range series.Times() {
		payload := series.Payload(i)
		if len(payload) != length {
			unbroken = false
			continue
		}
		frame := Frame{Time: time, Follows: unbroken && !series.Breaks(i) && !Missed(time-series.Time(i-1), period)}
		copy(frame.Data[:], payload)
		s.Frames, unbroken = append(s.Frames, frame), true
	}
}

// Missed reports whether a gap between two frames has room for a lost one.
func Missed(gap, period can.Micros) bool { return 2*gap >= 3*period }

// Page is the part of the sample in which selector has this value.
func (s *Sample) Page(selector Bits, value int32) *Sample {
	page, unbroken := &Sample{Length: s.Length}, false
	for _, frame := range s.Frames {
		unbroken = unbroken && frame.Follows
		if selector.Get(&frame.Data) == value {
			frame.Follows, unbroken = unbroken, true
			page.Frames = append(page.Frames, frame)
		}
	}
	return page
}

// head is as much of the sample as a quick test needs.
func (s *Sample) head(frames int) *Sample {
	return &Sample{s.Length, s.Frames[:min(frames, len(s.Frames))]}
}

// Moving is the set of bits that are not constant.
func (s *Sample) Moving() (mask Mask) {
	for i := range s.Frames {
		for word := range (s.Length + 7) / 8 {
			mask[word] |= Word(&s.Frames[i].Data, word) ^ Word(&s.Frames[0].Data, word)
		}
	}
	return mask
}

// Busy is the set of bits that change more than twice, and more often than once in every span.
func (s *Sample) Busy(every can.Micros) (mask Mask) {
	var flips [len(mask) * 64]can.Micros
	var heard can.Micros
	for i := 1; i < len(s.Frames); i++ {
		if before, frame := &s.Frames[i-1], &s.Frames[i]; frame.Follows {
			heard += frame.Time - before.Time
			for word := range (s.Length + 7) / 8 {
				for flipped := Word(&before.Data, word) ^ Word(&frame.Data, word); flipped != 0; flipped &= flipped - 1 {
					flips[64*word+bits.TrailingZeros64(flipped)]++
				}
			}
		}
	}
	for bit, count := range flips {
		if count > max(heard/every, 2) {
			mask[bit/64] |= 1 << (bit % 64)
		}
	}
	return mask
}

// flips counts the bits outside ignored in which two payloads differ.
func (s *Sample) flips(a, b *Payload, ignored *Mask) (count int) {
	for word := range (s.Length + 7) / 8 {
		count += bits.OnesCount64((Word(a, word) ^ Word(b, word)) &^ ignored[word])
	}
	return count
}
