package structure

import (
	"slices"

	"canids/can"
	"canids/detect/layout"
)

// steadyFrames is how many frames on each side of a slip must have kept time, for no frame to have
// been lost: a logger that stalls can hide a loss among bunched frames.
const steadyFrames = 4

// garbleWeight lets wrong checksums add up even if most are right, as when a forged field is often true.
const garbleWeight = 4

// seal follows the counters and the checksum of a message from one genuine frame to the next.
type seal struct {
	layout.Envelope // the message's, which is further to fetch
	*message
	period can.Micros

	steady      int32 // frames in a row that kept time
	stalled     int32 // frames in a row whose counters stood still
	garbled     int32 // each wrong checksum adds garbleWeight, and each right one takes away 1
	garbledFrom can.Micros
	slip        slip // not yet confirmed
	slipAge     int32
	lastErr     uint16
}

func newSeal(m *message, period can.Micros) seal {
	return seal{Envelope: m.Envelope, message: m, period: period}
}

// fits reports whether a structure was learned, and the frame is one that should have it.
func (s *seal) fits(frame *can.Frame) bool {
	return s.message != nil && s.Length == int(frame.Len) && !frame.Is(can.Remote)
}

// slip says how counters left their sequence.
type slip uint8

const (
	inSequence slip = iota
	nudged          // by one place or one unit, as a clock does that is sampled by another
	shifted
)

// slotsSince is how many of the sender's frames there can have been, up to and including frame.
func (s *seal) slotsSince(before, frame *can.Frame) int {
	return int(min((frame.Time-before.Time)/s.period+2, 16))
}

// offSequence reports whether every counter is out of sequence, if up to so many slots have passed.
// One is not enough: an unknown checksum counts along for as long as the payload is idle.
func (s *seal) offSequence(before, data *layout.Payload, slots int) bool {
	for i := range s.Counters {
		c := &s.Counters[i]
		expected, value := c.Bits.Get(before), c.Bits.Get(data)
		for range slots {
			if expected = c.Next(expected); expected == value {
				return false
			}
		}
	}
	return len(s.Counters) > 0
}

func (s *seal) standsStill(before, data *layout.Payload) bool {
	for _, c := range s.Counters {
		if c.Bits.Get(before) != c.Bits.Get(data) {
			return false
		}
	}
	return true
}

func (s *seal) isOffByOne(before, data *layout.Payload) bool {
	return slices.ContainsFunc(s.Counters, func(c layout.Counter) bool {
		off := c.Bits.Step(c.Next(c.Bits.Get(before)), c.Bits.Get(data))
		return off == 1 || off == -1
	})
}

// checksumError is not 0 if the checksum differs from what it should be. That is only sure to be a
// fault if wrong is set, since a sum may leave out bits that learning never saw move.
func (s *seal) checksumError(before, data *layout.Payload) (err uint16, wrong bool) {
	if s.Checksum == nil {
		return 0, false
	}
	if err = s.Checksum.Error(data, s.Length); err == 0 || s.Checksum.IsCRC() || s.keepsConstants(data, s.Ones) {
		return err, err != 0
	}
	return err, !s.Checksum.Guessed && before != nil && err != s.lastErr && s.keepsConstants(data, layout.MaskOf(before))
}

// keepsConstants reports whether the bits that were constant while learning are as in other.
func (m *message) keepsConstants(data *layout.Payload, other layout.Mask) bool {
	for word := range (m.Length + 7) / 8 {
		if (layout.Word(data, word)^other[word])&^m.Moving[word] != 0 {
			return false
		}
	}
	return true
}

// isIdle reports whether the message has no more than a few flags and no CRC. Its sum then counts along
// with its counter, and either may have been taken for the other.
func (m *message) isIdle() bool {
	const fewBits = 8
	return m.Moving.Shared(m.Moving)-m.Moving.Shared(m.Mask()) <= fewBits && (m.Checksum == nil || !m.Checksum.IsCRC())
}

// stirsQuietSum reports whether bits of a sum changed that are not busy. They may be flags beside
// the real counter, and what was taken for the counter the real sum: the arithmetic is the same.
func (m *message) stirsQuietSum(before, data *layout.Payload, busy layout.Mask) bool {
	place := m.Checksum.Bits
	word, shift := place.Byte/8, place.Byte%8*8+place.Shift
	return !m.Checksum.IsCRC() && uint64(place.Get(before)^place.Get(data))<<shift&^busy[word] != 0
}

// followChecksum counts different payloads only: a sender that is starting up may repeat a blank one.
func (s *seal) followChecksum(before, data *layout.Payload, now can.Micros, err uint16, wrong bool) {
	if s.garbled == 0 {
		s.garbledFrom = now
	}
	if s.lastErr = err; err == 0 {
		s.garbled = max(s.garbled-1, 0)
	} else if wrong && *before != *data {
		s.garbled = min(s.garbled+garbleWeight, 16*garbleWeight)
	}
}

// followCounters takes a frame that came gap after the last. It returns a slip once the frames after it have kept time.
func (s *seal) followCounters(before, data *layout.Payload, gap can.Micros, offSequence bool) slip {
	if s.steady = min(s.steady+1, maxAmount); layout.Missed(gap, s.period) || 2*gap <= s.period {
		s.steady, s.slip = 0, inSequence
	}
	if offSequence {
		still := s.standsStill(before, data)
		switch {
		case s.steady <= steadyFrames || s.slip != inSequence || s.stalled > 0:
		case !s.keepsConstants(data, layout.MaskOf(before)) || s.isIdle():
			// What counted may be a checksum, which a flag has now shifted.
		case still || !s.offSequence(before, data, 2) || s.isOffByOne(before, data):
			s.slip, s.slipAge = nudged, 0
		default:
			s.slip, s.slipAge = shifted, 0
		}
		if still {
			s.stalled = min(s.stalled+1, maxAmount)
			return inSequence
		}
	}
	s.stalled = 0
	if s.slipAge++; s.slip == inSequence || s.slipAge < steadyFrames {
		return inSequence
	}
	confirmed := s.slip
	s.slip = inSequence
	return confirmed
}
