package text_test

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"canids/trace/internal/text"
	"canids/trace/internal/tracetest"
)

func TestTimesAreExactToTheNearestMicrosecond(t *testing.T) {
	tracetest.Check(t, func(t *rapid.T) {
		written := rapid.StringMatching(`[0-9]{1,12}(\.[0-9]{0,24})?(e-[0-9])?`).Draw(t, "seconds")
		exact, _ := new(big.Rat).SetString(written)
		// The digits that follow in the buffer are not the field's.
		field := []byte(written + "12345678")[:len(written)]
		time, err := text.Time(field, text.Seconds)
		require.NoError(t, err)
		require.Equal(t, exact.FloatString(6), string(text.AppendSeconds(nil, time)))
	})
}

func TestCutTimeReadsWhatTimeDoes(t *testing.T) {
	tracetest.Check(t, func(t *rapid.T) {
		line := []byte(rapid.StringMatching(`[0-9]{9,11}\.[0-9]{5,7},0`).Draw(t, "line"))
		line[rapid.IntRange(1, len(line)-1).Draw(t, "place")] = rapid.SampledFrom([]byte("07/:\xB0")).Draw(t, "character")
		got, rest, ok := text.CutTime(line, text.Seconds)
		want, err := text.Time(line[:len(line)-len(rest)], text.Seconds)
		require.Equal(t, err == nil, ok)
		require.Equal(t, want, got)
		require.True(t, !ok || len(rest) == 0 || !text.IsDigit(rest[0]))
	})
}

func TestWhatIsNoTimeIsRefused(t *testing.T) {
	for _, field := range []string{"", ".", "-", "1.2.3", "1,597.5", "1e", "NaN", "1e13", "99999999999999999999999", "12:01", "1 2"} {
		_, err := text.Time([]byte(field), text.Seconds)
		require.Error(t, err, field)
	}
}
