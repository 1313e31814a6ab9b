package payload

import (
	"encoding/binary"
	"slices"

	"canids/can"
	"canids/detect"
)

// maxCost caps a nibble's surprise, in eighths of a bit: a drive that learning missed can change any one.
const maxCost = 10 * 8

// table is a habit, made quick to look up.
type table struct {
	steps lookup // holds costs
	// unseen holds the values that were not learned, and strange those not sent unopposed since.
	unseen, strange valueSets
	counters        []uint8 // the nibbles that hardly ever stand still
}

// lookup holds sixteen numbers for each nibble of a payload.
type lookup struct {
	words  [][16 * 16]uint8 // by eight bytes, then by nibble from the lowest
	length int              // in bytes; all numbers past it are 0
}

func newLookup(length int) lookup { return lookup{make([][16 * 16]uint8, (length+7)/8), length} }

// nibble takes a place as habits count them, the high nibble of each byte first.
func (l *lookup) nibble(at int) *[16]uint8 { return (*[16]uint8)(l.words[at/16][(at%16^1)*16:]) }

// ofByte is the sum for one byte's steps.
func (l *lookup) ofByte(at int, value, before byte) int32 {
	return int32(l.nibble(2 * at)[(value>>4-before>>4)&15]) + int32(l.nibble(2*at + 1)[(value-before)&15])
}

// ofSteps is the sum for the steps of a payload's first length bytes.
func (l *lookup) ofSteps(data, before *[can.MaxLen]byte, length uint8) (sum int32) {
	const tops = 0x8888888888888888
	for i := range l.words {
		a, b := binary.LittleEndian.Uint64(data[i&7*8:]), binary.LittleEndian.Uint64(before[i&7*8:])
		// This subtracts nibble by nibble. Unrolled, the lookups take half the time.
		w, x := &l.words[i], ((a|tops)-b&^tops)^(a^^b)&tops
		sum += int32(w[0x00+x&15]) + int32(w[0x10+x>>4&15]) + int32(w[0x20+x>>8&15]) + int32(w[0x30+x>>12&15]) +
			int32(w[0x40+x>>16&15]) + int32(w[0x50+x>>20&15]) + int32(w[0x60+x>>24&15]) + int32(w[0x70+x>>28&15]) +
			int32(w[0x80+x>>32&15]) + int32(w[0x90+x>>36&15]) + int32(w[0xA0+x>>40&15]) + int32(w[0xB0+x>>44&15]) +
			int32(w[0xC0+x>>48&15]) + int32(w[0xD0+x>>52&15]) + int32(w[0xE0+x>>56&15]) + int32(w[0xF0+x>>60&15])
	}
	for at := int(length); at < l.length; at++ {
		sum -= l.ofByte(at, data[at], before[at])
	}
	return sum
}

func (h *habit) table() table {
	length := len(h.Values) / 2
	t := table{steps: newLookup(length), unseen: make(valueSets, (length+7)/8)}
	for at := range h.Values {
		steps, kinds := h.Steps[at].total()
		for step, count := range h.Steps[at] {
			// As in Witten-Bell smoothing, a nibble with many kinds of step is the likelier to take a new one.
			spare := max(kinds, 1)
			t.steps.nibble(at)[step] = uint8(min(detect.Log2(16*(steps+spare))-detect.Log2(16*count+spare), maxCost))
		}
		for value, count := range h.Values[at] {
			if count == 0 {
				t.unseen.add(at, byte(value))
			}
		}
		if steps >= 8 && kinds <= 4 && h.Steps[at][0]*20 < steps {
			t.counters = append(t.counters, uint8(at))
		}
	}
	t.strange = slices.Clone(t.unseen)
	return t
}

// cost is the surprise of a payload after another.
func (t *table) cost(frame, before *can.Frame) int32 {
	return t.steps.ofSteps(&frame.Data, &before.Data, frame.Len)
}
