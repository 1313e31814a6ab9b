package structure

import (
	"math/bits"

	"canids/can"
	"canids/detect/layout"
)

// calmAgain is about how long a bit must stay put before its changing is an event again.
const calmAgain = 10 * can.Second

// switches follows the bits of a page that are in no signal and seldom change: flags, modes and constants.
type switches struct {
	words []switchWord
	// thrown is when one last changed, and flipped how many changed with it.
	thrown  can.Micros
	flipped int32
	// unseen is set if one of those never moved while learning.
	unseen bool
	swept  can.Micros
}

type switchWord struct {
	value, calm, constant uint64
	// lately changed since the last sweep, and before in the span before it.
	lately, before uint64
}

func newSwitches(m *message, p *page) switches {
	busy := m.Mask()
	busy.Add(p.Busy)
	for _, s := range p.Signals {
		busy.Add(s.Bits.Mask())
	}
	s := switches{words: make([]switchWord, (m.Length+7)/8)}
	for i := range s.words {
		s.words[i].calm, s.words[i].constant = ^busy[i], ^m.Moving[i]
	}
	return s
}

func (s *switches) restart(data *layout.Payload) {
	for i := range s.words {
		s.words[i].value = layout.Word(data, i)
	}
}

// follow reports whether a switch was thrown.
func (s *switches) follow(data *layout.Payload, now can.Micros) bool {
	flipped, unseen := 0, false
	for i := range s.words {
		w, value := &s.words[i], layout.Word(data, i)
		if changed := (value ^ w.value) & w.calm; changed != 0 {
			s.sweep(now)
			fresh := changed &^ (w.lately | w.before)
			flipped, unseen = flipped+bits.OnesCount64(fresh), unseen || fresh&w.constant != 0
			w.value, w.lately = value, w.lately|changed
		}
	}
	if flipped > 0 {
		s.thrown, s.flipped, s.unseen = now, int32(flipped), unseen
	}
	return flipped > 0
}

// thrownNear is how many bits were last thrown, if that was within reach of a time.
func (s *switches) thrownNear(at, reach can.Micros) int32 {
	if (at - s.thrown).Abs() > reach {
		return 0
	}
	return s.flipped
}

func (s *switches) sweep(now can.Micros) {
	for sweeps := min((now-s.swept)/calmAgain, 2); sweeps > 0; sweeps-- {
		for i := range s.words {
			s.words[i].lately, s.words[i].before = 0, s.words[i].lately
		}
		s.swept = now
	}
}
