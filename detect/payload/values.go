package payload

import (
	"encoding/binary"
	"math"
	"math/bits"

	"canids/can"
)

// valueSets hold a set of values for each nibble of a payload, eight bytes to an item. The bits for
// values 4k to 4k+3 are in word k, in the nibble's own place, so that sixteen are looked up at once.
type valueSets [][4]uint64

// lowestBits has the lowest bit of each nibble.
const lowestBits = 0x1111111111111111

// bit finds the bit for a value of a nibble, as habits count them.
func (v valueSets) bit(at int, value byte) (word *uint64, bit uint64) {
	return &v[at/16][value>>2], 1 << (4*(at%16^1) + int(value&3))
}

func (v valueSets) add(at int, value byte) {
	word, bit := v.bit(at, value)
	*word |= bit
}

// remove takes each nibble of a payload out of its set.
func (v valueSets) remove(payload []byte) {
	for at := range min(2*len(payload), 16*len(v)) {
		word, bit := v.bit(at, payload[at/2]>>(4-at%2*4)&15)
		*word &^= bit
	}
}

// members marks, in their lowest bits, those nibbles of a frame's ith eight bytes that are in their sets.
func (v valueSets) members(frame *can.Frame, i int) uint64 {
	values, sets := binary.LittleEndian.Uint64(frame.Data[i&7*8:]), &v[i]
	// Each bit of a value, from the highest, chooses half of what is left of its set.
	choose := func(bit int, unset, set uint64) uint64 { return unset ^ (unset^set)&(values>>bit&lowestBits*15) }
	left := choose(2, choose(3, sets[0], sets[2]), choose(3, sets[1], sets[3]))
	left = choose(1, left, left>>2)
	return choose(0, left, left>>1) & lowestBits &^ (math.MaxUint64 << (8 * uint(max(int(frame.Len)-8*i, 0))))
}

// count is how many of a frame's nibbles are in their sets.
func (v valueSets) count(frame *can.Frame) (count int32) {
	for i := range v {
		count += int32(bits.OnesCount64(v.members(frame, i)))
	}
	return count
}

// holds reports whether either nibble of a frame's byte is in its set.
func (v valueSets) holds(frame *can.Frame, at int) bool {
	return at/8 < len(v) && uint8(v.members(frame, at/8)>>(at%8*8)) != 0
}
