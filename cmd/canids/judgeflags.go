package main

import (
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"canids/can"
	"canids/detect"
	"canids/detect/engine"
	"canids/detect/learn"
	"canids/internal/pipeline"
)

// judgeFlags are the flags of every command that judges a trace.
type judgeFlags struct {
	profile, model string
	rules, dbc     string
	options        engine.Options
	opening        time.Duration
	workshop       bool
}

// register adds the flags. A command may name further methods that it handles itself.
func (f *judgeFlags) register(cmd *cobra.Command, otherMethods ...string) {
	flags := cmd.Flags()
	flags.StringVar(&f.profile, "profile", "", "a `file` from 'canids learn' (default: learn from the trace itself)")
	flags.StringVar(&f.model, "model", "", "a `file` from 'canids train' (default: the embedded model)")
	flags.StringVar(&f.rules, "rules", "", "a `file` of signatures and suppressions")
	flags.StringVar(&f.dbc, "dbc", "", "a DBC `file` that names the messages and signals")
	flags.StringVar(&f.options.Method, "method", engine.MethodFull, "what decides: "+strings.Join(append(engine.Methods(), otherMethods...), ", "))
	flags.TextVar(&f.options.Sensitivity, "sensitivity", detect.NormalSensitivity, "`level`: low, normal or high")
	flags.StringSliceVar(&f.options.Enable, "enable", nil, "opt-in `detectors` to run as well")
	flags.StringSliceVar(&f.options.Disable, "disable", nil, "`detectors` whose findings are ignored")
	flags.BoolVar(&f.workshop, "workshop", false, "a mechanic's tool was at work: its requests, and ECUs that stop, are only notices")
	flags.DurationVar(&f.opening, "opening", pipeline.DefaultOpening.Duration(), "how much of a pipe to learn from when there is no profile")
}

// replay loads what the flags name, for the trace that open yields.
func (f *judgeFlags) replay(open func() (pipeline.Trace, error)) (replay pipeline.Replay, err error) {
	if err := f.options.Check(); err != nil {
		return replay, usageErrorf("%w", err)
	}
	if can.MicrosOf(f.opening) < learn.MinDuration {
		return replay, usageErrorf("--opening must be at least %v", learn.MinDuration.Duration())
	}
	if f.profile != "" {
		putOffCollecting()
	}
	replay, err = f.settings().Load()
	replay.Open, replay.Opening = open, can.MicrosOf(f.opening)
	return replay, err
}

// putOffCollecting lets the heap reach 16 MB before its first collection. Setting up would bring four, for little garbage.
var putOffCollecting = sync.OnceFunc(func() {
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, debug.SetGCPercent(400))
})

func (f *judgeFlags) settings() pipeline.Settings {
	return pipeline.Settings{
		Profile: f.profile, Model: f.model, Rules: f.rules, DBC: f.dbc, Workshop: f.workshop,
		Method: f.options.Method, Sensitivity: f.options.Sensitivity, Enable: f.options.Enable, Disable: f.options.Disable,
	}
}
