// Package relation finds signals that move together, such as wheel speeds, and follows how far one
// has strayed from another. It compares changes rather than values, so it needs no offset and is
// not upset when a number wraps.
package relation

import (
	"math"

	"canids/can"
)

// Tick is how often signals are compared.
const Tick = 100 * can.Millisecond

const (
	fraction = 16 // the binary places of Link.Slope
	// MaxSlope bounds a Link, so that no product overflows.
	MaxSlope = 1 << (fraction + 12)
	// Memory is how many ticks a Trail goes back.
	Memory = 256
)

// Link says that a signal follows a partner.
type Link struct {
	// Slope is the signal's change for each of the partner's, in 65,536ths.
	Slope int64 `json:"slope"`
	// Spread is the usual change in a second that the partner does not account for, and Closeness
	// by how much that is less than the signal's whole change, in eighths of a bit.
	Spread    int32 `json:"spread"`
	Closeness int32 `json:"closeness"`
}

// Trail is a signal's level at each of the latest ticks, by the tick's number.
type Trail [Memory]int32

// Residual is the sum of a signal's changes that a partner does not account for.
type Residual struct {
	Own, Partner *Trail
	Slope        int64
	Now          uint8 // the latest tick
}

// Between is how much it grew from so many ticks ago until fewer.
func (r *Residual) Between(from, to int32) int64 {
	early, late := r.Now-uint8(min(from, Memory-1)), r.Now-uint8(min(to, Memory-1))
	return int64(r.Own[late]-r.Own[early]) - int64(r.Partner[late]-r.Partner[early])*r.Slope>>fraction
}

// Swing is the furthest that it was, over a span of ticks, from where it was at the span's late end.
func (r *Residual) Swing(from, to int32) (furthest int64) {
	for ago := to + 2; ago <= from; ago += 2 {
		furthest = max(furthest, abs(r.Between(ago, to)))
	}
	return furthest
}

// Homecoming is how close it lay, at best and for over a second in a span of ticks, to where it was at another tick.
func (r *Residual) Homecoming(from, to, home int32) (nearest int64) {
	const every = 4
	var a, b, c, d int64
	nearest = math.MaxInt32
	for ago := to; ago <= from; ago += every {
		if a, b, c, d = abs(r.Between(ago, home)), a, b, c; ago >= to+3*every {
			nearest = min(nearest, max(a, b, c, d))
		}
	}
	return nearest
}

func abs(x int64) int64 { return max(x, -x) }
