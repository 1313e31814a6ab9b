package float

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"canids/model"
)

func example(steps int) (*Network, Sequence) {
	random := rand.New(rand.NewPCG(7, 7))
	n := New([]string{"a", "b", "c", "d", "e"}, []string{"x", "y", "z"}, random)
	for i := range n.Parameters {
		n.Parameters[i] *= 2.5
	}
	var sequence Sequence
	for range steps {
		sequence.Targets = append(sequence.Targets, Target(random.IntN(6)-2))
		for range n.Inputs {
			sequence.Evidence = append(sequence.Evidence, uint8(random.IntN(128)))
		}
	}
	return n, sequence
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	n, sequence := example(12)
	analytic, probe := NewBackprop(n), NewBackprop(n)
	analytic.Add(sequence)

	for depth, l := range n.layers {
		var difference, size float64
		end := l.start + l.rows*(l.columns+1)
		for i := l.start; i < end; i++ {
			if i%13 != 0 && i < end-l.rows {
				continue // a sample of the weights, and every bias
			}
			const nudge = 1.0 / 256
			kept := n.Parameters[i]
			n.Parameters[i] = kept + nudge
			above := probe.Add(sequence)
			n.Parameters[i] = kept - nudge
			below := probe.Add(sequence)
			n.Parameters[i] = kept

			numeric := (above - below) / (2 * nudge)
			difference += math.Pow(numeric-float64(analytic.Gradient[i]), 2)
			size += numeric * numeric
		}
		require.Greater(t, size, 0.01, "layer %d", depth)
		assert.Less(t, math.Sqrt(difference/size), 0.01, "layer %d", depth)
	}
}

func TestInt8FollowsItsTwin(t *testing.T) {
	n, sequence := example(500)
	quantised := n.Quantise()
	network, err := quantised.Bind(n.Inputs)
	require.NoError(t, err)
	restored := FromModel(quantised, append([]string{"new"}, n.Inputs...))

	var exact, again State
	var rounded model.State
	var size, roundedError, restoredError float64
	for step := range sequence.Targets {
		evidence := sequence.Evidence[step*len(n.Inputs):][:len(n.Inputs)]
		want := float64(n.Step(&exact, evidence))
		got := model.Step{State: &rounded, Evidence: evidence, First: step == 0}
		network.Run(&got)
		size += math.Abs(want)
		roundedError += math.Abs(want - float64(got.Odds)/model.One)
		restoredError += math.Abs(want - float64(restored.Step(&again, append([]uint8{99}, evidence...))))
	}
	assert.Less(t, roundedError/size, 0.04)
	assert.Less(t, restoredError/size, 0.04)
}

func TestAdamFitsASequence(t *testing.T) {
	n, sequence := example(24)
	backprop, adam := NewBackprop(n), Adam{}
	first := backprop.Add(sequence)
	last := first
	for range 100 {
		adam.Step(n.Parameters, backprop.Gradient, 0.01)
		backprop.Reset()
		last = backprop.Add(sequence)
	}
	assert.Less(t, last, first/50)
}

func TestKernelMatchesThePortableOne(t *testing.T) {
	n, _ := example(0)
	for _, columns := range []int{32, 64, 96, 128} {
		got, want := make([]float32, columns), make([]float32, columns)
		addProducts(got, n.Parameters, 3, n.Parameters[:7*columns])
		addProductsPortably(want, n.Parameters, 3, n.Parameters[:7*columns])
		assert.InDeltaSlice(t, want, got, 1e-5)
	}
}

func BenchmarkBackprop(b *testing.B) {
	n, sequence := example(32)
	backprop := NewBackprop(n)
	for b.Loop() {
		backprop.Add(sequence)
	}
}
