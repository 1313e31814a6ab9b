package detect

import "canids/can"

// Wait is how long a frame is held before it is judged, so that what follows it can be seen.
const Wait = 20 * can.Millisecond

// Lull is the shortest silence of a whole bus that breaks the continuity of its streams, and Sleep
// the shortest after which it counts as waking. On a slow bus, both are at least three periods.
const (
	Lull  = 100 * can.Millisecond
	Sleep = can.Second
)

// Sighting is a frame in its context. It and the frames that it points to are valid during one call.
type Sighting struct {
	Frame *can.Frame
	// Previous is the stream's frame before this one, and Accepted its last Genuine one. Either is
	// nil if there was none since Resumed.
	Previous, Accepted *can.Frame
	// Rivals are the first few frames of the same stream that followed within Wait.
	Rivals  []*can.Frame
	Critics []Critic
	Standing
}

// Standing is the part of a Sighting that holds no frames.
type Standing struct {
	// Stream indexes Bus.Streams when Known, and otherwise lies in the pool after them.
	Stream int
	// Woke is when the bus started or last woke from silence. Resumed is the later of that and the
	// last time that the listener lost frames: nothing can be concluded from gaps that span it.
	Woke, Resumed can.Micros

	Known bool
	// First is set on a stream's first frame. A pooled index has then changed hands: clear its state.
	First bool
	// Turmoil is set while the decisive detectors suspect many of this bus's frames.
	Turmoil bool
	// Workshop is set while the user has said that a mechanic's tool is at work.
	Workshop bool

	// Genuine is the timing detector's ruling that this frame continues the real sender's sequence.
	// That detector runs first. A masquerade's frames are Genuine too.
	Genuine bool
	// Vouched is its ruling that the stream has no frame too many, so that none can have been inserted.
	// The model then does not flag the frame, whatever else happens on the bus.
	Vouched bool
	// Grounds is set by a detector that has seen what no honest sender does, in any state of the vehicle.
	// Only flagged frames with grounds lead to an alert; without, they are a novelty.
	Grounds bool
	// Excused is set by a detector that recognises a harmless novelty, such as a diagnostic read.
	// The model then does not flag the frame.
	Excused bool
	// Convicted is set by a detector that is certain that this frame is an attack of that kind.
	// It flags the frame; the detector also reports a finding.
	Convicted Kind
}

// MisfitAfter is Misfit, had before been the last genuine frame.
func (s *Sighting) MisfitAfter(before, frame *can.Frame) int32 {
	accepted := s.Accepted
	s.Accepted = before
	misfit := s.Misfit(frame)
	s.Accepted = accepted
	return misfit
}

// Misfit is how surprising frame would be after Accepted, by all critics, in eighths of a bit.
func (s *Sighting) Misfit(frame *can.Frame) int32 {
	var total int32
	for _, critic := range s.Critics {
		total += critic.Misfit(s, frame)
	}
	return total
}
