package entropy

import "math/bits"

// unit is one bit of entropy.
const unit = 1 << 12

const maxWindow = 256

// weights[n] is n·log2(n) in units, made with integers so that it is the same everywhere.
var weights = func() (table [maxWindow + 1]int32) {
	for n := uint64(2); n <= maxWindow; n++ {
		// Squaring the mantissa gives one more bit of the logarithm each time.
		log, mantissa := uint64(bits.Len64(n)-1), n<<(31-bits.Len64(n))
		for range 24 {
			log, mantissa = log<<1, mantissa*mantissa>>30
			if mantissa >= 1<<31 {
				log, mantissa = log+1, mantissa>>1
			}
		}
		table[n] = int32(n * log * unit >> 24)
	}
	return table
}()

// gains[n] is what a symbol's weight gains when it comes once more than n times.
var gains = func() (table [maxWindow]int32) {
	for n := range table {
		table[n] = weights[n+1] - weights[n]
	}
	return table
}()

// window is the Shannon entropy of the last symbols, at a constant cost for each. Its sizes are
// those of its arrays, which spares it all checks of bounds.
type window[Ring [streamWindow]uint16 | [busWindow]uint16, Alphabet [streamAlphabet]uint8 | [busAlphabet]uint8] struct {
	band    band
	sum     int32 // of weights[count]
	next    uint16
	full    bool
	symbols Ring
	counts  Alphabet // a full window of one symbol wraps to 0, and back when one leaves
}

// add returns the entropy in units, which means something once the window is full.
func (w *window[_, _]) add(symbol uint16) int32 {
	size, alphabet := uint(len(w.symbols)), uint(len(w.counts))
	slot, sum := &w.symbols[uint(w.next)%size], w.sum
	if w.full {
		count := &w.counts[uint(*slot)%alphabet]
		*count--
		sum -= gains[*count]
	} else {
		w.full = uint(w.next) == size-1
	}
	count := &w.counts[uint(symbol)%alphabet]
	w.sum = sum + gains[*count]
	*count++
	*slot = symbol
	w.next++
	return w.entropy()
}

func (w *window[_, _]) entropy() int32 {
	return int32(uint32(weights[len(w.symbols)]-w.sum) / uint32(len(w.symbols)))
}

// learn adds a symbol, and widens the band to the entropy.
func (w *window[_, _]) learn(symbol uint16) {
	switch entropy := w.add(symbol); {
	case !w.full:
	case w.band == unlearned:
		w.band = band{entropy, entropy}
	default:
		w.band = band{min(w.band[0], entropy), max(w.band[1], entropy)}
	}
}

// excess is how far an entropy lies outside the band; it is negative below.
func (w *window[_, _]) excess(entropy int32) int32 {
	if entropy >= w.band[0] && entropy <= w.band[1] || !w.full || w.band == unlearned {
		return 0
	}
	return min(entropy-w.band[0], 0) + max(entropy-w.band[1], 0)
}
