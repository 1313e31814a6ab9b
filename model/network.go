package model

import (
	"bytes"
	"fmt"
	"math"
	"slices"
)

// Network is a Model laid out for the kernels and for one order of evidence. It is not safe for concurrent use.
type Network struct {
	sums [depth][Gates * Width]int16
	kernel
	tap     int // the room for one frame's evidence, in whole groups
	classes []string
	layers  [depth]matrix
	flight  [depth - 1]*Step // the step that each layer has just done, or nil
}

// State is what a network remembers of one stream. Its size is a whole number of cache lines.
type State struct {
	cells [2][Width]int16
	// outputs are those of the upper LSTM, the lower one and the convolution, plus ActivationUnit so that they are unsigned.
	outputs [3 * Width]uint8
	window  [Taps * MaxInputs]uint8
}

// Step is one frame's way through a network.
type Step struct {
	State    *State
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

// Run takes one step to its end.
func (n *Network) Run(step *Step) {
	n.slide(step)
	n.convolve(step)
	n.activate(step.State.output(0), &n.sums[0])
	for layer := 1; layer < depth-1; layer++ {
		n.recur(layer, step)
		n.remember(layer, step.State)
	}
	n.weigh(step)
	n.conclude(step)
}

// Start is a quicker Run for many steps, of any streams. A step has its result after Finish.
//
// Each layer works on the step that the layer below had in the last call, so none waits for another.
// The upper layers go first, and so have read a stream's outputs before its next step overwrites them.
func (n *Network) Start(step *Step) {
	first, second, last := n.flight[0], n.flight[1], n.flight[2]
	n.flight[0], n.flight[1], n.flight[2] = step, first, second
	if step != nil {
		n.slide(step)
	}
	if last != nil {
		n.weigh(last)
	}
	if second != nil {
		n.recur(2, second)
	}
	if first != nil {
		n.recur(1, first)
	}
	if second != nil {
		n.remember(2, second.State)
	}
	if step != nil {
		n.convolve(step)
	}
	if first != nil {
		n.remember(1, first.State)
	}
	if step != nil {
		n.activate(step.State.output(0), &n.sums[0])
	}
	if last != nil {
		n.conclude(last)
	}
}

// Finish ends the steps that were started.
func (n *Network) Finish() {
	for range n.flight {
		n.Start(nil)
	}
}

// Class is the kind of attack that a step's frame would be, were it one.
func (n *Network) Class(step *Step) string { return n.classes[step.class] }

func (s *State) output(layer int) *[Width]uint8 { return (*[Width]uint8)(s.outputs[(2-layer)*Width:]) }

func (n *Network) slide(step *Step) {
	window := step.State.window[:Taps*n.tap]
	if step.First {
		clear(window)
	}
	copy(window, window[n.tap:])
	copy(window[(Taps-1)*n.tap:], step.Evidence)
}

func (n *Network) convolve(step *Step) {
	n.apply(&n.layers[0], &n.sums[0], step.State.window[:])
}

// atRest is the output of an LSTM that has seen nothing.
var atRest = [Width]uint8(bytes.Repeat([]byte{ActivationUnit}, Width))

func (n *Network) recur(layer int, step *Step) {
	state := step.State
	if step.First {
		*state.output(layer), state.cells[layer-1] = atRest, [Width]int16{}
	}
	n.apply(&n.layers[layer], &n.sums[layer], state.outputs[(2-layer)*Width:])
}

func (n *Network) remember(layer int, state *State) {
	n.advance(state.output(layer), &state.cells[layer-1], &n.sums[layer])
}

func (n *Network) weigh(step *Step) {
	n.apply(&n.layers[depth-1], &n.sums[depth-1], step.State.outputs[:])
}

func (n *Network) conclude(step *Step) {
	sums, best := &n.sums[depth-1], int32(math.MinInt32)
	if step.Odds = int32(sums[0]); step.OddsOnly {
		return
	}
	// With its place below each vote, finding the first of the highest takes no branch to mispredict.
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
