// Package pipeline joins the engine, the incident tracker and the outputs, for a trace or a live bus.
package pipeline

import (
	"math"

	"canids/can"
	"canids/detect"
	"canids/detect/engine"
	"canids/detect/incident"
	"canids/internal/dbc"
	"canids/internal/rules"
	"canids/trace"
)

// Output receives what a pipeline produces. Any function may be nil, and pointers are valid during the call.
type Output struct {
	// Start comes before the first record, with its time.
	Start func(origin can.Micros)
	// Record sees the input, before it is judged.
	Record func(record *trace.Record)
	// Guard hears of each profile that comes into force.
	Guard func(profile *detect.Profile)
	// Verdict gets the frame's label back, for scoring.
	Verdict func(verdict *detect.Verdict, label trace.Label)
	Alert   func(alert incident.Alert)
	// Escalation says that an open incident has become more severe, with no occasion for an alert.
	Escalation func(alert incident.Alert)
	Incident   func(closed *incident.Incident)
	Notice     func(finding *detect.Finding)
	Health     func(health detect.Health)
	// Finding sees each finding that goes into an incident.
	Finding func(finding *detect.Finding)
	// Waived is called for each frame and finding that a suppression or a tolerance lets pass.
	Waived func()
	// Pulse gives the open incidents four times in a second of the trace, while records come.
	Pulse func(now can.Micros, open []*incident.Incident)
	// End follows the last incident, when the pipeline closes.
	End func()
}

// Pipeline passes records through. Until Guard is called, their verdicts say that they were not judged.
// It is not safe for concurrent use.
type Pipeline struct {
	// CertainOnly turns findings that are not certain into notices.
	CertainOnly bool

	outputs []Output
	// Most outputs want neither every record nor every verdict.
	onRecord  []func(*trace.Record)
	onVerdict []func(*detect.Verdict, trace.Label)

	engine    *engine.Engine
	incidents incident.Tracker
	unjudged  detect.Verdict
	nextPulse can.Micros
	names     *dbc.Database
	rules     *rules.Set
	audit     *dbc.Audit // nil without names
	unaudited *detect.Profile
	// labels wait here while the engine holds their frames, so that detection never sees them.
	labels       [2 * engine.MaxHeld]trace.Label
	added, taken uint
}

// New returns a pipeline that writes to outputs.
func New(outputs ...Output) *Pipeline {
	p := &Pipeline{outputs: outputs, nextPulse: math.MinInt64}
	for _, output := range outputs {
		if output.Record != nil {
			p.onRecord = append(p.onRecord, output.Record)
		}
		if output.Verdict != nil {
			p.onVerdict = append(p.onVerdict, output.Verdict)
		}
	}
	p.incidents.OnAlert = func(alert incident.Alert) {
		emit(p, func(o *Output) func(incident.Alert) { return o.Alert }, alert)
	}
	p.incidents.OnEscalated = func(alert incident.Alert) {
		emit(p, func(o *Output) func(incident.Alert) { return o.Escalation }, alert)
	}
	p.incidents.OnClosed = func(closed *incident.Incident) {
		emit(p, func(o *Output) func(*incident.Incident) { return o.Incident }, closed)
	}
	return p
}

func emit[T any](p *Pipeline, pick func(*Output) func(T), value T) {
	for i := range p.outputs {
		if receive := pick(&p.outputs[i]); receive != nil {
			receive(value)
		}
	}
}

// Guard judges what follows against a profile. On an error, the pipeline goes on as it was.
func (p *Pipeline) Guard(profile *detect.Profile, options engine.Options) error {
	options.Suppressor = sink{p}
	next, err := engine.New(profile, options, sink{p})
	if err != nil {
		return err
	}
	if p.engine != nil {
		p.engine.Close()
	}
	p.engine, p.unaudited = next, profile
	emit(p, func(o *Output) func(*detect.Profile) { return o.Guard }, profile)
	return nil
}

// Use takes up a DBC file and rules, either of which may be nil. Signatures apply with or without a profile.
func (p *Pipeline) Use(names *dbc.Database, set *rules.Set) {
	p.names, p.rules, p.audit, p.incidents.Name = names, set, nil, names.Name
	if names != nil {
		p.audit = dbc.NewAudit(names)
	}
}

// Process takes the next record.
func (p *Pipeline) Process(record *trace.Record) {
	p.admit(record)
	switch {
	case p.engine != nil:
		p.engine.Process(&record.Event, record.Line)
	case record.Kind == can.Received:
		p.unjudged = detect.Verdict{Frame: &record.Frame, Line: record.Line, KnownAt: record.Time}
		sink{p}.Verdict(&p.unjudged)
	}
	p.keepTime(record.Time)
}

func (p *Pipeline) admit(record *trace.Record) {
	if p.nextPulse == math.MinInt64 {
		emit(p, func(o *Output) func(can.Micros) { return o.Start }, record.Time)
	}
	for _, see := range p.onRecord {
		see(record)
	}
	if record.Kind == can.Received {
		p.labels[p.added%uint(len(p.labels))] = record.Label
		p.added++
	}
}

func (p *Pipeline) keepTime(now can.Micros) {
	if now >= p.nextPulse {
		p.pulse(now)
	}
}

func (p *Pipeline) pulse(now can.Micros) {
	p.nextPulse = now + can.Second/4
	p.incidents.Advance(now)
	open := p.incidents.Open()
	for i := range p.outputs {
		if receive := p.outputs[i].Pulse; receive != nil {
			receive(now, open)
		}
	}
}

// Deadline is the time after which a Tick would release a verdict, if any frame is waiting.
func (p *Pipeline) Deadline() (deadline can.Micros, waiting bool) {
	if p.engine == nil {
		return 0, false
	}
	return p.engine.Deadline()
}

// Close delivers the remaining verdicts and closes the open incidents.
func (p *Pipeline) Close() {
	if p.engine != nil {
		p.engine.Close()
	}
	p.incidents.Close()
	for _, output := range p.outputs {
		if output.End != nil {
			output.End()
		}
	}
}

// NumberFrom makes incidents go on from the ID of an earlier run's last one.
func (p *Pipeline) NumberFrom(lastID int) { p.incidents.LastID = lastID }
