package silence

import (
	"encoding/binary"
	"math/bits"

	"canids/can"
	"canids/detect"
)

const (
	// epoch is how often payloads are taken stock of.
	epoch = 250 * can.Millisecond
	// A bit is steady once it has not changed for between one and two generations.
	generation = 30 * can.Second
	// It rests once it has not changed for between one and two spells.
	spell = 4 * can.Second
)

// motion follows which bits of one stream's payload change.
type motion struct {
	words []word
	// It was heard in this epoch, in the one before, and in any earlier one since the bus woke.
	heard, warm, known bool
	usual              int64
}

type word struct {
	last, changed  uint64 // changed in this epoch
	recent, older  uint64 // changed in this generation, and in the one before
	lately, before uint64 // changed in this spell, and in the one before
	loose          uint64
}

func newMotion(h habit, length int) motion {
	m := motion{words: make([]word, (length+7)/8), usual: h.Activity}
	var loose [can.MaxLen]byte
	copy(loose[:], h.Loose)
	for i := range m.words {
		m.words[i].loose = binary.LittleEndian.Uint64(loose[8*i:])
	}
	return m
}

// add takes a frame. It returns the resting bits that it changes in one of its words, if any. A bit
// that changes with its neighbours is only the carry of a growing number.
func (m *motion) add(frame *can.Frame) (in *word, flipped uint64, weight int) {
	for i := range m.words {
		w, value := &m.words[i], binary.LittleEndian.Uint64(frame.Data[8*i&(can.MaxLen-8):])
		change, busy := value^w.last, w.changed|w.lately|w.before
		if change&^busy != 0 {
			if field, heft := w.flipOf(change, busy); heft > weight {
				in, flipped, weight = w, field, heft
			}
		}
		w.changed, w.last = w.changed|change, value
	}
	m.heard = true
	return in, flipped, weight
}

// flipOf returns the weightiest flip among the bits that change.
func (w *word) flipOf(change, busy uint64) (field uint64, weight int) {
	unsteady := busy | w.recent | w.older
	moving := [...]uint64{restingWeight: busy, constantWeight: busy | unsteady&w.loose, steadyWeight: unsteady}
	for weight = steadyWeight; weight >= restingWeight; weight-- {
		flipped := change &^ moving[weight]
		if flipped == 0 || change&around(flipped)&moving[weight] != 0 {
			continue
		}
		if weight > restingWeight { // A switch's next position may show in other bits of its field.
			flipped |= (flipped<<1 | flipped>>1 | flipped<<2 | flipped>>2) &^ moving[weight]
		}
		return flipped, weight
	}
	return 0, 0
}

// around has the next less significant bit of each of x, in either byte order.
func around(x uint64) uint64 {
	const lowest = 0x0101010101010101
	return x>>1 | x&lowest<<15
}

// close ends an epoch. It returns the number of bits that changed, in 16ths, and whether a steady one
// was among them. The number only counts if the stream was heard in this epoch and the one before.
func (m *motion) close() (activity int64, stirred, counts bool) {
	counts, m.warm, m.heard = m.heard && m.warm, m.heard, false
	for i := range m.words {
		w := &m.words[i]
		if counts {
			activity += 16 * int64(bits.OnesCount64(w.changed))
		}
		if m.known {
			stirred = stirred || w.changed&^(w.recent|w.older) != 0
			w.recent, w.lately = w.recent|w.changed, w.lately|w.changed
		}
		w.changed = 0
	}
	m.known = m.known || m.warm
	return activity, stirred, counts
}

// pulse tells a little of what the vehicle is doing, with no knowledge of what any byte means. Fewer
// bits change when it stands than when it moves, and turning the key changes steady bits in several IDs.
type pulse struct {
	motions                  []*motion
	next, nextSpell, nextGen can.Micros

	stirs      [3]int64 // the IDs in which a steady bit changed, in each of the last epochs
	usualStirs int64    // their running mean, in 256ths
	// A stir is in two IDs more than usual, and an upheaval in four.
	stir, upheaval detect.Moment

	// Running sums over about a second, of the IDs that were heard.
	activity, usual int64
	// still is when they last moved far less than usual, as with the engine off.
	still detect.Moment
}

// restart forgets the run's changes, so that the bits that a start moves count as steady again.
func (p *pulse) restart(now can.Micros) {
	p.nextGen = now + 2*generation
	p.eachWord(func(w *word) { w.recent, w.older = 0, w.loose })
}

func (p *pulse) eachWord(do func(*word)) {
	for _, m := range p.motions {
		for i := range m.words {
			do(&m.words[i])
		}
	}
}

// isLively reports whether the payloads move about as much as they did on the learning drive.
func (p *pulse) isLively() bool { return 100*p.activity >= 93*p.usual }

func (p *pulse) take(now can.Micros) {
	if now < p.next {
		return
	}
	if p.next += epoch; p.next <= now {
		p.next = now + epoch
	}
	p.activity, p.usual = p.activity*3/4, p.usual*3/4
	p.stirs = [3]int64{0, p.stirs[0], p.stirs[1]}
	for _, m := range p.motions {
		activity, stirred, counts := m.close()
		if counts && m.usual > 0 {
			p.activity, p.usual = p.activity+activity, p.usual+m.usual
		}
		if stirred {
			p.stirs[0]++
		}
	}
	if 4*p.activity < 3*p.usual {
		p.still = detect.At(now)
	}
	excess := p.stirs[0] + p.stirs[1] + p.stirs[2] - 3*p.usualStirs>>8
	if excess >= 2 && p.stirs[0] > 0 {
		if p.stir = detect.At(now); excess >= 4 {
			p.upheaval = p.stir
		}
	}
	p.usualStirs += (p.stirs[2]<<8 - p.usualStirs) >> 5
	if now >= p.nextSpell {
		p.nextSpell = now + spell
		p.eachWord(func(w *word) { w.lately, w.before = 0, w.lately })
	}
	if now >= p.nextGen {
		p.nextGen = now + generation
		p.eachWord(func(w *word) { w.recent, w.older = 0, w.recent })
	}
}
