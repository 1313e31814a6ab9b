package jury

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
)

// Case is one example to learn from.
type Case struct {
	Facts  []int8
	Guilty bool
	Weight float32
}

// Recipe says how to train.
type Recipe struct {
	Seed           uint64
	Widths         []int // of the hidden layers
	Epochs, Jurors int
	// Blur is the noise added to each fact, in standard deviations. It keeps the jury from
	// leaning on fine points of simulated vehicles that real ones lack.
	Blur float32
}

// Fit trains several networks, and then one to give their mean odds: each alone has a few wild
// verdicts of its own. The same cases and recipe give the same jury on one architecture.
func Fit(facts []Fact, cases []Case, recipe Recipe) *Jury {
	course := course{Recipe: recipe, cases: cases, scales: measure(facts, cases)}
	var total float32
	for _, c := range cases {
		total += c.Weight
	}
	jurors := make([]network, recipe.Jurors)
	var running sync.WaitGroup
	for i := range jurors {
		running.Go(func() {
			random := rand.New(rand.NewPCG(recipe.Seed, uint64(i)))
			jurors[i] = course.teach(newNetwork(facts, recipe.Widths, random), random, func(c *Case, _ []float32, odds float32) float32 {
				miss := float32(1 / (1 + math.Exp(-float64(odds))))
				if c.Guilty {
					miss--
				}
				return miss * c.Weight * float32(len(cases)) / total
			})
		})
	}
	running.Wait()
	if len(jurors) == 1 {
		return quantise(facts, course.scales, jurors[0])
	}
	random := rand.New(rand.NewPCG(recipe.Seed, uint64(len(jurors))))
	foreman := course.teach(newNetwork(facts, recipe.Widths, random), random, func(_ *Case, in []float32, odds float32) float32 {
		// How far beyond all doubt a case lies does not matter.
		const certain = 10
		var mean float32
		for _, juror := range jurors {
			mean += juror.forward(in) / float32(len(jurors))
		}
		if min(mean, odds) > certain || max(mean, odds) < -certain {
			return 0
		}
		return odds - min(max(mean, -certain), certain)
	})
	return quantise(facts, course.scales, foreman)
}

type course struct {
	Recipe
	cases  []Case
	scales []scale
}

// teach descends a loss, given its slope at the odds that the network gives a case's blurred facts.
func (c *course) teach(net network, random *rand.Rand, slope func(c *Case, in []float32, odds float32) float32) network {
	const batch, peakRate, warmUp = 256, 3e-3, 100
	// Adam shortens a long gradient, which would mute the rare cases that are badly wrong. These are never long.
	const share = 1.0 / batch / 64
	in, steps, step := make([]float32, len(c.scales)), c.Epochs*(len(c.cases)/batch), 0
	for range c.Epochs {
		for n, index := range random.Perm(len(c.cases)) {
			this := &c.cases[index]
			for i, s := range c.scales {
				in[i] = s.standardise(this.Facts[i]) + c.Blur*float32(random.NormFloat64())
			}
			if net.backward(in, share*slope(this, in, net.forward(in))); n%batch == batch-1 {
				step++
				net.descend(peakRate * min(float64(step)/warmUp, 1) * (1 - float64(step)/float64(steps)))
			}
		}
	}
	return net
}

// scale is how one fact is spread.
type scale struct {
	low, high    int8
	mean, spread float32
}

func (s scale) standardise(value int8) float32 {
	return (float32(min(max(value, s.low), s.high)) - s.mean) / s.spread
}

// measure looks at as many innocent cases as guilty ones.
func measure(facts []Fact, cases []Case) []scale {
	guilty := slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return !c.Guilty })
	sample, every := guilty, max(len(cases)/max(len(guilty), 1)-1, 1)
	for i := 0; i < len(cases); i += every {
		if !cases[i].Guilty {
			sample = append(sample, cases[i])
		}
	}
	scales, values := make([]scale, len(facts)), make([]int8, len(sample))
	for f := range scales {
		var sum, squares float64
		for i, c := range sample {
			values[i] = c.Facts[f]
			sum, squares = sum+float64(values[i]), squares+float64(values[i])*float64(values[i])
		}
		slices.Sort(values)
		mean, tail := sum/float64(len(values)), len(values)/500
		// The floor keeps a rare flag from counting as an enormous one.
		spread := math.Sqrt(max(squares/float64(len(values))-mean*mean, 0)) + 0.25
		scales[f] = scale{values[tail], values[len(values)-1-tail], float32(mean), float32(spread)}
	}
	return scales
}

func quantise(facts []Fact, scales []scale, net network) *Jury {
	j := new(Jury)
	for i, s := range scales {
		j.Inputs = append(j.Inputs, input{facts[i], s.low, s.high, int32(math.Round(one / float64(s.spread)))})
	}
	for depth, floats := range net {
		var l layer
		for n := range floats.out {
			weights := floats.row(floats.values, n)
			weights, bias := weights[:len(weights)-1], float64(weights[len(weights)-1])
			grain := max(float64(max(slices.Max(weights), -slices.Min(weights)))/math.MaxInt8, 1.0/(1<<16))
			rounded := neuron{Scale: int64(math.Ceil(grain * (1 << 16)))}
			grain = float64(rounded.Scale) / (1 << 16)
			for i, weight := range weights {
				rounded.Weights = append(rounded.Weights, int8(math.Round(float64(weight)/grain)))
				if depth == 0 {
					bias -= float64(rounded.Weights[i]) * grain * float64(scales[i].mean/scales[i].spread)
				}
			}
			rounded.Bias = int64(math.Round(bias * one))
			l = append(l, rounded)
		}
		j.Layers = append(j.Layers, l)
	}
	return j
}
