package jury

import (
	"math"
	"math/rand/v2"
	"slices"

	"canids/model/float"
)

// network is a jury in floating point, while it is trained. Its hidden neurons accuse and excuse by
// turns, and each weight is kept to the sign that makes the whole follow the facts' trends.
type network []*floatLayer

// floatLayer has a row of weights for each neuron, with the bias last.
type floatLayer struct {
	values, gradient []float32
	adam             float.Adam
	signs            []Trend
	out, blame       []float32
}

func (l *floatLayer) row(of []float32, neuron int) []float32 {
	width := len(of) / len(l.out)
	return of[neuron*width : (neuron+1)*width]
}

func newNetwork(facts []Fact, widths []int, random *rand.Rand) (net network) {
	var before []Trend
	for _, f := range facts {
		before = append(before, f.Trend)
	}
	for _, width := range append(slices.Clip(widths), 1) {
		l := &floatLayer{gradient: make([]float32, width*(len(before)+1)), out: make([]float32, width), blame: make([]float32, width)}
		trends := make([]Trend, width)
		for n := range trends {
			trends[n] = Rising - 2*Trend(n%2)
			for _, trend := range before {
				weight := random.NormFloat64() * 0.7 / math.Sqrt(float64(len(before)))
				if sign := trend * trends[n]; sign != Free {
					weight = math.Abs(weight) * float64(sign)
				}
				l.values, l.signs = append(l.values, float32(weight)), append(l.signs, trend*trends[n])
			}
			l.values, l.signs = append(l.values, 0), append(l.signs, Free)
		}
		net, before = append(net, l), trends
	}
	return net
}

func (net network) forward(in []float32) (sum float32) {
	for _, l := range net {
		for n := range l.out {
			weights := l.row(l.values, n)
			sum = weights[len(in)]
			for i, value := range in {
				sum += value * weights[i]
			}
			l.out[n] = max(sum, 0)
		}
		in = l.out
	}
	return sum
}

// backward adds to the gradient, given that of the loss at the output of the last forward pass.
func (net network) backward(facts []float32, miss float32) {
	net[len(net)-1].blame[0] = miss
	for depth, l := range slices.Backward(net) {
		in := facts
		if depth > 0 {
			in = net[depth-1].out
			clear(net[depth-1].blame)
		}
		for n, blame := range l.blame {
			if l.out[n] == 0 && depth < len(net)-1 {
				continue
			}
			gradient := l.row(l.gradient, n)
			addScaled(gradient[:len(in)], in, blame)
			if gradient[len(in)] += blame; depth > 0 {
				addScaled(net[depth-1].blame, l.row(l.values, n), blame)
			}
		}
	}
}

func (net network) descend(rate float64) {
	for _, l := range net {
		l.adam.Step(l.values, l.gradient, rate)
		clear(l.gradient)
		for i, sign := range l.signs {
			if l.values[i]*float32(sign) < 0 {
				l.values[i] = 0
			}
		}
	}
}

func addScaled(sums, values []float32, factor float32) {
	for i, value := range values[:len(sums)] {
		sums[i] += factor * value
	}
}
