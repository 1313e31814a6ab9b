package relation_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"canids/detect/relation"
)

const ticks = 1200

// track is two minutes of a signal, with a little noise.
func track(seed uint64, level func(tick float64) float64) (t relation.Track) {
	random := rand.New(rand.NewPCG(seed, 0))
	for tick := range ticks {
		t = append(t, int32(level(float64(tick))+random.NormFloat64()))
	}
	return t
}

func speed(tick float64) float64 { return 2000 + 900*math.Sin(tick/60) + 300*math.Sin(tick/17) }

func TestSignalsThatMoveTogetherAreAlikeWhateverTheirScaleAndOffset(t *testing.T) {
	wheel, mirrored := track(1, speed).Shape(), track(2, func(tick float64) float64 { return 9000 - speed(tick)/2 }).Shape()
	assert.Less(t, mirrored.Likeness(wheel), -0.99)
	assert.InEpsilon(t, -1<<15, mirrored.Link(wheel).Slope, 0.01)
	assert.Greater(t, wheel.Turns, 8)
}

func TestTwoSlowTrendsAreNotAlike(t *testing.T) {
	coolant := track(1, func(tick float64) float64 { return 3 * tick }).Shape()
	clock := track(2, func(tick float64) float64 { return 10 * tick }).Shape()
	assert.InDelta(t, 0, coolant.Likeness(clock), 0.3)
	assert.Zero(t, make(relation.Track, ticks).Shape().Likeness(clock))
}

func TestASlowDriftAddsUpWhereNoSingleStepShowsIt(t *testing.T) {
	const now, began = 300, 100 // the trail has gone round by then
	var own, partner relation.Trail
	for tick := range now + 1 {
		partner[tick%relation.Memory] = int32(speed(float64(tick)))
		own[tick%relation.Memory] = 500 + 2*partner[tick%relation.Memory] + int32(3*max(tick-(now-began), 0))
	}
	r := relation.Residual{Own: &own, Partner: &partner, Slope: 2 << 16, Now: now % relation.Memory}
	assert.EqualValues(t, 3, r.Between(1, 0))
	assert.EqualValues(t, 3*began, r.Between(began+50, 0))
	assert.Zero(t, r.Swing(began+60, began))
	assert.EqualValues(t, 3*60, r.Swing(60, 0))

	own[now%relation.Memory] -= 3 * began // The truth is back.
	assert.Zero(t, r.Homecoming(began+50, 12, 0))
	assert.Greater(t, r.Homecoming(began/2, 12, 0), int64(150))
}
