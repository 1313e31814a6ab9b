// Package jury weighs a list of facts with a small network, in integers. It is monotone where common
// sense is sure: no fact that accuses can lower the odds, and none that excuses can raise them.
package jury

import (
	"encoding/json"
	"errors"
	"slices"
)

// Trend is which way the odds may go as a fact grows.
type Trend int8

// The trends.
const (
	Falling Trend = iota - 1
	Free
	Rising
)

// Fact is one input.
type Fact struct {
	Name  string `json:"name"`
	Trend Trend  `json:"trend"`
}

// Jury is a trained network. It is safe for concurrent use.
type Jury struct {
	Inputs []input `json:"inputs"`
	Layers []layer `json:"layers"`
}

// input limits a fact to what training saw, and scales it.
type input struct {
	Fact
	Low  int8  `json:"low"`
	High int8  `json:"high"`
	Gain int32 `json:"gain"`
}

type layer []neuron

// neuron's output is its weighted sum times Scale, in 65,536ths, plus Bias.
type neuron struct {
	Weights []int8 `json:"weights"`
	Scale   int64  `json:"scale"`
	Bias    int64  `json:"bias"`
}

const (
	// one is 1 in the values that pass between layers.
	one = 1 << 12
	// widest is the most inputs or neurons that a layer has.
	widest = 128
)

// Read refuses a jury that was trained on other facts.
func Read(file []byte, facts []Fact) (*Jury, error) {
	j := new(Jury)
	if err := json.Unmarshal(file, j); err != nil {
		return nil, err
	}
	if !slices.EqualFunc(j.Inputs, facts, func(in input, f Fact) bool { return in.Fact == f }) {
		return nil, errors.New("the jury was trained on other facts: run `make jury`")
	}
	return j, nil
}

// Weigh returns the logarithm of the odds of guilt, in eighths of a nat.
func (j *Jury) Weigh(facts []int8) int32 {
	var buffers [2][widest]int64
	in, out := &buffers[0], &buffers[1]
	for i := range j.Inputs {
		f := &j.Inputs[i]
		in[i] = int64(min(max(facts[i], f.Low), f.High)) * int64(f.Gain)
	}
	var sum int64
	for _, l := range j.Layers {
		for n := range l {
			sum = 0
			for i, weight := range l[n].Weights[:min(len(l[n].Weights), widest)] {
				sum += int64(weight) * in[i]
			}
			sum = sum*l[n].Scale>>16 + l[n].Bias
			out[n] = max(sum, 0)
		}
		in, out = out, in
	}
	return int32(sum * 8 / one)
}
