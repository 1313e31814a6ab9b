package structure

import (
	"canids/can"
	"canids/detect"
)

// critic has each stream's seal as it was learned. These never change, so any core may read them.
type critic []seal

// knows reports whether the frame has a learned structure.
func (c critic) knows(s *detect.Sighting, frame *can.Frame) bool {
	return s.Known && !frame.Is(can.Remote) && c[s.Stream].message != nil && c[s.Stream].Length == int(frame.Len)
}

func (c critic) Misfit(s *detect.Sighting, frame *can.Frame) (misfit int32) {
	const wrongChecksum, wrongCounter = 16 * 8, 4 * 8
	if !c.knows(s, frame) {
		return 0
	}
	learned := &c[s.Stream]
	if _, wrong := learned.checksumError(nil, &frame.Data); wrong {
		misfit += wrongChecksum
	}
	if s.Accepted != nil && learned.offSequence(&s.Accepted.Data, &frame.Data, learned.slotsSince(s.Accepted, frame)) {
		misfit += wrongCounter
	}
	return misfit
}
