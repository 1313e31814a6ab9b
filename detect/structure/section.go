package structure

import (
	"errors"
	"fmt"
	"slices"

	"canids/can"
	"canids/detect"
	"canids/detect/layout"
	"canids/detect/relation"
)

// Limits on what is kept of one field.
const (
	maxRests    = 6
	maxPartners = 4
	maxStates   = 8
	// maxAmount bounds every learned number, so that none overflows in use.
	maxAmount = 1 << 24
)

type section map[can.Key]*message

// message is what was learned of one periodic stream.
type message struct {
	layout.Envelope
	Frames int32 `json:"frames"`
	// Moving are the bits that are not constant, and Ones the constant bits that are set.
	Moving layout.Mask `json:"moving"`
	Ones   layout.Mask `json:"ones"`
	// Slips counts the times that the counters slipped with no frame lost. Stall and Garble are
	// the longest runs of frames in which they stood still, and in which the checksum was wrong.
	Slips  int32 `json:"slips,omitempty"`
	Stall  int32 `json:"stall,omitempty"`
	Garble int32 `json:"garble,omitempty"`
	// SelfTaught is set if it was learned from the very traffic that is judged.
	SelfTaught bool `json:"self_taught,omitempty"`
	// Jitter is how far from the period nearly every gap was.
	Jitter int32   `json:"jitter_us"`
	Pages  []*page `json:"pages,omitempty"`
}

// page is the fields that one value of the multiplexer brings, or all of them if there is none.
type page struct {
	Number int32 `json:"number,omitempty"`
	// Every is how many of the message's frames there are for each of this page.
	Every int32 `json:"every"`
	// Busy are the bits that change too often to be switches.
	Busy layout.Mask `json:"busy,omitzero"`
	// Lulls are the stillest of all its signals together, and Echo the most that they repeated of
	// their own past, in eighths of a bit.
	Lulls        record        `json:"lulls,omitzero"`
	Echo         int32         `json:"echo,omitempty"`
	Signals      []*signal     `json:"signals,omitempty"`
	Enumerations []enumeration `json:"enumerations,omitempty"`
}

// enumeration is a field that takes a few values.
type enumeration struct {
	Bits   layout.Bits `json:"at"`
	States []int32     `json:"states"`
}

// signal is a field that moves by small steps, as a measurement does.
type signal struct {
	Bits layout.Bits `json:"at"`
	// Wide also has the bits above, which never moved and may be the signal's too.
	Wide    layout.Bits `json:"within"`
	Changes int32       `json:"changes"`
	// Low and High are the ends of its range, measured from Centre, since a signed number's range wraps.
	Centre int32 `json:"centre"`
	Low    int32 `json:"low"`
	High   int32 `json:"high"`
	// Grain, Step and Brisk are the 10th, 90th and 99th percentiles of its steps.
	Grain int32 `json:"grain"`
	Step  int32 `json:"step"`
	Brisk int32 `json:"brisk"`
	// Rests are values at which it stays.
	Rests []int32 `json:"rests,omitempty"`
	// Records are the most that it did, less what the rest of the bus excused.
	Records precedents `json:"records,omitzero"`
	// Noisy is set if it keeps changing direction, as a live sensor does and a filter or a demand need not.
	Noisy bool `json:"noisy,omitempty"`
	// Total is set if it only goes one way, and round, as a clock or a count of wheel pulses does.
	Total bool `json:"total,omitempty"`
	// Family is the same for signals of one page that move together, and so are one witness.
	Family   uint8     `json:"family"`
	Partners []partner `json:"partners,omitempty"`
}

// address names a signal.
type address struct {
	Key  can.Key     `json:"id"`
	Page int32       `json:"page,omitempty"`
	Bits layout.Bits `json:"at"`
}

type partner struct {
	address
	relation.Link
}

func readSection(bus *detect.Bus) (section, error) {
	messages := section{}
	if err := bus.Section(name, &messages); err != nil {
		return nil, err
	}
	for key, m := range messages {
		if err := m.check(); err != nil {
			return nil, fmt.Errorf("the profile is damaged: the structure of %s: %w", key, err)
		}
	}
	return messages, nil
}

func (m *message) check() error {
	if m == nil {
		return errors.New("it is empty")
	}
	if err := m.Check(); err != nil {
		return err
	}
	if !inRange(m.Frames, m.Slips, m.Stall, m.Garble, m.Jitter) || len(m.Pages) > layout.MaxPages ||
		slices.ContainsFunc(m.Pages, func(p *page) bool { return p == nil || !p.isSound(m) }) {
		return errors.New("its fields are impossible")
	}
	return nil
}

func (p *page) isSound(m *message) bool {
	sound := inRange(p.Number, p.Every-1, p.Echo) && p.Number <= m.Selector.Top() && len(p.Signals) <= 3*m.Length
	for _, e := range p.Enumerations {
		sound = sound && e.Bits.Fits(m.Length) && len(e.States) <= maxStates
	}
	for _, s := range p.Signals {
		sound = sound && s != nil && s.Bits.Fits(m.Length) && s.Wide.Fits(m.Length) && inRange(s.Changes, s.Centre, -s.Low, s.High, s.Grain-1, s.Step-1, s.Brisk-1) &&
			len(s.Rests) <= maxRests && len(s.Partners) <= maxPartners && !slices.ContainsFunc(s.Partners, partner.isImpossible)
	}
	return sound
}

func (p partner) isImpossible() bool {
	return p.Slope < -relation.MaxSlope || p.Slope > relation.MaxSlope || p.Spread < 1 || !inRange(p.Spread, p.Closeness)
}

func inRange(amounts ...int32) bool {
	return slices.Min(amounts) >= 0 && slices.Max(amounts) <= maxAmount
}

// tally adds to a learned count.
func tally(count int32, more int) int32 { return int32(min(int64(count)+int64(more), maxAmount)) }
