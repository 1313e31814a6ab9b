package detect_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"canids/can"
	"canids/detect"
)

func TestASeriesGivesBackWhatItWasGiven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gaps := rapid.SliceOf(rapid.SampledFrom([]can.Micros{0, 1, can.Second, math.MaxUint32, math.MaxUint32 + 1, 1 << 40})).Draw(t, "gaps")
		series := detect.NewSeries(0x123, rapid.IntRange(0, 9).Draw(t, "room"), rapid.IntRange(0, can.MaxLen).Draw(t, "length"))
		frames, breaks, time := make([]can.Frame, len(gaps)), make([]bool, len(gaps)), can.Micros(rapid.Int32().Draw(t, "start"))
		for i, gap := range gaps {
			time += gap
			frames[i], breaks[i] = can.Frame{ID: 0x123, Time: time}, rapid.Bool().Draw(t, "break")
			frames[i].Len = uint8(copy(frames[i].Data[:], rapid.SliceOfN(rapid.Byte(), 0, can.MaxLen).Draw(t, "payload")))
			series.Append(time, frames[i].Payload(), breaks[i])
		}
		require.Equal(t, len(frames), series.Len())
		for i, time := range series.Times() {
			var got can.Frame
			series.Load(i, &got)
			require.Equal(t, frames[i], got)
			require.Equal(t, breaks[i] || i == 0, series.Breaks(i))
			require.Equal(t, slices.IndexFunc(frames, func(f can.Frame) bool { return f.Time == time }), series.Before(time))
		}
	})
}
