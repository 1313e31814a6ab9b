package pipeline

import (
	"canids/can"
	"canids/detect"
	"canids/internal/rules"
)

// sink routes the engine's results, and adds those of the user's rules and DBC file.
type sink struct{ *Pipeline }

func (s sink) Verdict(verdict *detect.Verdict) {
	label := s.labels[s.taken%uint(len(s.labels))]
	s.taken++
	if s.rules != nil || s.audit != nil {
		s.inspect(verdict)
	}
	if verdict.Waived {
		s.waive()
	}
	s.incidents.Verdict(verdict)
	for _, receive := range s.onVerdict {
		receive(verdict, label)
	}
}

func (s sink) inspect(verdict *detect.Verdict) {
	report := func(finding detect.Finding) {
		finding.Channel, finding.Time, finding.KnownAt, finding.Line = verdict.Frame.Channel, verdict.Frame.Time, verdict.KnownAt, verdict.Line
		s.Finding(&finding)
	}
	if s.rules.Match(verdict.Frame, report) && !verdict.Attack {
		verdict.Attack, verdict.Waived, verdict.Kind, verdict.Score = true, false, rules.Signature, detect.MaxScore
	}
	if s.audit == nil {
		return
	}
	if s.unaudited != nil {
		s.audit.Profile(s.unaudited, report)
		s.unaudited = nil
	}
	if !verdict.Attack {
		s.audit.Frame(verdict.Frame, report)
	}
}

func (s sink) Finding(finding *detect.Finding) {
	if finding.Waived {
		s.waive()
		return
	}
	s.names.Annotate(finding)
	if finding.Stage == detect.Harmless || s.CertainOnly && !finding.Certain {
		emit(s.Pipeline, func(o *Output) func(*detect.Finding) { return o.Notice }, finding)
		return
	}
	emit(s.Pipeline, func(o *Output) func(*detect.Finding) { return o.Finding }, finding)
	s.incidents.Finding(finding)
}

func (s sink) waive() {
	for i := range s.outputs {
		if count := s.outputs[i].Waived; count != nil {
			count()
		}
	}
}

func (s sink) Health(health detect.Health) {
	emit(s.Pipeline, func(o *Output) func(detect.Health) { return o.Health }, health)
}

func (s sink) WaivesFrame(frame *can.Frame, kind detect.Kind) bool {
	return s.rules.WaivesFrame(frame, kind)
}

func (s sink) WaivesFinding(finding *detect.Finding) bool { return s.rules.WaivesFinding(finding) }
