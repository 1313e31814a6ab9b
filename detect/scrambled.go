package detect

import "canids/can"

// ScrambledInARow betrays random payloads, even on a stream of which little is known.
const ScrambledInARow = 8

// LongPayload has more bytes than a counter, a checksum and one signal can change.
const LongPayload = 6

// IsScrambled reports whether nearly all bytes of a frame differ from the one before, other than in a numbered transfer.
func IsScrambled(frame, before *can.Frame) bool {
	return frame.Distance(before) >= max(int(frame.Len)*7/8, 2) && frame.Data[0] != before.Data[0]+1
}

// Scrambles counts a stream's scrambled frames in a row.
type Scrambles int

// Add takes the next frame. One that is not telling ends the run, however much it differs.
func (s *Scrambles) Add(frame, before *can.Frame, telling bool) {
	if *s++; !telling || !IsScrambled(frame, before) {
		*s = 0
	}
}

// AreRandom reports whether the run betrays random payloads.
func (s Scrambles) AreRandom() bool { return s >= ScrambledInARow }
