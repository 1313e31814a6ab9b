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

// lowestBits has the lowest bit of each nibble, and lowNibbles the low nibble of each byte.
const lowestBits, lowNibbles = 0x1111111111111111, 0x0F0F0F0F0F0F0F0F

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
	third, second := values>>3&lowestBits*15, values>>2&lowestBits*15
	left := choose(second, choose(third, sets[0], sets[2]), choose(third, sets[1], sets[3]))
	left = choose(values>>1&lowestBits*3, left, left>>2)
	return choose(values, left, left>>1) & within[(int(frame.Len)+can.MaxLen-8-8*i)&127]
}

func choose(mask, unset, set uint64) uint64 { return unset ^ (unset^set)&mask }

// within has the lowestBits of a word that has so many bytes of a payload, counted from -56.
var within = func() (table [128]uint64) {
	for i := range table {
		table[i] = lowestBits &^ (math.MaxUint64 << (8 * max(i-(can.MaxLen-8), 0)))
	}
	return table
}()

// count is how many of a frame's nibbles are in their sets.
func (v valueSets) count(frame *can.Frame) int32 {
	var counts uint64 // one in each byte
	for i := range v {
		members := v.members(frame, i)
		counts += (members + members>>4) & lowNibbles
	}
	return int32(counts * (lowNibbles / 15) >> 56)
}

// unusual counts the bytes of a frame that differ from another's and have a nibble in its set, and finds the last.
func (v valueSets) unusual(frame, other *can.Frame) (count, last int) {
	for i := range v {
		for members := v.members(frame, i); members != 0; {
			shift := bits.TrailingZeros64(members) &^ 7
			if at := 8*i + shift/8; frame.Data[at] != other.Data[at] {
				count, last = count+1, at
			}
			members &^= 0xFF << shift
		}
	}
	return count, last
}
