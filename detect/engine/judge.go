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
	inputs  int
	verdict detect.Verdict
	exhibit *exhibit // the one that the advisers are looking at
	// While a docket is consulted on, the exhibit has this place in it.
	docket   *Docket
	place    int
	exhibits []exhibit   // a copy of the last docket's
	accepted []can.Frame // those that they may be set beside
}

// judge rules on the frames that one guard has examined. Its own watchers are its advisers.
type judge struct {
	*court
	watch
	guard      *guard // may be asked only when there is no docket between them
	memories   []model.State
	genuine    []can.Frame // the last of each stream
	gate       *gate
	tolerances *tolerance.Waiver
}

func newJudge(c *court, g *guard, setup detect.Setup) (*judge, error) {
	tolerances, err := tolerance.Open(setup.Bus)
	return &judge{
		court: c, watch: newWatch(), guard: g, gate: newGate(setup), tolerances: tolerances,
		memories: make([]model.State, setup.Streams()), genuine: make([]can.Frame, setup.Streams()),
	}, err
}

// hear is all that the court does with a frame, at once.
func (c *court) hear(x *exhibit) {
	if !c.advise(x) {
		c.deliver(x)
		return
	}
	if c.network != nil {
		c.network.Run(&x.step)
	}
	c.deliver(x)
	x.judge.remember(x)
}

// advise completes the evidence, and reports whether there is any for the model.
func (c *court) advise(x *exhibit) bool {
	j := x.judge
	if c.exhibit = x; !x.isSighted() {
		if j != nil {
			j.observeError(&x.frame)
		}
		return false
	}
	if x.follows {
		x.accepted = &j.genuine[x.Stream]
	}
	s := &j.sighting
	s.Frame, s.Accepted, s.Standing = &x.frame, x.accepted, x.Standing
	j.observe(x)
	x.Convicted = s.Convicted
	x.step.State, x.step.Evidence, x.step.First = &j.memories[x.Stream], x.evidence[:c.inputs], x.First
	x.step.OddsOnly = !x.mayBeFlagged()
	return true
}

func (j *judge) remember(x *exhibit) {
	if x.Genuine {
		j.genuine[x.Stream] = x.frame
	}
}

// raise takes an adviser's finding.
func (j *judge) raise(detector string, finding detect.Finding) {
	j.exhibit.stamp(&finding, detector)
	if d := j.docket; d == nil {
		j.report(&finding)
	} else {
		d.asides = append(d.asides, aside{j.exhibit.event, j.place, func() { j.report(&finding) }})
	}
}

// deliver gives the verdict on a frame that has been through the model.
func (c *court) deliver(x *exhibit) {
	c.verdict = detect.Verdict{}
	c.verdict.Frame, c.verdict.Line, c.verdict.KnownAt, c.verdict.Judged = &x.frame, x.line, x.knownAt, x.judge != nil
	if x.isSighted() {
		x.judge.decide(x, &c.verdict)
	}
	c.sink.Verdict(&c.verdict)
}

func (j *judge) decide(x *exhibit, verdict *detect.Verdict) {
	if tap := j.options.Tap; tap != nil {
		tap(Step{x.frame.Channel, x.Stream, x.First, x.Vouched, x.suspicion, x.step.Evidence})
	}
	if x.step.OddsOnly && !x.Excused && j.network != nil { // as most frames are
		verdict.Score = model.Probability(j.oddsOf(x))
		return
	}
	var ruling ruling
	j.rule(x, &ruling)
	verdict.Waived = ruling.attack && j.waivesFrame(x, ruling)
	if verdict.Waived || ruling.attack && j.gate.forgives(x, ruling) {
		ruling.attack, ruling.score = false, min(ruling.score, detect.MaxScore/4)
	}
	verdict.Score, verdict.Attack = ruling.score, ruling.attack
	if ruling.attack {
		if verdict.Kind = x.Convicted; verdict.Kind == "" {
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
	key, why := x.frame.Key(), x.why
	if why == nil {
		why = new(detect.Explanation)
		j.guard.explain(why)
		j.explain(why)
	}
	finding := detect.Finding{
		Kind: verdict.Kind, Stage: verdict.Kind.Stage(), Certain: ruling.certain, Keys: []can.Key{key},
		Reason: why.String(), Forged: &x.frame, Guessed: true,
	}
	if finding.Reason == "" {
		finding.Reason = fmt.Sprintf("the timing and payload of %s together do not fit its sender", key)
	}
	if due == notice {
		finding.Kind, finding.Stage, finding.Guessed = Unusual, detect.Harmless, false
	}
	if x.Known {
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
