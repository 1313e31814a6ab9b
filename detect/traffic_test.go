package detect_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"canids/can"
	"canids/detect"
)

func TestAStretchHasItsFramesInBusOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gap := rapid.SampledFrom([]can.Micros{0, 1, 10 * can.Millisecond, can.Second, 3600 * can.Second})
		span := detect.Span{From: gap.Draw(t, "from")}
		span.To = span.From + 3*gap.Draw(t, "length")
		traffic := detect.Traffic{Whole: []detect.Span{{}, span}}
		var want []detect.Sample
		for stream := range int32(3) {
			series, time := new(detect.Series), can.Micros(0)
			for i, step := range rapid.SliceOf(gap).Draw(t, "gaps") {
				time += step
				if series.Append(time, nil, false); time >= span.From && time < span.To {
					want = append(want, detect.Sample{Time: time, Stream: stream, Index: int32(i)})
				}
			}
			traffic.Series = append(traffic.Series, series)
		}
		slices.SortStableFunc(want, func(a, b detect.Sample) int { return cmp.Compare(a.Time, b.Time) })
		require.Equal(t, want, slices.Collect(traffic.Stretch(1)))
	})
}
