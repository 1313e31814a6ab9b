package model

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func forEachKernel(t *testing.T, property func(*rapid.T, kernel)) {
	for _, k := range kernels {
		t.Run(k.name, func(t *testing.T) { rapid.Check(t, func(t *rapid.T) { property(t, k) }) })
	}
}

// drawValues yields values within limits: anywhere, at either limit, or all at one, where sums come closest to overflow.
func drawValues(t *rapid.T, low, high int) func() int {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	return []func() int{
		func() int { return low + random.IntN(high-low+1) },
		func() int { return low + random.IntN(2)*(high-low) },
		func() int { return low },
		func() int { return high },
	}[rapid.IntRange(0, 3).Draw(t, "spread")]
}

func drawLayer(t *rapid.T, rows, columns int) (layer Layer) {
	// Four weights of 64 are the largest that AVX2 adds up in 16 bits.
	heaviest := rapid.SampledFrom([]int{64, 65, 80, 127}).Draw(t, "heaviest")
	weight, bias := drawValues(t, -heaviest, heaviest), drawValues(t, -4*One, 4*One)
	scale := drawValues(t, 1, rapid.SampledFrom([]int{4, 64, MaxScale}).Draw(t, "largest scale"))
	for range rows {
		layer.Scales, layer.Biases = append(layer.Scales, int32(scale())), append(layer.Biases, int32(bias()))
		for range columns {
			layer.Weights = append(layer.Weights, byte(weight()))
		}
	}
	return layer
}

func drawInputs(t *rapid.T, count int) (inputs []uint8) {
	input := drawValues(t, 0, 127)
	for range count {
		inputs = append(inputs, uint8(input()))
	}
	return inputs
}

func TestEveryKernelMultipliesExactly(t *testing.T) {
	forEachKernel(t, func(t *rapid.T, k kernel) {
		rows, columns := rapid.IntRange(1, Gates*Width).Draw(t, "rows"), rapid.IntRange(1, Taps*MaxInputs).Draw(t, "columns")
		if rapid.Bool().Draw(t, "LSTM") {
			rows, columns = Gates*Width, 2*Width
		}
		zero := rapid.SampledFrom([]int32{0, ActivationUnit}).Draw(t, "zero")
		layer, inputs := drawLayer(t, rows, columns), drawInputs(t, Taps*MaxInputs)
		want := make([]int16, rows)
		for row := range want {
			var total int32
			for column, weight := range layer.Weights[row*columns:][:columns] {
				total += int32(int8(weight)) * (int32(inputs[column]) - zero)
			}
			sum := total*layer.Scales[row] + layer.Biases[row]<<sumShift + 1<<(sumShift-1)
			want[row] = int16(min(max(sum>>sumShift, math.MinInt16), math.MaxInt16))
		}
		m := pack(layer, columns, zero, func(column int) int { return column })
		var got [Gates * Width]int16
		k.apply(&m, &got, inputs)
		require.Equal(t, want, got[:rows])
		if k.wide == nil {
			return
		}
		var states [4]*State
		for i := range states {
			states[i] = &State{window: [Taps * MaxInputs]uint8(drawInputs(t, len(inputs)))}
		}
		var together [4][Gates * Width]int16
		k.wide.applyToFour(&m, &together, &states, offsetIn(states[0], &states[0].window))
		for i, state := range states {
			k.apply(&m, &got, state.window[:])
			require.Equal(t, got[:rows], together[i][:rows])
		}
	})
}

func TestEveryKernelActivatesAsThePortableOne(t *testing.T) {
	forEachKernel(t, func(t *rapid.T, k kernel) {
		var got, want State
		for range 8 {
			limit := rapid.SampledFrom([]int{One, 3 * One, math.MaxInt16}).Draw(t, "limit")
			var sums [Gates * Width]int16
			for gate := range Gates {
				sum := drawValues(t, -limit-1, limit)
				for i := range Width {
					sums[gate*Width+i] = int16(sum())
				}
			}
			k.activate((*[Width]uint8)(got.outputs[:]), &sums)
			activatePortably((*[Width]uint8)(want.outputs[:]), &sums)
			k.advance((*[Width]uint8)(got.outputs[Width:]), &got.cells[0], &sums)
			advancePortably((*[Width]uint8)(want.outputs[Width:]), &want.cells[0], &sums)
			require.Equal(t, want, got)
		}
	})
}

func bindEmbedded(t require.TestingT, k kernel) *Network {
	network, err := Embedded().Bind(Embedded().Inputs)
	require.NoError(t, err)
	network.kernel = k
	return network
}

// The steps of some streams come mostly in turn, and now and then a state changes hands.
func TestEveryKernelStepsAsThePortableOne(t *testing.T) {
	portable := bindEmbedded(t, kernels[len(kernels)-1])
	forEachKernel(t, func(t *rapid.T, k kernel) {
		network := bindEmbedded(t, k)
		var states, wanted [2 * wave]State
		var seen [len(states)]bool
		var got, want [3 * wave]Step
		streams := rapid.IntRange(1, len(states)).Draw(t, "streams")
		for i := range got {
			stream := (i + rapid.IntRange(0, 8).Draw(t, "leap")/8*3) % streams
			want[i] = Step{State: &wanted[stream], Evidence: drawInputs(t, len(Embedded().Inputs)), First: !seen[stream] || rapid.IntRange(0, 5).Draw(t, "change") == 5}
			got[i], seen[stream] = want[i], true
			if got[i].State = &states[stream]; want[i].First {
				wanted[stream] = State{}
			}
			portable.Run(&want[i])
			if rapid.IntRange(0, 31).Draw(t, "alone") < 31 {
				network.Start(&got[i])
				continue
			}
			network.Finish()
			network.Run(&got[i])
		}
		network.Finish()
		require.Equal(t, want, got)
	})
}

func TestWhatLiesPastTheEvidenceIsIgnored(t *testing.T) {
	forEachKernel(t, func(t *rapid.T, k kernel) {
		network, count := bindEmbedded(t, k), len(Embedded().Inputs)
		got, want := Step{State: new(State), First: true}, Step{State: new(State), First: true}
		for range 2 * Taps {
			got.Evidence = append(drawInputs(t, count), rapid.SliceOfN(rapid.Byte(), line, line).Draw(t, "past")...)[:count]
			want.Evidence = got.Evidence[:count:count]
			network.Run(&got)
			network.Run(&want)
			require.Equal(t, want.State.outputs, got.State.outputs)
			got.First, want.First = false, false
		}
	})
}

// BenchmarkStep times steps that each wait for the one before, and steps that are started in turn on many streams.
func BenchmarkStep(b *testing.B) {
	for _, k := range kernels {
		network, steps := bindEmbedded(b, k), make([]Step, 64)
		for i := range steps {
			steps[i] = Step{State: new(State), Evidence: make([]uint8, len(Embedded().Inputs), line)}
		}
		b.Run(k.name+"/Run", func(b *testing.B) {
			for b.Loop() {
				network.Run(&steps[0])
			}
		})
		b.Run(k.name+"/Start", func(b *testing.B) {
			for i := uint(0); b.Loop(); i++ {
				network.Start(&steps[i%64])
			}
		})
	}
}
