package structure

import (
	"canids/can"
	"canids/detect"
	"canids/detect/layout"
)

// stream is the state of one message.
type stream struct {
	seal
	key    can.Key
	rhythm rhythm
	panels []*panel
	// byNumber finds the panel of a multiplexer's value. With no multiplexer, only is its one entry.
	byNumber []*panel
	only     [1]*panel

	last        can.Micros // of its last genuine frame
	trustedFrom can.Micros
	heard       bool

	slips     [2]slipSign // the last, and the one before
	firstSlip detect.Moment
	// misread is set once the checksum has gone wrong as bits of it moved that hardly did while learning.
	misread  bool
	alarmed  bool
	upheld   sign // the onset and the excuse of the last charge reported
	reported detect.Moment
	verdict  verdict
	novelty  novelty
}

func (st *stream) open(known detect.Stream, m *message, witnesses map[address]*witness, past *echoes) {
	*st = stream{seal: newSeal(m, known.Period), key: known.Key, rhythm: rhythm{jitter: can.Micros(m.Jitter)}}
	if st.byNumber = st.only[:]; m.Selector.Top() > 0 {
		st.byNumber = make([]*panel, m.Selector.Top()+1)
	}
	for _, learned := range m.Pages {
		p := &panel{sheet: newSheet(known.Key, learned, known.Period, past), stream: st, inTurns: learned.Every > 1, switches: newSwitches(m, learned), witnesses: make([]witness, len(learned.Signals))}
		for i := range p.witnesses {
			p.witnesses[i] = newWitness(&p.motions[i], p)
			witnesses[address{known.Key, p.Number, p.motions[i].bits}] = &p.witnesses[i]
		}
		st.panels, st.byNumber[p.Number] = append(st.panels, p), p
	}
}

func (st *stream) panelOf(data *layout.Payload) *panel {
	if len(st.byNumber) == 1 {
		return st.byNumber[0]
	}
	return st.byNumber[st.Selector.Get(data)]
}

// distrust sets aside what the stream has shown so far, and what it will for a while.
func (st *stream) distrust(now can.Micros) {
	st.trustedFrom = now + afterTrouble + 2*st.period
}

func (st *stream) restart(now can.Micros, d diary) {
	st.distrust(now)
	st.seal = newSeal(st.message, st.period)
	for _, p := range st.panels {
		p.live = false
	}
	d.note(st.key, now, upheaval)
}
