// Package detect holds the types that detectors share: the profile that they learn, the traffic that
// they learn it from, the sighting of a frame that they judge, and the findings that they report.
package detect

import "canids/can"

// Detector describes one way of noticing attacks.
type Detector struct {
	// Name is also the name of the detector's profile section, and the prefix of its inputs.
	Name string
	// Inputs name the evidence that it gives the model. A released input keeps its meaning.
	Inputs []string
	// OptIn detectors run only when asked for, or when the model takes one of their inputs.
	OptIn bool
	// Decisive detectors flag a frame by their own Suspicion: from Suspicious when no model runs, and
	// from Damning whatever the model says.
	Decisive bool
	// Aloof detectors run beside the model, after the others, which evens out the work of two cores. Of a
	// sighting they read only Frame, Accepted and Standing, and set only Convicted. One that is a Critic
	// is asked on the other core, so its Misfit reads nothing that changes.
	Aloof bool
	// Learn returns the detector's section, or nil for none. When a profile is being extended, bus
	// still holds the earlier section, which Learn builds on. It may be nil.
	Learn func(traffic *Traffic, bus *Bus) (section any, err error)
	// Open starts watching one bus. The section may be missing, as in a profile that is older than
	// the detector, and it is untrusted input. The Watcher is nil if it would have nothing to do on this bus.
	Open func(setup Setup) (Watcher, error)
}

// Setup is what a Watcher is given to work with.
type Setup struct {
	Bus         *Bus
	Sensitivity Sensitivity
	// Report raises a finding, whose Detector, Channel and KnownAt the engine fills in, and its Time
	// and Line if Time is zero. Reasons allocate, so report a continuing state about once a second.
	Report func(Finding)
}

// UnknownStreams is the size of the pool that IDs absent from the profile share.
const UnknownStreams = 256

// Streams is the length of a table indexed by Sighting.Stream.
func (s Setup) Streams() int { return len(s.Bus.Streams) + UnknownStreams }

// Watcher judges the data and remote frames of one bus, in order. It uses integers only, so that
// verdicts are the same on every architecture, and does not allocate except to report.
type Watcher interface {
	// Observe writes one value from 0 to MaxEvidence for each of the detector's Inputs; they start at 0.
	// The rest of evidence belongs to other detectors.
	Observe(sighting *Sighting, evidence []uint8) Suspicion
}

// MaxEvidence is the largest value of an input.
const MaxEvidence = 127

// Suspicion is a detector's own opinion of a frame. From Suspicious upward, it alone would flag it.
type Suspicion uint8

// Landmarks of Suspicion.
const (
	Suspicious Suspicion = 128
	Damning    Suspicion = 224 // It flags the frame whatever the model says.
	Certain    Suspicion = 255 // It also alerts on probation.
)

// Poller is a Watcher that looks for what does not arrive.
type Poller interface {
	// Poll is called just before Observe, for the first frame of each PollInterval.
	Poll(sighting *Sighting)
}

// PollInterval is how often a Poller is called while frames flow.
const PollInterval = 50 * can.Millisecond

// ErrorWatcher is a Watcher that also wants error frames.
type ErrorWatcher interface {
	ObserveError(frame *can.Frame)
}

// Critic is a Watcher that helps to choose the genuine frame among rivals.
type Critic interface {
	// Misfit is how surprising frame would be as the successor of the sighting's Accepted frame, in
	// eighths of a bit beyond what is ordinary: an ordinary frame gets 0 or less. Accepted may be nil.
	// It is only called for known streams, and changes no state.
	Misfit(sighting *Sighting, frame *can.Frame) int32
}

// Explainer is a Watcher that can say why the frame that it has just observed looks forged.
type Explainer interface {
	// Explain may say one clause, such as "0x366 arrived every 7.5 ms, normally 10.0".
	// It may be asked about any frame, so it changes no state and does not allocate.
	Explain(sighting *Sighting, why *Explanation)
}
