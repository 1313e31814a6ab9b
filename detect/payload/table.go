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
	counters        []counter
}

// counter is a nibble that hardly ever stands still.
type counter struct {
	byte, shift uint8
	unlikely    uint16 // a bit for each step that breaks its sequence
}

func newCounter(at int, costs *[16]uint8) counter {
	const unlikely = 6 * 8
	c := counter{byte: uint8(at / 2), shift: uint8(4 - at%2*4)}
	for step, cost := range costs {
		if cost >= unlikely {
			c.unlikely |= 1 << step
		}
	}
	return c
}

func (c counter) breaks(frame, before *can.Frame) bool {
	at, shift := c.byte%can.MaxLen, c.shift&4
	return c.unlikely>>((frame.Data[at]>>shift-before.Data[at]>>shift)&15)&1 != 0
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
	const tops, evenRows, oddRows = 0x8888888888888888, 0xE0C0A08060402000, 0xF0D0B09070503010
	for i := range l.words {
		a, b := binary.LittleEndian.Uint64(data[i&7*8:]), binary.LittleEndian.Uint64(before[i&7*8:])
		// This subtracts nibble by nibble. Unrolled, and with their places read as bytes, the lookups are quicker.
		w, steps := &l.words[i], ((a|tops)-b&^tops)^(a^^b)&tops
		var at [16]uint8
		binary.LittleEndian.PutUint64(at[:], steps&lowNibbles|evenRows)
		binary.LittleEndian.PutUint64(at[8:], steps>>4&lowNibbles|oddRows)
		sum += int32(w[at[0]]) + int32(w[at[1]]) + int32(w[at[2]]) + int32(w[at[3]]) + int32(w[at[4]]) + int32(w[at[5]]) +
			int32(w[at[6]]) + int32(w[at[7]]) + int32(w[at[8]]) + int32(w[at[9]]) + int32(w[at[10]]) + int32(w[at[11]]) +
			int32(w[at[12]]) + int32(w[at[13]]) + int32(w[at[14]]) + int32(w[at[15]])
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
			t.counters = append(t.counters, newCounter(at, t.steps.nibble(at)))
		}
	}
	t.strange = slices.Clone(t.unseen)
	return t
}

// cost is the surprise of a payload after another.
func (t *table) cost(frame, before *can.Frame) int32 {
	return t.steps.ofSteps(&frame.Data, &before.Data, frame.Len)
}
