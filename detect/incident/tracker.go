package incident

import (
	"slices"

	"canids/can"
	"canids/detect"
)

// Bounds on memory. One incident too many closes the oldest early.
const (
	maxOpen   = 8
	maxSteps  = 16
	maxStrays = 32
)

// Change is the occasion of an alert.
type Change string

// The occasions.
const (
	Opened  Change = "opened"
	NewKind Change = "new_kind"
	Resumed Change = "resumed"
	// Escalated is only a rise in severity, which goes to OnEscalated.
	Escalated Change = "escalated"
)

// Alert says that an incident has opened, gained a kind of attack or resumed.
type Alert struct {
	Incident *Incident
	Step     *Step
	Finding  *detect.Finding
	Change   Change
}

// Tracker keeps the open incidents. What it hands out is valid during the call: keep a Clone.
type Tracker struct {
	OnAlert, OnEscalated func(Alert)
	OnClosed             func(*Incident)
	// Name, if set, names a message.
	Name func(can.Key) string
	// LastID is that of the latest incident.
	LastID int

	open []*Incident
	// strays are the latest flagged frames that belong to no step, as an attack's first few do until it is proven.
	strays    []flagged
	strayRoom [maxStrays]flagged
}

// Finding takes a finding that is not harmless.
func (t *Tracker) Finding(finding *detect.Finding) {
	t.Advance(finding.KnownAt)
	incident, step := t.place(finding)
	incident.reach = max(incident.reach, finding.KnownAt+linger)
	if step == nil {
		incident.Omitted++
		return
	}
	step = incident.unite(step)
	incident.assess()
	alert := Alert{incident, step, finding, Resumed}
	notify := t.OnAlert
	switch {
	case step.Link == Consequence:
		return
	case incident.announced == nil:
		alert.Change, incident.announced = Opened, []detect.Kind{step.Kind}
	case !slices.Contains(incident.announced, step.Kind):
		alert.Change, incident.announced = NewKind, append(incident.announced, step.Kind)
	case step.announced && incident.Severity <= incident.announcedAs:
		return
	case step.announced:
		alert.Change, notify = Escalated, t.OnEscalated
	}
	step.announced, incident.announcedAs = true, max(incident.announcedAs, incident.Severity)
	notify(alert)
}

// Verdict counts a flagged frame towards the step that it belongs to.
func (t *Tracker) Verdict(verdict *detect.Verdict) {
	if !verdict.Attack {
		return
	}
	frame := flagged{verdict.Frame.Time, verdict.Line, verdict.Frame.Key(), verdict.Frame.Channel, verdict.Kind}
	if incident, step := t.owner(&frame); step != nil {
		before := step.Kind
		if step.addFrame(&frame); step.Kind != before {
			step = incident.unite(step)
		}
		if step.announced && step.Link != Consequence && step.severity() > incident.announcedAs {
			t.escalate(incident, step, verdict)
		}
		return
	}
	if len(t.strays) == 0 {
		t.strays = t.strayRoom[:0]
	} else if len(t.strays) == maxStrays {
		t.strays = slices.Delete(t.strays, 0, 1)
	}
	t.strays = append(t.strays, frame)
}

// escalate announces a step that its frames have made sure, since a short attack brings no second finding.
func (t *Tracker) escalate(incident *Incident, step *Step, verdict *detect.Verdict) {
	if incident.assess(); incident.Severity <= incident.announcedAs {
		return
	}
	incident.announcedAs = incident.Severity
	frame := verdict.Frame
	t.OnEscalated(Alert{incident, step, &detect.Finding{
		Kind: step.Kind, Stage: step.Stage, Detector: step.Detector, Guessed: step.Guessed, Rule: step.Rule, Reason: step.Example.Reason,
		Channel: frame.Channel, Keys: []can.Key{frame.Key()}, Forged: frame, Time: frame.Time, Line: verdict.Line, KnownAt: verdict.KnownAt,
	}, Escalated})
}

// Open returns the open incidents, the oldest first.
func (t *Tracker) Open() []*Incident {
	for _, incident := range t.open {
		incident.assess()
	}
	return t.open
}

// Advance closes the incidents that nothing more can join.
func (t *Tracker) Advance(now can.Micros) {
	for _, incident := range t.open {
		if incident.isOver(now) {
			t.close(func(incident *Incident) bool { return incident.isOver(now) })
			return
		}
	}
}

func (i *Incident) isOver(now can.Micros) bool {
	if now < i.reach {
		return false
	}
	i.assess()
	for _, step := range i.Steps {
		i.reach = max(i.reach, step.reach())
	}
	return now >= i.reach
}

// Close closes every incident.
func (t *Tracker) Close() { t.close(func(*Incident) bool { return true }) }

func (t *Tracker) close(due func(*Incident) bool) {
	var closed, open []*Incident
	for _, incident := range t.Open() {
		if due(incident) {
			closed = append(closed, incident)
		} else {
			open = append(open, incident)
		}
	}
	t.open = open
	for _, incident := range closed {
		t.OnClosed(incident)
	}
}
