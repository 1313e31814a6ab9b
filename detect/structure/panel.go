package structure

import (
	"canids/can"
	"canids/detect"
)

// panel is a sheet with what is known against its signals.
type panel struct {
	sheet
	stream    *stream
	witnesses []witness
	switches  switches
	live      bool
	inTurns   bool // with other pages
}

// describe gives the evidence of a frame's steps. A signal's scale is its learned brisk step, or its
// largest of late, for each frame that has passed.
func (p *panel) describe(frame *can.Frame, evidence []uint8) {
	evidence[inSignals] = uint8(min(16*len(p.motions), detect.MaxEvidence))
	if !p.live {
		return
	}
	slots := slotsIn(frame.Time-p.last, p.period)
	largest, itsScale, jumps := int64(0), int64(1), 0
	for i := range p.motions {
		m := &p.motions[i]
		step := m.bits.Step(m.raw, m.wide.Get(&frame.Data))
		size, scale := int64(max(step, -step)), int64(max(m.brisk, m.recent)*slots)
		if size*itsScale > largest*scale {
			largest, itsScale = size, scale
		}
		if size >= 3*scale {
			jumps++
		}
	}
	evidence[inJump], evidence[inJumps] = detect.Excess(largest, itsScale), uint8(min(32*jumps, detect.MaxEvidence))
}

func (p *panel) follow(frame *can.Frame, w *watcher) {
	if p.live && p.inTurns && 4*(frame.Time-p.last) < 3*p.period {
		return // The page has come out of turn, and its clock must keep the bus's time.
	}
	if !p.live || frame.Time-p.last > longestGap*p.period {
		p.last = frame.Time
		p.restart(&frame.Data)
		p.switches.restart(&frame.Data)
		for i := range p.witnesses {
			p.witnesses[i].rested = frame.Time
		}
	} else {
		p.advance(&frame.Data, slotsIn(frame.Time-p.last, p.period))
		if p.switches.follow(&frame.Data, frame.Time) {
			w.unusual.note(p.stream.key, frame.Time, switchPoints)
			w.firsts.note(p.stream.key, frame.Time, when(p.switches.unseen, switchPoints))
			p.stream.novelty.suspect(frame.Time)
		}
	}
	p.last, p.live = frame.Time, true
	if p.settling {
		p.settle(func(index int, alone deed) { p.witnesses[index].jumped(alone, &w.journal) })
	}
}

// tick does what needs doing only ten times a second.
func (p *panel) tick(now can.Micros, c *court) {
	if now < p.stream.trustedFrom {
		p.echo.lose()
	}
	for i := range p.witnesses {
		w := &p.witnesses[i]
		if w.tick(now, c); c.ticks%agingTicks == 0 {
			w.usual, w.aging = w.aging, w.seen
		}
	}
}

// isLull reports whether a deed's wait was long, and began when the stream could be trusted.
func (p *panel) isLull(d *deed) bool {
	return d.frames() >= p.tempo.lull && p.timeOf(d.changed) >= p.stream.trustedFrom
}

func (p *panel) echoPoints() int32 {
	const chance = 32
	if !p.live || p.now-p.echo.at > p.tempo.settle {
		return 0
	}
	// A page that repeated much while learning may repeat far more in a longer drive.
	learned := min(p.Echo, 1024)
	return min(max(p.echo.news-chance-learned-learned*learned/16, 0)/2, 4*enough)
}
