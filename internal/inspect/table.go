package inspect

import (
	"iter"
	"math/bits"
	"math/rand/v2"
)

// table is a map from numbers other than 0, by open addressing. With a million keys, a summary
// takes a quarter more time and memory with Go's own map. The zero value is empty.
type table[V any] struct {
	slots []slot[V]
	len   int
	// spread is odd, and random so that no trace can be made to collide.
	spread uint64
}

type slot[V any] struct {
	value V
	key   uint64
}

// at finds or adds a key. The pointer lasts until the next call.
func (t *table[V]) at(key uint64) *V {
	if 4*t.len >= 3*len(t.slots) {
		t.grow()
	}
	place, _ := bits.Mul64((key*t.spread>>32^key)*t.spread, uint64(len(t.slots)))
	for ; ; place = (place + 1) & uint64(len(t.slots)-1) {
		switch s := &t.slots[place]; s.key {
		case key:
			return &s.value
		case 0:
			s.key, t.len = key, t.len+1
			return &s.value
		}
	}
}

func (t *table[V]) grow() {
	grown := table[V]{slots: make([]slot[V], max(2*len(t.slots), 4)), spread: rand.Uint64() | 1}
	for key, value := range t.all() {
		*grown.at(key) = value
	}
	*t = grown
}

func (t *table[V]) all() iter.Seq2[uint64, V] {
	return func(yield func(uint64, V) bool) {
		for _, s := range t.slots {
			if s.key != 0 && !yield(s.key, s.value) {
				return
			}
		}
	}
}
