package feedback

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"canids/can"
	"canids/detect"
	"canids/detect/incident"
	"canids/internal/pipeline"
	"canids/internal/store"
	"canids/trace"
	"canids/trace/tracefile"
)

// slack is how far from a step's own time a frame or a finding may lie and still be its.
const slack = can.Second

// evidence is an incident with a replay of its frames.
type evidence struct {
	*store.Entry
	replay pipeline.Replay
	// copy holds the frames, because those of an open incident are still growing.
	copy string
}

func openEvidence(entry *store.Entry) (*evidence, error) {
	lines, err := entry.Evidence()
	if err != nil {
		return nil, err
	}
	settings := entry.Settings
	settings.Profile = entry.Path(store.ProfileFile)
	replay, err := settings.Load()
	if err == nil {
		err = replay.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("the incident cannot be judged again as it was: %w", err)
	}
	file, err := os.CreateTemp("", "canids-evidence-*.log")
	if err != nil {
		return nil, err
	}
	e := &evidence{entry, replay, file.Name()}
	_, err = file.Write(lines)
	if err := errors.Join(err, file.Close()); err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

func (e *evidence) close() { _ = os.Remove(e.copy) }

// viewer sees the evidence, and which step, if any, each frame and finding belongs to.
type viewer struct {
	frame   func(verdict *detect.Verdict, channel string, step *incident.Step)
	finding func(finding *detect.Finding, channel string, step *incident.Step)
}

func (e *evidence) view(ctx context.Context, profile *detect.Profile, v viewer) error {
	var source pipeline.Trace
	replay := e.replay
	replay.Profile, replay.Open = profile, func() (_ pipeline.Trace, err error) {
		source, err = tracefile.Open(e.copy, tracefile.Options{})
		return source, err
	}
	var output pipeline.Output
	if v.frame != nil {
		output.Verdict = func(verdict *detect.Verdict, _ trace.Label) {
			channel := source.Channels()[verdict.Frame.Channel]
			v.frame(verdict, channel, e.stepOf(channel, verdict.Frame.Time, verdict.Kind, verdict.Frame.Key()))
		}
	}
	if v.finding != nil {
		output.Finding = func(f *detect.Finding) {
			channel := source.Channels()[f.Channel]
			if step := e.stepOf(channel, f.KnownAt, f.Kind, f.Keys...); step != nil {
				v.finding(f, channel, step)
			}
		}
	}
	return replay.Run(ctx, pipeline.New(output))
}

// stepOf keeps another incident's frames, which may lie in the same evidence, apart from this one's.
func (e *evidence) stepOf(channel string, time can.Micros, kind detect.Kind, keys ...can.Key) (step *incident.Step) {
	for _, s := range e.Incident.Steps {
		aimed := len(keys) == 0 || s.IDs > len(s.Targets) || slices.ContainsFunc(s.Targets, func(t incident.Target) bool { return t.Key == keys[0] })
		onChannel := len(e.Interfaces) == 1 || int(s.Channel) < len(e.Interfaces) && e.Interfaces[s.Channel] == channel
		if aimed && onChannel && time >= s.Start-slack && time <= s.End+slack && (step == nil || s.Kind == kind) {
			step = s
		}
	}
	return step
}
