package pipeline_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"canids/can"
	"canids/detect"
	"canids/detect/engine"
	"canids/detect/incident"
	"canids/internal/pipeline"
	"canids/trace"
)

func TestOutputsHearTheSameOnTwoCoresAsOnOne(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	records := drive(t, 2, 20*second, flood, "fuzzing/random,at=5s,for=1s,rate=300", shadow, "suspension/id,at=12s,for=2s,id=325")
	news := []trace.Record{records[9000], records[9000], records[9000], records[9000]}
	news[0].Kind, news[1].Kind, news[2].Flags, news[3].Channel = can.Loss, can.Tick, can.Error, 1
	records = slices.Insert(records, 9000, news...)
	profile := profileOf(t, drive(t, 1, 20*second))

	for run, method := range []string{engine.MethodFull, engine.MethodRules, engine.MethodFull} {
		heard := func(pipe bool) (log []string) {
			note := func(what ...any) { log = append(log, fmt.Sprint(what...)) }
			noteFinding := func(f *detect.Finding) { note(*f) }
			options := engine.Options{Method: method, Tap: func(step engine.Step) { note(step) }}
			noteRecord := func(record *trace.Record) { note(record.Time) }
			if run == 2 {
				noteRecord = nil
			}
			r, err := tape{records: records, pipe: pipe}.replay(pipeline.Replay{Profile: profile, Options: options}, pipeline.Output{
				Start: func(origin can.Micros) { note(origin) }, Record: noteRecord,
				Verdict: func(verdict *detect.Verdict, label trace.Label) { note(*verdict, label) },
				Finding: noteFinding, Notice: noteFinding,
				Health: func(health detect.Health) { note(health) },
				Pulse:  func(now can.Micros, open []*incident.Incident) { note(now, len(open)) },
			})
			require.NoError(t, err)
			require.NotEmpty(t, r.alerts)
			return log
		}
		want, got := heard(true), heard(false)
		require.Len(t, got, len(want))
		for i := range want {
			if got[i] != want[i] {
				require.Equal(t, want[i], got[i], "call %d of method %s", i, method)
			}
		}
	}
}
