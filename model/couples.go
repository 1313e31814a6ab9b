package model

import (
	"math"
	"slices"
)

// couple is two groups of a block whose products, added pair to pair, fit 16 bits for any inputs.
// AVX2 then widens them once for both, which saves a quarter of its multiplications.
type couple struct {
	weights [2][Width * group]int8
	// inputs are the groups' places among the inputs, and last is set on a block's last couple.
	inputs [2]uint32
	last   bool
	_      [23]byte // keeps the weights of the next one aligned
}

// couplesOf gives each group the first partner that fits, or else zeros.
func couplesOf(m *matrix) (couples []couple) {
	for block := range m.blocks {
		var singles []int
		for g := range m.groups {
			weights := [Width * group]int8(m.weights[(block*m.groups+g)*Width*group:])
			if g > 0 && weights == [Width * group]int8{} {
				continue
			}
			match := slices.IndexFunc(singles, func(single int) bool { return fitTogether(&couples[single].weights[0], &weights) })
			if match >= 0 {
				c := &couples[singles[match]]
				c.weights[1], c.inputs[1] = weights, uint32(g*group)
				singles = slices.Delete(singles, match, match+1)
				continue
			}
			singles = append(singles, len(couples))
			couples = append(couples, couple{weights: [2][Width * group]int8{weights}, inputs: [2]uint32{uint32(g * group)}})
		}
		couples[len(couples)-1].last = true
	}
	return couples
}

func fitTogether(a, b *[Width * group]int8) bool {
	for i := 0; i < len(a); i += 2 {
		var least, most int
		for _, weight := range [...]int8{a[i], a[i+1], b[i], b[i+1]} {
			least, most = least+min(int(weight), 0), most+max(int(weight), 0)
		}
		if max(most, -least)*math.MaxInt8 > math.MaxInt16 {
			return false
		}
	}
	return true
}
