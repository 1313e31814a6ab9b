package float

import "math"

// Adam is the optimiser of Kingma and Ba, with decoupled weight decay and a limit on the gradient's length.
type Adam struct {
	mean, variance []float32
	steps          float64
}

// Step moves parameters against a gradient.
func (a *Adam) Step(parameters, gradient []float32, rate float64) {
	const meanMemory, varianceMemory, decay, maxLength = 0.9, 0.995, 0.02, 1
	if a.mean == nil {
		a.mean, a.variance = make([]float32, len(gradient)), make([]float32, len(gradient))
	}
	var squares float32
	for _, slope := range gradient {
		squares += slope * slope
	}
	shorten := float32(min(1, maxLength/math.Sqrt(float64(squares))))
	a.steps++
	size := float32(rate * math.Sqrt(1-math.Pow(varianceMemory, a.steps)) / (1 - math.Pow(meanMemory, a.steps)))
	keep := float32(1 - rate*decay)
	for i, slope := range gradient {
		// The tiny terms keep idle weights clear of subnormal numbers, which are slow.
		slope = slope*shorten + 1e-20
		a.mean[i] += (slope - a.mean[i]) * (1 - meanMemory)
		a.variance[i] += (slope*slope + 1e-16 - a.variance[i]) * (1 - varianceMemory)
		moved := parameters[i]*keep - size*a.mean[i]/float32(math.Sqrt(float64(a.variance[i])))
		parameters[i] = min(max(moved, -maxWeight), maxWeight)
	}
}
