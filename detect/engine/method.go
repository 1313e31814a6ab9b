package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"canids/can"
	"canids/detect"
	"canids/model"
)

// The methods that are not the name of one detector.
const (
	MethodFull  = "full"  // the detectors and the model
	MethodRules = "rules" // the same detectors without the model
)

// Methods lists what Options.Method may be.
func Methods() []string {
	methods := []string{MethodFull, MethodRules}
	for _, detector := range Detectors {
		methods = append(methods, detector.Name)
	}
	return methods
}

// Options choose how an Engine judges. The zero value is the default.
type Options struct {
	// Method is one of Methods. A detector's name lets that detector alone decide.
	Method string
	// Model replaces the embedded one.
	Model       *model.Model
	Sensitivity detect.Sensitivity
	// Enable adds opt-in detectors, and Disable takes away a detector's say.
	Enable, Disable []string
	// Pinned maps channels to the profile's buses, when they are known. Otherwise their traffic decides.
	Pinned map[uint8]int
	// Suppressor, if set, has the last word on what is flagged and found.
	Suppressor Suppressor
	// WorkshopUntil, if set, points to the time at which workshop mode ends. It may be moved between events.
	WorkshopUntil *can.Micros
	// Tap receives what the model would, just before the frame's verdict. Training uses it.
	Tap func(Step)
}

// Suppressor knows what a user does not want to hear of.
type Suppressor interface {
	WaivesFrame(frame *can.Frame, kind detect.Kind) bool
	WaivesFinding(finding *detect.Finding) bool
}

// Step is one frame's evidence, laid out as Options.Inputs. Evidence is valid during the call.
type Step struct {
	Channel uint8
	Stream  int
	First   bool
	Vouched bool
	// Suspicion is that of the decisive detectors.
	Suspicion detect.Suspicion
	Evidence  []uint8
}

// part is a detector's place in the chosen method.
type part struct {
	detect.Detector
	heard bool // its findings and its suspicion count; otherwise it only gives evidence
}

// method is Options, resolved.
type method struct {
	parts   []part
	inputs  []string
	network *model.Network // nil when no model runs
}

// Check refuses names that are not those of a method or a detector.
func (o Options) Check() error {
	if o.Method != "" && !slices.Contains(Methods(), o.Method) {
		return fmt.Errorf("there is no method %q: choose from %s", o.Method, strings.Join(Methods(), ", "))
	}
	for _, wanted := range slices.Concat(o.Enable, o.Disable) {
		if names := Methods()[2:]; !slices.Contains(names, wanted) {
			return fmt.Errorf("there is no detector %q: choose from %s", wanted, strings.Join(names, ", "))
		}
	}
	return nil
}

// Inputs names the evidence of each Step.
func (o Options) Inputs() ([]string, error) {
	chosen, err := newMethod(o)
	if err != nil {
		return nil, err
	}
	return chosen.inputs, nil
}

func newMethod(options Options) (*method, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	name := cmp.Or(options.Method, MethodFull)
	if name != MethodFull {
		return chooseParts(name, options, nil), nil
	}
	weights := options.Model
	if weights == nil {
		weights = model.Embedded()
	}
	chosen := chooseParts(name, options, weights.Inputs)
	var err error
	chosen.network, err = weights.Bind(chosen.inputs)
	return chosen, err
}

func chooseParts(name string, options Options, modelInputs []string) *method {
	chosen := new(method)
	alone := name != MethodFull && name != MethodRules
	for _, detector := range Detectors {
		inputs := make([]string, len(detector.Inputs))
		for i, input := range detector.Inputs {
			inputs[i] = detector.Name + "." + input
		}
		needed := slices.ContainsFunc(inputs, func(input string) bool { return slices.Contains(modelInputs, input) })
		on := !detector.OptIn || detector.Name == name || slices.Contains(options.Enable, detector.Name)
		if !on && !needed {
			continue
		}
		heard := on && !slices.Contains(options.Disable, detector.Name)
		if alone {
			heard = detector.Name == name
			detector.Decisive = detector.Decisive || heard
		}
		detector.Aloof = detector.Aloof && !detector.Decisive
		chosen.parts = append(chosen.parts, part{detector, heard})
		chosen.inputs = append(chosen.inputs, inputs...)
	}
	return chosen
}
