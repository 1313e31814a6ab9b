package structure

import (
	"canids/can"
	"canids/detect"
)

// critic has each stream's seal as it was learned. These never change, so any core may read them.
type critic []seal

func (c critic) Misfit(s *detect.Sighting, frame *can.Frame) (misfit int32) {
	const wrongChecksum, wrongCounter = 16 * 8, 4 * 8
	learned := &c[s.Stream]
	if !learned.fits(frame) {
		return 0
	}
	if _, wrong := learned.checksumError(nil, &frame.Data); wrong {
		misfit += wrongChecksum
	}
	if s.Accepted != nil && learned.offSequence(&s.Accepted.Data, &frame.Data, learned.slotsSince(s.Accepted, frame)) {
		misfit += wrongCounter
	}
	return misfit
}
