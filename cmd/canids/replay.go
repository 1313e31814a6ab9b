package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"canids/detect"
	"canids/internal/eve"
	"canids/internal/output"
	"canids/internal/pipeline"
	"canids/internal/report"
	"canids/internal/safefile"
)

type replayFlags struct {
	input            traceFlags
	judge            judgeFlags
	hardware         hardwareFlags
	keep             keepFlags
	verdicts, alerts string
	report           string
	speed            float64
	failOn           detect.Severity
}

func newReplayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay TRACE",
		Short: "Find the attacks in a recorded trace",
		Long: `Replay runs a trace through the detectors and prints each incident with its reason.

With no --profile it learns what is normal from the trace itself, without its labels: from the
least disturbed stretches of a file, or from the opening of a pipe.`,
		Example: `  canids replay Pre_train_D_1.csv
  canids replay --report report.html drive.log
  canids replay --profile car.json --verdicts frames.csv --alerts alerts.jsonl drive.log
  candump -L can0 | canids replay -`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.input.register(cmd)
	f.judge.register(cmd)
	f.hardware.register(cmd)
	f.keep.register(cmd)
	cmd.Flags().StringVar(&f.verdicts, "verdicts", "", "write a CSV row for each frame to this `file`")
	cmd.Flags().StringVar(&f.alerts, "alerts", "", "write alerts and incidents to this `file`, as JSON Lines")
	cmd.Flags().StringVar(&f.report, "report", "", "write a report with charts to this HTML `file`")
	cmd.Flags().Float64Var(&f.speed, "speed", 0, "pace the replay: 1 is real time (default: as fast as possible)")
	cmd.Flags().TextVar(&f.failOn, "fail-on", f.failOn, "exit with status 3 on an incident of this `severity` or above: low, medium, high or critical")
	return cmd
}

// files are the paths of the outputs, empty for those that were not asked for.
func (f *replayFlags) files() []string { return []string{f.verdicts, f.alerts, f.report} }

func (f *replayFlags) check(path string) error {
	if f.speed < 0 || math.IsNaN(f.speed) {
		return usageErrorf("--speed must be positive")
	}
	inputs := []string{path, f.judge.profile, f.judge.model, f.judge.rules, f.judge.dbc, f.keep.publish}
	return f.input.checkOutputs(inputs, f.files()...)
}

func (f *replayFlags) leavesFiles() bool {
	return f.keep.store != "" || slices.ContainsFunc(f.files(), func(path string) bool { return path != "" && !safefile.IsStdout(path) })
}

func (f *replayFlags) run(cmd *cobra.Command, path string) error {
	if err := f.check(path); err != nil {
		return err
	}
	if f.leavesFiles() {
		outliveReader()
	}
	f.speed = f.hardware.pace(f.speed)
	screen := &progress{out: screenBeside(cmd, f.files()...), hidden: f.speed > 0}
	var source namedSource
	var view *output.Live
	if f.speed > 0 {
		screen.out, view = liveView(screen.out, source.channels, nil)
		defer view.Close()
	}
	replay, err := f.judge.replay(source.opener(screen.opener(&f.input, path)))
	if err == nil && (f.leavesFiles() || f.speed > 0 || f.keep.publish != "") {
		err = replay.Check() // before any folder, broker or LED is touched
	}
	if err != nil {
		return err
	}
	replay.Learned = func(lesson pipeline.Lesson) { printLesson(screen, lesson) }

	ctx, stop := windUpOnInterrupt(cmd.Context())
	defer stop()

	var summary output.Summary
	var files outputFiles
	defer files.discard()
	terminal := output.Terminal{
		Out: screen, Prompt: f.speed > 0 || path == "-", Style: output.Style{Colour: wantsColour(), Channels: source.channels},
	}
	log := eve.Log{Vehicle: filepath.Base(path), Boot: "replay", Interfaces: source.channels}
	page := report.Replay(func() report.About {
		return report.About{
			Trace: source.trace.Name(), Version: version, Channels: source.channels(), Warnings: f.input.warned,
			Profile: f.judge.profile, Names: replay.Names, Interrupted: ctx.Err() != nil,
		}
	})
	defer f.hardware.close()
	outputs, err := f.hardware.open(ctx, cmd, f.speed, stop)
	if err != nil {
		return err
	}
	outputs = append(outputs, summary.Output(), terminal.Output())
	if f.speed > 0 {
		outputs = append(outputs, pipeline.Paced(ctx, f.speed))
	}
	if view != nil {
		outputs = append(outputs, view.Output())
	}
	if err := errors.Join(files.add(f.verdicts, output.Verdicts{Channels: source.channels}.To), files.add(f.alerts, log.To), files.add(f.report, page)); err != nil {
		return err
	}
	judge, finish, err := f.keep.open(append(outputs, files.outputs...), &log, f.judge.settings())
	if err != nil {
		return err
	}
	failure := replay.Run(ctx, judge)
	view.Close()
	unkept := finish()
	if failure != nil && ctx.Err() == nil || f.hardware.failure != nil {
		return cmp.Or(f.hardware.failure, failure)
	}
	interrupted := failure != nil
	if interrupted && summary.Frames == 0 {
		return errors.New("interrupted before any frame was judged")
	}
	if err := files.commit(); err != nil {
		return err
	}
	if err := f.conclude(screen, &summary, source.channels(), interrupted); err != nil {
		return err
	}
	return cmp.Or(unkept, f.gate(&summary))
}

// conclude prints the summary, and fails if it does not speak for the whole trace.
func (f *replayFlags) conclude(screen io.Writer, summary *output.Summary, channels []string, interrupted bool) error {
	if summary.IsForeign() {
		return fmt.Errorf("%s: %s. Leave out --profile, or make one for this vehicle with 'canids learn'", f.judge.profile, summary.Mismatch)
	}
	summary.Print(screen, channels)
	if interrupted {
		return errors.New("interrupted before the end of the trace")
	}
	if f.judge.profile == "" && summary.Judged == 0 && summary.Frames > 0 {
		fmt.Fprintln(screen, "The trace ended while it was still being learned from: give a longer one, or a --profile.")
	}
	return nil
}

// gate applies --fail-on, which traffic that was not judged does not pass.
func (f *replayFlags) gate(summary *output.Summary) error {
	switch {
	case f.failOn == 0:
		return nil
	case summary.Worst >= f.failOn:
		return statusError{fmt.Errorf("found an incident of %s severity", summary.Worst), exitAlert}
	case summary.Mismatch != "":
		return errors.New("--fail-on cannot pass a trace of which part was not judged")
	case !summary.Conclusive():
		return errors.New("--fail-on cannot pass a trace that was not judged")
	}
	return nil
}

func printLesson(w io.Writer, lesson pipeline.Lesson) {
	if lesson.FromOpening {
		fmt.Fprintln(w, "No profile given: learning from the opening of the input, which is therefore not judged.")
	} else {
		fmt.Fprintln(w, "No profile given: learning from the trace itself, without its labels.")
	}
	output.Learning(w, lesson.Reports, lesson.Channels)
	fmt.Fprintln(w)
}
