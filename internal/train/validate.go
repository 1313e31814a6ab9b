package train

import (
	"context"

	"canids/detect"
	"canids/detect/engine"
	"canids/internal/pipeline"
	"canids/internal/score"
	"canids/model"
	"canids/model/float"
	"canids/sim/attack"
	"canids/trace"
)

// Validation compares three judges of the same evidence, frame by frame.
type Validation struct {
	Rules, Float, Int8 score.Confusion
	// Whole is the int8 model with the rules that overrule it, as replay has it. Masquerades are left out.
	Whole score.Confusion
}

func (v *Validation) add(other Validation) {
	v.Rules.Merge(other.Rules)
	v.Float.Merge(other.Float)
	v.Int8.Merge(other.Int8)
	v.Whole.Merge(other.Whole)
}

func validate(ctx context.Context, example Example, options engine.Options, twin *float.Network, quantised *model.Model) (v Validation, err error) {
	network, err := quantised.Bind(twin.Inputs)
	if err != nil {
		return v, err
	}
	type states struct {
		exact   float.State
		rounded model.State
	}
	var streams perStream[states]
	err = tap(ctx, example, options, func(step engine.Step, label trace.Label) {
		state := streams.at(step)
		if step.First {
			*state = states{}
		}
		exact := twin.Step(&state.exact, step.Evidence)
		rounded := model.Step{State: &state.rounded, Evidence: step.Evidence, First: step.First}
		network.Run(&rounded)
		if target := targetOf(label, nil); target != float.Ignored {
			v.Rules.Add(target != float.Benign, step.Suspicion >= detect.Suspicious)
			v.Float.Add(target != float.Benign, exact > 0 && !step.Vouched)
			v.Int8.Add(target != float.Benign, rounded.Odds > 0 && !step.Vouched)
		}
	})
	if err != nil {
		return v, err
	}
	options.Method, options.Model = engine.MethodFull, quantised
	err = example(ctx, options, pipeline.Output{Verdict: func(verdict *detect.Verdict, label trace.Label) {
		if verdict.Judged && label != attack.Masquerade {
			v.Whole.Add(label.IsAttack(), verdict.Attack)
		}
	}})
	return v, err
}
