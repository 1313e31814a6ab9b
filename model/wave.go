package model

import "unsafe"

// wave is the most steps that go through the layers together.
const wave = 16

// Start is a quicker Run for many steps, of any streams. A step has its result after Finish.
//
// Steps of different streams go through each layer together, so that none waits for its own last result.
func (n *Network) Start(step *Step) {
	if n.started == wave || step.State.started {
		n.Finish()
	}
	n.slide(step)
	n.steps[n.started%wave], n.states[n.started%wave] = step, step.State
	n.started, step.State.started = n.started+1, true
}

// Finish ends the steps that were started.
func (n *Network) Finish() {
	states := n.states[:n.started]
	if len(states) == 0 {
		return
	}
	for layer := range depth - 1 {
		n.applyToAll(layer, states)
		n.activateAll(layer, states)
	}
	n.applyToAll(depth-1, states)
	for i, state := range states {
		n.conclude(n.steps[i], &n.sums[i])
		state.started = false
	}
	n.started = 0
}

func (n *Network) applyToAll(layer int, states []*State) {
	m, done := &n.layers[layer], 0
	if first := states[0]; n.wide != nil {
		for inputs := offsetIn(first, &first.inputs(layer)[0]); done+4 <= len(states); done += 4 {
			n.wide.applyToFour(m, (*[4][Gates * Width]int16)(n.sums[done:]), (*[4]*State)(states[done:]), inputs)
		}
	}
	for ; done < len(states); done++ {
		n.apply(m, &n.sums[done], states[done].inputs(layer))
	}
}

func (n *Network) activateAll(layer int, states []*State) {
	switch first := states[0]; {
	case n.wide != nil && layer == 0:
		n.wide.activateAll(states, offsetIn(first, first.output(layer)), &n.sums)
	case n.wide != nil:
		n.wide.advanceAll(states, offsetIn(first, first.output(layer)), offsetIn(first, &first.cells[layer-1]), &n.sums)
	case layer == 0:
		for i, state := range states {
			n.activate(state.output(layer), &n.sums[i])
		}
	default:
		for i, state := range states {
			n.advance(state.output(layer), &state.cells[layer-1], &n.sums[i])
		}
	}
}

func offsetIn[T any](state *State, field *T) uintptr {
	return uintptr(unsafe.Pointer(field)) - uintptr(unsafe.Pointer(state))
}
