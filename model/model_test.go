package model

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAModelOutlivesNewInputs(t *testing.T) {
	m := Embedded()
	wider := append([]string{"future.input"}, m.Inputs...)
	slices.Reverse(wider)
	exact, err := m.Bind(m.Inputs)
	require.NoError(t, err)
	widened, err := m.Bind(wider)
	require.NoError(t, err)

	random := rand.New(rand.NewPCG(1, 2))
	want, got := Step{State: new(State)}, Step{State: new(State)}
	for range 100 {
		evidence := make([]uint8, len(wider))
		for i := range evidence {
			evidence[i] = uint8(random.IntN(128))
		}
		want.Evidence, got.Evidence = evidence[1:], evidence
		exact.Run(&want)
		slices.Reverse(evidence)
		widened.Run(&got)
		require.Equal(t, want.Odds, got.Odds)
	}

	_, err = m.Bind(m.Inputs[1:])
	require.ErrorContains(t, err, "no detector of this canids gives")
}

func TestReadRefusesWhatItCannotTrust(t *testing.T) {
	good := string(embedded)
	for want, text := range map[string]string{
		"upgrade canids": strings.Replace(good, `"version":1`, `"version":2`, 1),
		"damaged":        good[:len(good)/2],
		"canids train":   `{"format":"canids-profile","version":1}`,
		"layer 1 is not": strings.Replace(good, `"inputs":[`, `"inputs":["one.more",`, 1),
	} {
		_, err := Read(strings.NewReader(text))
		require.ErrorContains(t, err, want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(embedded)
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := Read(bytes.NewReader(text))
		if err != nil {
			return
		}
		network, err := m.Bind(m.Inputs)
		require.NoError(t, err)
		step := Step{State: new(State), Evidence: make([]uint8, len(m.Inputs)), First: true}
		network.Run(&step)
		assert.Contains(t, m.Classes, network.Class(&step))
	})
}

func TestProbabilityRisesWithTheOdds(t *testing.T) {
	for odds := int32(-40 * One); odds < 40*One; odds++ {
		require.LessOrEqual(t, Probability(odds), Probability(odds+1))
	}
	assert.InDelta(t, 0.8808, float64(Probability(2*One))/65535, 0.001)
}
