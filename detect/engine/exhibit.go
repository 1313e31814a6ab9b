package engine

import (
	"canids/can"
	"canids/detect"
	"canids/model"
)

// evidenceRoom holds the inputs of all detectors. As a power of two, it spares each a check of bounds.
const evidenceRoom = 64

// exhibit is a frame with what the detectors made of it: all that passes from a guard to its judge.
type exhibit struct {
	frame can.Frame
	detect.Standing
	judge *judge // nil if the frame is not judged
	// why is drawn up beforehand only in a docket, and only for a frame that may be flagged.
	why     *detect.Explanation
	line    int64
	knownAt can.Micros
	event   int // in its docket

	suspicion detect.Suspicion // the highest that counts
	suspected bool             // by a decisive detector, heard or not
	hurried   bool             // it came within detect.Wait of its stream's last
	follows   bool             // the sighting had an accepted frame
	evidence  [evidenceRoom]uint8

	// The judge adds these.
	accepted *can.Frame
	step     model.Step
}

// isSighted reports whether the frame was observed, as error frames are not.
func (x *exhibit) isSighted() bool { return x.judge != nil && !x.frame.Is(can.Error) }

// stamp says where and when a finding was made, and gives it frames of its own.
func (x *exhibit) stamp(finding *detect.Finding, detector string) {
	finding.Detector, finding.Channel, finding.KnownAt = detector, x.frame.Channel, x.knownAt
	if finding.Time == 0 {
		finding.Time = x.frame.Time
	}
	if finding.Line == 0 {
		finding.Line = x.line
	}
	for _, frame := range []**can.Frame{&finding.Forged, &finding.Real} {
		if *frame != nil {
			*frame = new(**frame)
		}
	}
}
