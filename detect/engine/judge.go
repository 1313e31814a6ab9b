package engine

import (
	"fmt"

	"canids/can"
	"canids/detect"
	"canids/detect/tolerance"
	"canids/model"
)

// court is what the judges of one engine share. No guard touches it.
type court struct {
	sink    Sink
	options Options
	network *model.Network // nil when no model runs
	verdict detect.Verdict
}

// judge rules on the frames that one guard has examined.
type judge struct {
	*court
	memories   []model.State // by stream
	gate       *gate
	tolerances *tolerance.Waiver
	advisers   []adviser
	sighting   detect.Sighting // as much of it as they read
}

// adviser is an aloof detector's watcher, with the place of its evidence.
type adviser struct {
	detect.Watcher
	from, to int
}

func newJudge(c *court, setup detect.Setup) (*judge, error) {
	tolerances, err := tolerance.Open(setup.Bus)
	return &judge{court: c, memories: make([]model.State, setup.Streams()), gate: newGate(setup), tolerances: tolerances}, err
}

// hear is all that the court does with a frame, at once.
func (c *court) hear(x *exhibit) {
	if x.judge != nil {
		if x.judge.advise(x); c.network != nil {
			c.network.Run(&x.step)
		}
	}
	c.deliver(x)
}

// advise completes the evidence, which makes the exhibit ready for the model.
func (j *judge) advise(x *exhibit) {
	j.sighting.Frame, j.sighting.Stream, j.sighting.Known = x.frame, x.stream, x.known
	for _, a := range j.advisers {
		a.Observe(&j.sighting, x.step.Evidence[a.from:a.to])
	}
	x.step.State = &j.memories[x.stream]
}

// explain adds what the advisers have to say of the last frame that they saw.
func (j *judge) explain(why *detect.Explanation) {
	for _, a := range j.advisers {
		if explainer, ok := a.Watcher.(detect.Explainer); ok && !why.IsFull() {
			explainer.Explain(&j.sighting, why)
		}
	}
}

// deliver gives the verdict on a frame that has been through the model.
func (c *court) deliver(x *exhibit) {
	c.verdict = detect.Verdict{}
	c.verdict.Frame, c.verdict.Line, c.verdict.KnownAt, c.verdict.Judged = x.frame, x.line, x.knownAt, x.judged
	if x.judge != nil {
		x.judge.decide(x, &c.verdict)
	}
	c.sink.Verdict(&c.verdict)
}

func (j *judge) decide(x *exhibit, verdict *detect.Verdict) {
	if tap := j.options.Tap; tap != nil {
		tap(Step{x.frame.Channel, x.stream, x.step.First, x.vouched, x.suspicion, x.step.Evidence})
	}
	var ruling ruling
	j.rule(x, &ruling)
	verdict.Waived = ruling.attack && j.waivesFrame(x, ruling)
	if verdict.Waived || ruling.attack && j.gate.forgives(x, ruling) {
		ruling.attack, ruling.score = false, min(ruling.score, detect.MaxScore/4)
	}
	verdict.Score, verdict.Attack = ruling.score, ruling.attack
	if ruling.attack {
		if verdict.Kind = x.convicted; verdict.Kind == "" {
			j.accuse(x, ruling, verdict)
		}
	}
}

// accuse counts a flagged frame towards an alert, and explains it once there is proof enough.
func (j *judge) accuse(x *exhibit, ruling ruling, verdict *detect.Verdict) {
	var due news
	if verdict.Kind, due = j.gate.add(x, ruling); due == nothing {
		return
	}
	key, why := x.frame.Key(), new(detect.Explanation)
	x.explainer.explain(why)
	if _, complete := x.explainer.(*dossier); !complete {
		j.explain(why)
	}
	finding := detect.Finding{
		Kind: verdict.Kind, Stage: verdict.Kind.Stage(), Certain: ruling.certain, Keys: []can.Key{key},
		Reason: why.String(), Forged: x.frame, Guessed: true,
	}
	if finding.Reason == "" {
		finding.Reason = fmt.Sprintf("the timing and payload of %s together do not fit its sender", key)
	}
	if due == notice {
		finding.Kind, finding.Stage, finding.Guessed = Unusual, detect.Harmless, false
	}
	if x.known {
		finding.Real = x.accepted
	}
	source := MethodRules
	if j.network != nil {
		source = "model"
	}
	x.stamp(&finding, source)
	j.report(&finding)
}

func (j *judge) report(finding *detect.Finding) {
	finding.Waived = j.waivesFinding(finding)
	j.sink.Finding(finding)
}
