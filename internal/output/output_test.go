package output_test

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"canids/can"
	"canids/detect"
	"canids/detect/incident"
	"canids/detect/learn"
	"canids/internal/output"
	"canids/trace"
)

const hostile = "=evil\x1b[2J\n\u202E,\"x"

func hostileChannels() []string { return []string{"can0", hostile} }

func TestVerdictsAreRowsThatASpreadsheetOnlyShows(t *testing.T) {
	var text strings.Builder
	out, flush := output.Verdicts{Channels: hostileChannels}.To(&text)
	out.Verdict(&detect.Verdict{Frame: &can.Frame{Time: -1500, ID: 0x12}, Line: 2}, trace.Normal)
	out.Verdict(&detect.Verdict{
		Frame: &can.Frame{Time: 1_600_000_000_000_001, ID: 0x12, Flags: can.Extended, Channel: 1},
		Line:  3, Judged: true, Attack: true, Kind: hostile, Score: detect.MaxScore,
	}, trace.Normal)
	require.NoError(t, flush())
	rows, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
	require.NoError(t, err)
	const inert = `'=evil\x1b[2J\n\u202e,"x`
	assert.Equal(t, [][]string{
		{"line", "time", "channel", "id", "judged", "attack", "score", "kind"},
		{"2", "-0.001500", "can0", "0x012", "0", "0", "0.00000", ""},
		{"3", "1600000000.000001", inert, "0x00000012", "1", "1", "1.00000", inert},
	}, rows)
}

func TestAFailedWriteOfVerdictsIsReported(t *testing.T) {
	reader, writer := io.Pipe()
	full := errors.New("the disk is full")
	require.NoError(t, reader.CloseWithError(full))
	out, flush := output.Verdicts{Channels: hostileChannels}.To(writer)
	for range 10_000 {
		out.Verdict(&detect.Verdict{Frame: new(can.Frame)}, trace.Normal)
	}
	require.ErrorIs(t, flush(), full)
}

func TestTheSummaryCallsOnlyJudgedTrafficClean(t *testing.T) {
	for _, c := range []struct {
		frames, unjudged int
		gap              can.Micros
		want             string
	}{
		{0, 0, 0, "Not judged: the trace has no frames."},
		{3000, 3000, can.Millisecond, "Not judged: none of the 3,000 frames"},
		{500, 0, can.Millisecond, "Too short to judge"},
		{3000, 2500, can.Millisecond, "Too short to judge"},
		{3, 0, 60 * can.Second, "Too short to judge"},
		{3000, 1000, can.Millisecond, "No attack found in the 2,000 frames judged, of 3,000 frames (3.0 s)."},
		{3000, 0, can.Millisecond, "No attack found in 3,000 frames (3.0 s)."},
	} {
		var summary output.Summary
		for i := range c.frames {
			summary.Output().Verdict(&detect.Verdict{Frame: &can.Frame{Time: can.Micros(i) * c.gap}, Judged: i >= c.unjudged}, trace.Unlabelled)
		}
		assert.Contains(t, summary.Conclusion(), c.want, "%+v", c)
		assert.Equal(t, strings.HasPrefix(c.want, "No attack"), summary.Conclusive(), "%+v", c)
	}
}

func TestTheSummaryScoresOnlyJudgedAndLabelledFrames(t *testing.T) {
	var summary output.Summary
	add := func(count int, judged, flagged bool, label trace.Label) {
		for range count {
			summary.Output().Verdict(&detect.Verdict{Frame: new(can.Frame), Judged: judged, Attack: flagged}, label)
		}
	}
	add(6, true, true, "Spoofing")
	add(2, true, true, trace.Normal)
	add(4, true, false, trace.Attack)
	add(9, false, false, trace.Attack)
	add(9, true, true, trace.Unlabelled)
	var text strings.Builder
	summary.Print(&text, nil)
	assert.Contains(t, text.String(), "precision 0.7500, recall 0.6000, F1 0.6667")
}

