package model

import (
	"bytes"
	"fmt"
	"math"
	"slices"
)

// Network is a Model laid out for the kernels and for one order of evidence. It is not safe for concurrent use.
type Network struct {
	sums [wave][Gates * Width]int16
	kernel
	tap     int // the room for one frame's evidence, in whole groups
	classes []string
	layers  [depth]matrix
	// So many steps have been started, each with a state of its own.
	started uint
	steps   [wave]*Step
	states  [wave]*State
}

// line is the size of a cache line.
const line = 64

// State is what a network remembers of one stream. Its size is a whole number of cache lines.
type State struct {
	cells [2][Width]int16
	// outputs are those of the upper LSTM, the lower one and the convolution, plus ActivationUnit so that they are unsigned.
	outputs [3 * Width]uint8
	started bool // a step of its is under way
	_       [31]byte
	window  [Taps * MaxInputs]uint8
	_       [32]byte
}

// Step is one frame's way through a network.
type Step struct {
	State *State
	// Evidence is quicker to take if it has a capacity of 64 or more.
	Evidence []uint8
	// First is set on a stream's first frame, and makes the state forget all before it.
	First bool
	// OddsOnly spares the work that Class needs.
	OddsOnly bool
	class    uint8
	// Odds is the result: the log-odds of an attack.
	Odds int32
}

// Bind prepares the model for evidence in the order of available, which may hold more than it reads.
func (m *Model) Bind(available []string) (*Network, error) {
	if len(available) > MaxInputs {
		return nil, fmt.Errorf("the detectors give %d inputs, and a model takes at most %d", len(available), MaxInputs)
	}
	places := make([]int, len(m.Inputs))
	for i, input := range m.Inputs {
		if places[i] = slices.Index(available, input); places[i] < 0 {
			return nil, fmt.Errorf("the model reads %q, which no detector of this canids gives: upgrade canids", input)
		}
	}
	// Each layer has its newest inputs last, so that it can start before they are ready.
	n := &Network{kernel: kernels[0], tap: (len(available) + group - 1) / group * group, classes: m.Classes}
	n.layers[0] = pack(m.Layers[0], Taps*n.tap, 0, func(column int) int {
		return column/len(places)*n.tap + places[column%len(places)]
	})
	for i := 1; i < len(m.Layers); i++ {
		_, columns := m.Shape(i)
		n.layers[i] = pack(m.Layers[i], columns, ActivationUnit, func(column int) int { return (column + Width) % columns })
	}
	return n, nil
}

// Run takes one step to its end. Any that were started must have been finished.
func (n *Network) Run(step *Step) {
	state, sums := step.State, &n.sums[0]
	n.slide(step)
	n.apply(&n.layers[0], sums, state.inputs(0))
	n.activate(state.output(0), sums)
	for layer := 1; layer < depth-1; layer++ {
		n.apply(&n.layers[layer], sums, state.inputs(layer))
		n.advance(state.output(layer), &state.cells[layer-1], sums)
	}
	n.apply(&n.layers[depth-1], sums, state.inputs(depth-1))
	n.conclude(step, sums)
}

// Class is the kind of attack that a step's frame would be, were it one.
func (n *Network) Class(step *Step) string { return n.classes[step.class] }

func (s *State) inputs(layer int) []uint8 {
	switch layer {
	case 0:
		return s.window[:]
	case 1:
		return s.outputs[Width:]
	}
	return s.outputs[:]
}

func (s *State) output(layer int) *[Width]uint8 { return (*[Width]uint8)(s.outputs[(2-layer)*Width:]) }

// atRest is the state of a stream that has seen nothing.
var atRest = State{outputs: [3 * Width]uint8(bytes.Repeat([]byte{ActivationUnit}, 3*Width))}

func (n *Network) slide(step *Step) {
	if step.First {
		*step.State = atRest
	}
	window := &step.State.window
	if tap := uint(n.tap); tap <= line && cap(step.Evidence) >= line {
		// Blocks of a fixed size move without a call. What they carry past a frame's evidence has no weight.
		older := *(*[2 * line]uint8)(window[tap:])
		*(*[2 * line]uint8)(window[:]) = older
		newest := *(*[line]uint8)(step.Evidence[:line])
		*(*[line]uint8)(window[2*tap:]) = newest
		return
	}
	copy(window[:Taps*n.tap], window[n.tap:Taps*n.tap])
	copy(window[(Taps-1)*n.tap:Taps*n.tap], step.Evidence)
}

func (n *Network) conclude(step *Step, sums *[Gates * Width]int16) {
	if step.Odds = int32(sums[0]); step.OddsOnly {
		return
	}
	// With its place below each vote, finding the first of the highest takes no branch to mispredict.
	best := int32(math.MinInt32)
	for class, vote := range sums[1 : 1+len(n.classes)] {
		best = max(best, int32(vote)<<8|int32(^uint8(class)))
	}
	step.class = ^uint8(best)
}

var tails = [...]uint32{32767, 17625, 7812, 3108, 1179, 600, 400, 300, 220, 160, 120, 90, 60, 40, 25, 12, 0, 0}

// Probability turns log-odds into 65,535ths. Beyond ±4 it levels off more slowly than the logistic
// function, so that scores still rank frames.
func Probability(odds int32) uint16 {
	size := uint32(min(max(odds, -odds), int32(len(tails)-2)*One))
	whole, part := size/One, size%One
	tail := tails[whole] - (tails[whole]-tails[whole+1])*part/One
	if odds > 0 {
		return uint16(1<<16 - 1 - tail)
	}
	return uint16(tail)
}
