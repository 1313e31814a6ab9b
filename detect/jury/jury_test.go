package jury_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"canids/detect/jury"
)

var (
	facts  = []jury.Fact{{Name: "jump", Trend: jury.Rising}, {Name: "stirs", Trend: jury.Falling}, {Name: "width", Trend: jury.Free}}
	recipe = jury.Recipe{Seed: 1, Widths: []int{16, 8}, Epochs: 20, Jurors: 2}
)

// odds are in nats, and highest at a middling width.
func odds(f []int8) float64 {
	return (float64(f[0])-float64(f[1]))/16 - math.Abs(float64(f[2]))/10 + 2
}

func draw(random *rand.Rand) []int8 {
	return []int8{int8(random.IntN(60)), int8(random.IntN(60)), int8(random.IntN(80) - 40)}
}

func cases(truth func([]int8) float64) (all []jury.Case) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		f := draw(random)
		all = append(all, jury.Case{Facts: f, Guilty: random.Float64() < 1/(1+math.Exp(-truth(f))), Weight: 1})
	}
	return all
}

func TestItLearnsTheOdds(t *testing.T) {
	j, random := jury.Fit(facts, cases(odds), recipe), rand.New(rand.NewPCG(2, 0))
	var off float64
	for range 1000 {
		f := draw(random)
		off += math.Abs(float64(j.Weigh(f))/8 - odds(f))
	}
	assert.Less(t, off/1000, 0.25)
}

func TestTrendsHoldEvenAgainstTheCases(t *testing.T) {
	wavy := func(f []int8) float64 { return odds(f) + 2*math.Sin(float64(f[0])/5) + 2*math.Sin(float64(f[1])/5) }
	j, random := jury.Fit(facts, cases(wavy), recipe), rand.New(rand.NewPCG(3, 0))
	for range 2000 {
		f := draw(random)
		before, by := j.Weigh(f), int8(random.IntN(60))
		require.GreaterOrEqual(t, j.Weigh([]int8{f[0] + by, f[1], f[2]}), before)
		require.LessOrEqual(t, j.Weigh([]int8{f[0], f[1] + by, f[2]}), before)
	}
}

func TestFactsBeyondAllTrainingCountAsTheMostSeen(t *testing.T) {
	j := jury.Fit(facts, cases(odds), recipe)
	assert.Equal(t, j.Weigh([]int8{59, 0, 0}), j.Weigh([]int8{127, -128, 0}))
}

func TestAFileIsReadOnlyWithItsOwnFacts(t *testing.T) {
	j := jury.Fit(facts, cases(odds)[:2000], recipe)
	file, err := json.Marshal(j)
	require.NoError(t, err)
	read, err := jury.Read(file, facts)
	require.NoError(t, err)
	assert.Equal(t, jury.Fit(facts, cases(odds)[:2000], recipe), read)

	reordered := slices.Clone(facts)
	slices.Reverse(reordered)
	_, err = jury.Read(file, reordered)
	assert.ErrorContains(t, err, "other facts")
}