func TestTheSummarySaysWhyAChannelWasNotJudged(t *testing.T) {
	var summary output.Summary
	for i := range can.Micros(3000) {
		summary.Output().Verdict(&detect.Verdict{Frame: &can.Frame{Time: i * can.Millisecond}, Judged: i%2 == 0}, trace.Unlabelled)
	}
	summary.Output().Health(detect.Health{Condition: detect.ProfileMismatch, Channel: 1, Message: "it is another vehicle"})
	var text strings.Builder
	summary.Print(&text, []string{"chassis", "body"})
	assert.False(t, summary.IsForeign())
	assert.Contains(t, text.String(), "Some traffic [body] did not fit the profile: it is another vehicle.")
}

// show passes findings through an incident tracker to a terminal.
func show(terminal output.Terminal, findings ...detect.Finding) string {
	var text strings.Builder
	terminal.Out = &text
	out := terminal.Output()
	out.Start(100 * can.Second)
	tracker := incident.Tracker{OnAlert: out.Alert, OnClosed: out.Incident}
	for _, finding := range findings {
		finding.Time += 100 * can.Second
		finding.KnownAt = finding.Time
		if tracker.Advance(finding.Time); finding.Stage == detect.Harmless {
			out.Notice(&finding)
		} else {
			tracker.Finding(&finding)
		}
	}
	tracker.Close()
	out.End()
	return text.String()
}

func spoof(channel uint8, time can.Micros) detect.Finding {
	return detect.Finding{
		Kind: detect.Spoofing, Stage: detect.Manipulation, Channel: channel, Keys: []can.Key{0x366}, Time: time, Line: 42, Reason: "0x366 came too often",
		Real:   &can.Frame{ID: 0x366, Len: 3, Data: [can.MaxLen]byte{1, 2, 3}},
		Forged: &can.Frame{ID: 0x366, Len: 3, Data: [can.MaxLen]byte{1, 0xFF, 3}},
	}
}

func TestAnIncidentShowsWhereWhyAndTheForgedByte(t *testing.T) {
	text := show(output.Terminal{}, spoof(0, 1500*can.Millisecond))
	assert.Regexp(t, `^Incident 1  [A-Z]+  spoofing on 0x366\n`, text)
	assert.Contains(t, text, `
  at +1.500 s, line 42
  why     0x366 came too often
  real    0x366  01 02 03
  forged  0x366  01 FF 03  (line 42)
                    ^^
`)
	assert.Contains(t, show(output.Terminal{Prompt: true}, spoof(0, 0)), "incident 1 opens")
}

func TestIncidentsArePrintedInTheOrderInWhichTheyBegan(t *testing.T) {
	var text strings.Builder
	out := (&output.Terminal{Out: &text}).Output()
	var incidents []*incident.Incident
	tracker := incident.Tracker{OnAlert: out.Alert, OnClosed: func(closed *incident.Incident) { incidents = append(incidents, closed.Clone()) }}
	for i := range can.Micros(3) {
		finding := spoof(0, i*3600*can.Second)
		finding.KnownAt = finding.Time
		tracker.Advance(finding.Time)
		tracker.Finding(&finding)
	}
	tracker.Close()
	require.Len(t, incidents, 3)
	for _, i := range []int{2, 0, 1} {
		out.Incident(incidents[i])
	}
	assert.Regexp(t, `(?s)^Incident 1 .*Incident 2 .*Incident 3 `, text.String())
}

func TestHostileTextStaysText(t *testing.T) {
	alert := spoof(1, 0)
	alert.Kind, alert.Rule, alert.Reason = hostile, hostile, hostile
	notices := slices.Repeat([]detect.Finding{{Reason: hostile}}, 1000)
	var text strings.Builder
	text.WriteString(show(output.Terminal{Prompt: true, Style: output.Style{Channels: hostileChannels}}, append(notices, alert)...))
	output.Learning(&text, []learn.Report{{}, {Channel: 1}}, hostileChannels())
	assert.Contains(t, text.String(), `=evil\x1b[2J\n`)
	assert.NotRegexp(t, "\x1b|\u202E|2J\n", text.String())
	assert.Less(t, strings.Count(text.String(), "\n"), 30, "lines for a thousand notices")
}
