package engine

import (
	"canids/detect"
	"canids/model"
)

// ruling is the decision on one frame, before it is weighed with others.
type ruling struct {
	attack  bool
	certain bool
	score   uint16
	odds    int32 // log-odds of an attack, in units of model.One
	kind    detect.Kind
}

// ruleOdds is what a frame weighs when a detector flags it.
const ruleOdds = 4 * model.One

// rule joins the model's opinion of a frame with the detectors' own.
func (j *judge) rule(x *exhibit, r *ruling) {
	if j.network != nil {
		r.odds = j.oddsOf(x)
		r.attack, r.score, r.kind = r.odds > 0, model.Probability(r.odds), detect.Kind(j.network.Class(&x.step))
	} else {
		r.odds, r.attack, r.score = ruleOdds, x.suspicion >= detect.Suspicious, uint16(x.suspicion)*(detect.MaxScore/255)
		r.kind = guessKind(x)
	}
	switch {
	case x.Convicted != "":
		r.attack, r.score = true, detect.MaxScore
	case x.Excused:
		r.attack, r.score = false, min(r.score, detect.MaxScore/4)
	case x.suspicion >= detect.Damning:
		r.attack, r.certain, r.odds = true, x.suspicion == detect.Certain, max(r.odds, ruleOdds)
		r.score = max(r.score, model.Probability(r.odds))
	}
}

// oddsOf is the model's opinion, within what the timing detector allows.
func (j *judge) oddsOf(x *exhibit) int32 {
	odds := x.step.Odds + int32(j.options.Sensitivity)*model.One
	if x.Vouched {
		return min(odds, -model.One)
	}
	return odds
}

// mayBeFlagged is false if rule will let the frame pass, whatever the model says.
func (x *exhibit) mayBeFlagged() bool {
	return x.Convicted != "" || !x.Excused && (!x.Vouched || x.suspicion >= detect.Suspicious)
}

// guessKind names an attack when there is no model to do so.
func guessKind(x *exhibit) detect.Kind {
	switch {
	case x.Known:
		return detect.Spoofing
	case x.hurried:
		return detect.Flooding
	}
	return detect.Fuzzing
}
