// Package model runs the int8 LSTM-CNN that turns a stream's evidence into the odds of an attack.
//
// For each frame, a causal convolution over the stream's last Taps frames feeds two LSTM layers and
// a linear output. All of it is integer arithmetic, the same to the bit on every architecture.
package model

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// The shape of the network.
const (
	Taps      = 3
	Width     = 32 // of the convolution and of each LSTM layer
	Gates     = 4  // input, forget, candidate and output, in that order
	MaxInputs = 96
	depth     = 4 // in layers
)

// Units of the integers.
const (
	// ActivationUnit stands for 1 in evidence and in a layer's output.
	ActivationUnit = 64
	// ScaleUnit stands for 1 in Layer.Scales, which MaxScale bounds.
	ScaleUnit = 1 << 14
	MaxScale  = 1 << 10
	// One stands for 1 in biases and log-odds.
	One = 1 << 10
)

// Model is a trained network, as a file holds it.
type Model struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Inputs name the evidence that it reads, and Classes the kinds of attack that it tells apart.
	Inputs  []string `json:"inputs"`
	Classes []string `json:"classes"`
	// Layers are the convolution (oldest tap first), the two LSTMs (the layer below, then their own
	// last output) and the output (the attack's log-odds, then one for each class).
	Layers [depth]Layer `json:"layers"`
}

// Layer is a matrix with a row for each output.
type Layer struct {
	// Weights are int8, and a row's real weights are these times its scale.
	Weights []byte  `json:"weights"`
	Scales  []int32 `json:"scales"`
	Biases  []int32 `json:"biases"`
}

const (
	format      = "canids-model"
	version     = 1
	maxFileSize = 1 << 20
)

// New returns a model with the given inputs and classes, whose layers the caller fills.
func New(inputs, classes []string) *Model {
	return &Model{Format: format, Version: version, Inputs: inputs, Classes: classes}
}

// Shape is the size of a layer's matrix.
func (m *Model) Shape(layer int) (rows, columns int) {
	switch layer {
	case 0:
		return Width, Taps * len(m.Inputs)
	case len(m.Layers) - 1:
		return 1 + len(m.Classes), Width
	}
	return Gates * Width, 2 * Width
}

//go:embed embedded.json
var embedded []byte

// Embedded is the model that ships with canids. Callers do not change it.
var Embedded = sync.OnceValue(func() *Model {
	m, err := Read(bytes.NewReader(embedded))
	if err != nil {
		panic(err)
	}
	return m
})

// Read decodes and checks a model file.
func Read(r io.Reader) (*Model, error) {
	m := new(Model)
	err := json.NewDecoder(io.LimitReader(r, maxFileSize)).Decode(m)
	switch {
	case m.Format == format && m.Version > version:
		return nil, fmt.Errorf("the model has format version %d, and this canids reads up to %d: upgrade canids", m.Version, version)
	case err == nil && (m.Format != format || m.Version < 1):
		return nil, errors.New("not a model: make one with 'canids train'")
	case err == nil:
		err = m.check()
	}
	if err != nil {
		return nil, fmt.Errorf("not a model, or a damaged one: %w", err)
	}
	return m, nil
}

func (m *Model) check() error {
	if len(m.Inputs) == 0 || len(m.Inputs) > MaxInputs || len(m.Classes) == 0 || len(m.Classes) >= Width || slices.Contains(m.Classes, "") {
		return fmt.Errorf("it needs 1 to %d inputs and 1 to %d named classes", MaxInputs, Width-1)
	}
	for i, layer := range m.Layers {
		rows, columns := m.Shape(i)
		if len(layer.Weights) != rows*columns || len(layer.Scales) != rows || len(layer.Biases) != rows {
			return fmt.Errorf("layer %d is not %d by %d", i+1, rows, columns)
		}
		if slices.Min(layer.Scales) < 1 || slices.Max(layer.Scales) > MaxScale || slices.Contains(layer.Weights, 0x80) ||
			slices.Min(layer.Biases) < -256*One || slices.Max(layer.Biases) > 256*One {
			return fmt.Errorf("layer %d has a value out of range", i+1)
		}
	}
	return nil
}

// Encode gives the model's file.
func (m *Model) Encode() ([]byte, error) {
	text, err := json.Marshal(m)
	return append(text, '\n'), err
}
