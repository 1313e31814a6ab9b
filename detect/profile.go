package detect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"canids/can"
)

// Profile is what is normal for one vehicle.
type Profile struct {
	Buses []*Bus `json:"buses"`
	// Path is the file that it was read from, if any. Damage within a section shows only when that is opened.
	Path string `json:"-"`
}

// Bus is what is normal for one of a vehicle's buses.
type Bus struct {
	// Duration is the time for which the bus was awake while it was learned.
	Duration can.Micros `json:"duration_us"`
	// J1939 buses are tracked by PGN and source address, whatever a frame's priority.
	J1939 bool `json:"j1939"`
	// Streams are sorted by Key.
	Streams []Stream `json:"streams"`
	// Sections hold what each detector learned, under its name.
	Sections map[string]json.RawMessage `json:"sections"`
}

// Stream is what every detector may know about the frames of one ID.
type Stream struct {
	Key    can.Key `json:"id"`
	Frames int64   `json:"frames"`
	// Lengths are those of its data frames.
	Lengths []int `json:"lengths"`
	Remote  bool  `json:"remote,omitempty"`
	// Period is 0 for a stream that keeps no schedule.
	Period can.Micros `json:"period_us"`
}

// j1939Priority is the part of a J1939 identifier that does not name the message.
const j1939Priority = 7 << 26

// StreamKey is the key under which frames with this key are tracked.
func (b *Bus) StreamKey(key can.Key) can.Key {
	if b.J1939 && key.Extended() {
		return key &^ j1939Priority
	}
	return key
}

// Find returns the index of the stream that tracks key. It is too slow for every frame.
func (b *Bus) Find(key can.Key) (index int, found bool) {
	return slices.BinarySearchFunc(b.Streams, b.StreamKey(key), func(s Stream, key can.Key) int {
		return cmp.Compare(s.Key, key)
	})
}

// Section decodes a detector's section into value, which it leaves alone if there is none.
func (b *Bus) Section(name string, value any) error {
	raw, found := b.Sections[name]
	if !found {
		return nil
	}
	if err := json.Unmarshal(raw, value); err != nil {
		return fmt.Errorf("the profile's %s section is damaged: %w", name, err)
	}
	return nil
}

// SetSection stores a detector's section. A section that maps can.Key to a struct is written one ID a line.
func (b *Bus) SetSection(name string, value any) error {
	raw, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("storing the %s section: %w", name, err)
	}
	if b.Sections == nil {
		b.Sections = map[string]json.RawMessage{}
	}
	b.Sections[name] = raw
	return nil
}
