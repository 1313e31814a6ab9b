package pipeline

import (
	"context"
	"errors"

	"canids/can"
	"canids/detect"
	"canids/detect/engine"
	"canids/detect/learn"
	"canids/internal/dbc"
	"canids/internal/rules"
	"canids/trace"
)

// DefaultOpening is how much of a pipe is learned from when there is no profile.
const DefaultOpening = 20 * can.Second

// Replay says how to run a trace through a pipeline.
type Replay struct {
	// Open is called twice for a file that has to be learned from first.
	Open func() (Trace, error)
	// Profile is nil to learn from the trace itself, without its labels.
	Profile *detect.Profile
	Options engine.Options
	// Names and Rules may be nil.
	Names *dbc.Database
	Rules *rules.Set
	// Opening is how much of a pipe to learn from.
	Opening can.Micros
	// Learned, if set, hears what was learned from the trace. With too little, the profile is nil and nothing is judged.
	Learned func(Lesson)
}

// Lesson is what a replay learned from its own trace.
type Lesson struct {
	Profile  *detect.Profile
	Reports  []learn.Report
	Channels []string
	// FromOpening says that the traffic learned from was not judged.
	FromOpening bool
}

// Check refuses a profile with a damaged section, as Run will. It takes as long as Run does to start.
func (r Replay) Check() (err error) {
	if r.Profile != nil {
		_, err = engine.New(r.Profile, r.Options, nil)
	}
	return err
}

// Run replays the trace to its end, or to its first bad row, and closes the pipeline.
func (r Replay) Run(ctx context.Context, p *Pipeline) error {
	defer p.Close()
	p.Use(r.Names, r.Rules)
	if r.Profile == nil {
		learn.SpareMemory()
	} else if err := p.Guard(r.Profile, r.Options); err != nil {
		return err
	}
	source, err := r.Open()
	if err != nil {
		return err
	}
	if r.Profile == nil && source.Reopenable() {
		return r.learnThenJudge(ctx, source, p)
	}
	defer source.Close()
	if r.Profile == nil {
		return r.learnFromOpening(ctx, source, p)
	}
	return p.processAll(ctx, source)
}

// learnThenJudge closes the source and reads it again.
func (r Replay) learnThenJudge(ctx context.Context, source Trace, p *Pipeline) error {
	learner := learn.New(learn.Options{Distrust: true})
	err := Each(ctx, source, func(record *trace.Record) { learner.Add(&record.Event) })
	if err := errors.Join(err, source.Close()); err != nil {
		return err
	}
	if err := r.guard(p, learner, Lesson{Channels: source.Channels()}); err != nil {
		return err
	}
	if source, err = r.Open(); err != nil {
		return err
	}
	defer source.Close()
	return p.processAll(ctx, source)
}

func (r Replay) learnFromOpening(ctx context.Context, source Trace, p *Pipeline) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	learner := learn.New(learn.Options{Distrust: true})
	err := Each(ctx, source, func(record *trace.Record) {
		if learner != nil && learner.Heard() >= r.Opening {
			if err := r.guard(p, learner, Lesson{Channels: source.Channels(), FromOpening: true}); err != nil {
				fail(err)
			}
			learner = nil
		}
		if learner != nil {
			learner.Add(&record.Event)
		}
		p.Process(record)
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (r Replay) guard(p *Pipeline, learner *learn.Learner, lesson Lesson) error {
	profile, reports, err := learner.Profile()
	if err != nil && !errors.Is(err, learn.ErrTooLittle) {
		return err
	}
	if r.Learned != nil {
		lesson.Profile, lesson.Reports = profile, reports
		r.Learned(lesson)
	}
	if profile == nil {
		return nil
	}
	r.Options.Pinned = map[uint8]int{}
	for _, report := range reports {
		if report.Bus >= 0 {
			r.Options.Pinned[report.Channel] = report.Bus
		}
	}
	return p.Guard(profile, r.Options)
}
