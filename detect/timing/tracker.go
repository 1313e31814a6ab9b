package timing

import (
	"canids/can"
	"canids/detect"
)

const (
	// maxOwed bounds the frames that may follow a stall in one bunch.
	maxOwed = 512
	// straysToRelock is how many frames in a row must agree on a new phase.
	straysToRelock = 3
	// steady is the inertia of a sender that keeps to its clock.
	steady = 4
)

// tracker follows the phase of one periodic stream, and gives each slot to at most one frame.
type tracker struct {
	clock
	rhythm
	// reach is how early a frame may claim a slot. Within half of the wait, the real frame would be
	// seen coming and win the slot.
	reach can.Micros

	locked       bool
	young        bool // no frame has confirmed the phase yet
	lastAccepted can.Micros
	owed         int // slots that passed empty: their frames may still come, late
	owedUntil    can.Micros
	last         can.Micros
	surplus      can.Micros // by how much the recent frames, a period each, outrun the time
	strays       int
	strayOffset  can.Micros
	contest
}

func newTracker(period can.Micros, r rhythm) tracker {
	return tracker{clock: clock{period: period, skew: r.Skew}, rhythm: r, reach: min(period/2, max(2*r.Earliest, detect.Wait/2))}
}

// placement is where a frame fell. It is filled in place, because copying it stalls the processor.
type placement struct {
	genuine  bool
	fresh    bool       // there was no phase to compare with
	offset   can.Micros // from the edge of the nearest free slot; negative when early
	missed   int        // slots that passed empty just before
	caughtUp bool       // it took one of those slots
	margin   int32      // by how much it beat the best rival for its slot, in eighths of a bit
	rivalled bool
}

// place rules on a frame. Under siege, forged frames are about, so an odd payload loses even unopposed.
func (t *tracker) place(s *detect.Sighting, p *placement) {
	now := s.Frame.Time
	underSiege := t.crowd(now)
	if !t.locked || now-t.lastAccepted > 2*can.Second+8*t.period {
		p.fresh, p.genuine = true, t.lock(s)
		return
	}
	p.offset = now - t.due
	reach := t.reach
	if p.offset >= t.period-reach {
		p.missed = int((p.offset + reach) / t.period)
		p.offset -= can.Micros(p.missed) * t.period
	}
	if now > t.owedUntil {
		t.owed = 0
	}
	if p.offset < -reach {
		t.placeBetweenSlots(s, p)
		return
	}
	own, rival := t.bids(s, p.offset, t.period-reach, underSiege)
	if p.rivalled = rival.frame != nil; p.rivalled {
		p.margin = rival.cost - own.cost
	}
	lost := p.margin < 0
	switch {
	case lost && p.missed+t.owed > 0 && !underSiege:
		lost = s.Misfit(s.Frame) >= oddMisfit // Both may be real, and this one late.
	case !lost && underSiege && p.missed == 0 && !t.isPunctual(p.offset):
		lost = t.misfit(s, s.Frame) >= oddMisfit
	}
	if lost {
		t.lose(own)
		return
	}
	t.win(s, own, rival, underSiege)
	p.genuine = true
	t.accept(s, p, underSiege)
}

// placeBetweenSlots lets an ordinary frame take a slot that has passed empty, or one that can be seen to stay
// empty. Stalls make frames late, and a logger that gives a whole batch one time makes them early.
func (t *tracker) placeBetweenSlots(s *detect.Sighting, p *placement) {
	slotEnd := t.due + t.period - t.reach
	staysEmpty := !s.Turmoil && slotEnd <= s.Frame.Time+detect.Wait && (len(s.Rivals) == 0 || s.Rivals[0].Time >= slotEnd)
	if t.owed == 0 && !staysEmpty || s.Misfit(s.Frame) >= oddMisfit {
		return
	}
	if t.owed > 0 {
		t.owed--
	} else {
		t.advance(1, 0)
	}
	t.lastAccepted, p.genuine, p.caughtUp = s.Frame.Time, true, true
}

// crowd counts a frame, and reports whether there are more than slots. It does not depend on any
// ruling, so a wrong one cannot feed on itself.
func (t *tracker) crowd(now can.Micros) bool {
	elapsed := 16 * t.period
	if t.locked {
		elapsed = min(now-t.last, elapsed)
	}
	t.surplus, t.last = min(max(t.surplus+t.period-elapsed-elapsed>>3, -t.period), 2*t.period), now
	return t.surplus > 0
}

func (t *tracker) isPunctual(offset can.Micros) bool {
	return offset >= -t.Earliest && offset <= t.Latest
}

// lock takes its phase from the frame, unless a rival fits far better.
func (t *tracker) lock(s *detect.Sighting) bool {
	for _, rival := range s.Rivals {
		if rival.Time-s.Frame.Time < t.period/2 && s.Misfit(s.Frame)-s.Misfit(rival) >= oddMisfit {
			return false
		}
	}
	t.hasLoser, t.hasRunnerUp = false, false
	t.locked, t.due, t.lastAccepted = true, s.Frame.Time+t.period, s.Frame.Time
	// An ECU's first frame often precedes its schedule, so the next may come at any time.
	t.young, t.owed, t.owedUntil = true, 1, s.Frame.Time+t.period
	return true
}

func (t *tracker) accept(s *detect.Sighting, p *placement, underSiege bool) {
	now := s.Frame.Time
	if p.missed > 0 {
		t.owed, t.owedUntil = min(t.owed+p.missed, maxOwed), now+max(2*t.period, detect.Lull)
	}
	t.lastAccepted = now
	late, early := min(max(p.offset, 0), t.Latest), min(max(-p.offset, 0), t.Earliest)
	correction := late>>(t.Inertia&63) - early>>(max(t.Inertia-2, 0)&63)
	if !underSiege && !s.Turmoil && !p.rivalled {
		t.refine(1+p.missed, correction)
	} else if t.Inertia == steady {
		// The winner may be forged and the load makes real frames late, so a steady clock all but coasts.
		correction = min(max(p.offset, -t.Early), t.Early/2) / 16
	}
	t.advance(1+p.missed, correction)

	if t.isPunctual(p.offset) || underSiege && t.Inertia == steady {
		t.strays, t.young = 0, false
		return
	}
	if drift := p.offset - t.strayOffset; max(drift, -drift) > t.Earliest+t.Latest {
		t.strays = 0
	}
	t.strayOffset, t.strays = p.offset, t.strays+1
	needed := straysToRelock
	if s.Turmoil && p.offset > 0 {
		needed *= 8 // A flood delays frames without moving their slots.
	}
	if t.strays >= needed || t.young {
		t.due, t.strays = now+t.period, 0
	}
}
