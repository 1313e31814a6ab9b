package engine

import (
	"canids/can"
	"canids/detect"
	"canids/model"
)

// exhibit is a frame with what the detectors made of it: all that passes from a guard to its judge.
type exhibit struct {
	judge           *judge // nil if there is nothing to rule on
	frame, accepted *can.Frame
	explainer       interface{ explain(why *detect.Explanation) }
	line            int64
	knownAt         can.Micros
	// step holds the evidence, and gets the model's opinion of it.
	step model.Step

	// Most of these are the Sighting's.
	stream                                   int
	convicted                                detect.Kind
	suspicion                                detect.Suspicion
	judged, known, vouched, grounds, excused bool
	hurried                                  bool // it came within detect.Wait of its stream's last
}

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
