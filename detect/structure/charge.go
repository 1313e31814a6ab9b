package structure

import "canids/can"

// sign is the evidence that something began at onset.
type sign struct {
	onset  can.Micros
	points int32
	// lasting is set if it still goes on.
	lasting bool
}

// charge is the case against a stream.
type charge struct {
	sign
	// The signs that make it up.
	garble, stall, slip, echo, plateau, signals, unsteady, excuse int32

	echoing *panel
	// over is set if what the signals show has just ended.
	over bool
}

// weigh adds up the stream's signs, less what the rest of the bus excuses.
func (w *watcher) weigh(st *stream, now can.Micros) (c charge) {
	admit := func(s sign) int32 {
		if s.points <= 0 || s.onset < st.trustedFrom || now-s.onset < hearing {
			return 0
		}
		if s.points > c.points {
			c.sign = s
		}
		return s.points
	}
	noted := func(s sign) sign {
		w.unusual.note(st.key, s.onset, s.points)
		return s
	}
	signals := st.verdict.standing(now)
	c.signals = admit(signals)
	if st.stalled > 0 || st.slips[0].slip != inSequence {
		c.stall, c.slip = admit(noted(st.stallSign(w.needed))), admit(noted(st.slipSign(now)))
	}
	if st.garbled > 0 {
		garble := noted(st.garbleSign(w.needed))
		garble.onset = max(garble.onset, st.trustedFrom)
		c.garble = admit(garble)
	}
	if unsteady := st.rhythm.unsteadiness(now, st.period); unsteady.points > 0 {
		c.unsteady = admit(st.withPayload(noted(unsteady), signals))
	}
	for _, p := range st.panels {
		if points := p.echoPoints(); points > c.echo {
			c.echo, c.echoing = points, p
		}
		c.plateau = max(c.plateau, admit(p.plateauSign()))
	}
	if c.points = max(c.signals, c.plateau) + c.stall + c.slip + c.garble + c.unsteady; c.points > c.signals {
		c.excuse = w.excuse(st, c.onset)
		// However much one ID shows, two others in upheaval excuse it. The jury has heard of them already.
		c.points = max(min(c.points, w.needed+2*(upheaval-ripple)-1)-c.excuse, c.signals)
	}
	c.over = c.signals > 0 && st.verdict.isEnding()
	// No event in the vehicle makes it repeat itself.
	c.points, c.lasting = c.points+c.echo, c.lasting || c.echo > 0
	return c
}

func (w *watcher) excuse(st *stream, onset can.Micros) int32 {
	points := w.unusual.excuse(st.key, st.period, onset)
	// What stirs after an alert is as likely the attack's effect as its cause.
	if st.reported.Happened && (onset-st.upheld.onset).Abs() <= hearing {
		return min(points, st.upheld.points)
	}
	return points
}

// withPayload gives the sign of an unsteady clock, which proves nothing unless the payload changed as it began.
func (st *stream) withPayload(unsteady, signals sign) sign {
	const perBit, most = 4, 24
	for _, p := range st.panels {
		if flipped := p.switches.thrownNear(unsteady.onset, 2*st.period); flipped > 0 {
			unsteady.points += min(perBit*flipped, most)
			return unsteady
		}
	}
	if signals.points > 0 && (signals.onset-unsteady.onset).Abs() <= 2*st.period {
		return unsteady
	}
	return sign{}
}
