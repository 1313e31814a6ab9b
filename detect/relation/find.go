package relation

import (
	"math"
	"slices"
)

// Track is a signal's level at each tick of the learning traffic, or Unseen.
type Track []int32

// Unseen marks the ticks at which a signal's level is not known, or does not follow from the last.
const Unseen = math.MinInt32

// stride is the ticks over which changes are compared. It is long enough for one signal's lag
// behind another not to matter. Levels would not do: any two slow trends look alike.
const stride = 10

// Shape is a track's changes, scaled to a length of 1.
type Shape struct {
	changes []float32
	length  float64
	// Turns counts the times that the signal went well up and then well down, or the reverse.
	Turns int
}

// Shape prepares the track for comparison with many others.
func (t Track) Shape() Shape {
	var s Shape
	var sum float64
	for i := stride; i < len(t); i += stride / 2 {
		var change float64
		if !slices.Contains(t[i-stride:i+1], Unseen) {
			change = float64(t[i] - t[i-stride])
		}
		s.changes, sum, s.length = append(s.changes, float32(change)), sum+change, s.length+change*change
	}
	// A steady rise, as of a clock, says nothing about what a signal follows.
	mean := sum / float64(len(s.changes))
	if s.length = math.Sqrt(s.length - sum*mean); !(s.length > 0) {
		return Shape{}
	}
	notable, rising := float32(0.5/math.Sqrt(float64(len(s.changes)))), false
	for i, change := range s.changes {
		change = float32((float64(change) - mean) / s.length)
		if s.changes[i] = change; max(change, -change) > notable && rising != (change > 0) {
			s.Turns, rising = s.Turns+1, change > 0
		}
	}
	return s
}

// Likeness is the correlation of two signals' changes, from -1 to 1.
func (s Shape) Likeness(other Shape) float64 {
	var sum float32
	for i, change := range s.changes[:min(len(s.changes), len(other.changes))] {
		sum += change * other.changes[i]
	}
	return float64(sum)
}

// Link is the line along which the changes of s best follow those of its partner.
func (s Shape) Link(partner Shape) Link {
	likeness := s.Likeness(partner)
	unexplained := math.Sqrt(max(1-likeness*likeness, 1.0/4096))
	return Link{
		Slope:     int64(likeness * s.length / partner.length * (1 << fraction)),
		Closeness: int32(-8 * math.Log2(unexplained)),
		Spread:    int32(unexplained*s.length/math.Sqrt(float64(len(s.changes)))) + 1,
	}
}
