package structure

import (
	"slices"

	"canids/can"
	"canids/detect"
	"canids/detect/relation"
)

const (
	// Any signal may jump this sharply or halt this abruptly, whatever learning saw.
	leastLeap = 6
	leastDrop = 12
	leastHalt = 18

	// news is for how long a sign counts once it is over, and grudge for how long one can last.
	news   = can.Second
	grudge = 30 * can.Second
)

// witness keeps what one signal has done, until it is heard.
type witness struct {
	*motion
	panel *panel
	// jumps are its last two that stood alone, the latest first.
	jumps [2]deed
	// heard is the frame of the last step that had its hearing, and looked that of the last for standing still.
	heard, looked int32
	rested        can.Micros // when it was last at zero or a rest
	trail         *relation.Trail
	links         []link
	// What it has done in this run is copied from seen to aging, and from there to usual, so that
	// the start of an attack cannot excuse its end.
	seen, aging, usual habits
}

// link ties a signal to a partner that it follows.
type link struct {
	relation.Link
	partner *witness
}

// habits last until the agent stops, and never reach the profile.
type habits struct {
	span
	precedents
	// haunts are the latest values at which it stopped dead, or to or from which it jumped.
	haunts [12]uint16
}

func (h *habits) haunt(value int32) {
	if !slices.Contains(h.haunts[:], uint16(value)) {
		copy(h.haunts[1:], h.haunts[:])
		h.haunts[0] = uint16(value)
	}
}

// span is a range of values, measured from a signal's centre.
type span struct{ low, high int32 }

// remoteness is how far a value lies outside, in eighths of a bit.
func (s span) remoteness(offset int32) int32 {
	scale := int64(s.high-s.low)/2 + 4
	return detect.Log2(scale+int64(max(s.low-offset, offset-s.high, 0))) - detect.Log2(scale)
}

func newWitness(m *motion, p *panel) witness {
	learned := habits{span: span{m.Low, m.High}}
	return witness{motion: m, panel: p, trail: new(relation.Trail), seen: learned, aging: learned, usual: learned}
}

func (w *witness) meet(all map[address]*witness) {
	for _, p := range w.Partners {
		if other := all[p.address]; other != nil {
			w.links = append(w.links, link{p.Link, other})
		}
	}
}

// excess is by how much a measure outdoes what the signal does as a matter of course.
func (w *witness) excess(kind int, measure int32) int32 {
	least := [measures]int32{leaps: leastLeap, drops: leastDrop, halts: leastHalt}
	return measure - max(least[kind], int32(w.Records[kind][second]), int32(w.usual.precedents[kind][second]))
}

// jumpExcess is 0 for a step that was no jump.
func (w *witness) jumpExcess(d *deed) int32 {
	if d == nil || d.size == 0 {
		return 0
	}
	return max(w.excess(w.kindOf(d), w.sharpness(d)), 0)
}

func (w *witness) haltExcess(d *deed) int32 {
	excess := max(w.excess(halts, w.abruptness(d, w.panel.tempo)), 0)
	if w.isDefault(d.from) {
		return excess / 3
	}
	return excess
}

func (w *witness) remember(kind int, measure int32) { w.seen.precedents[kind].add(measure) }

// jumped takes a jump that stood alone.
func (w *witness) jumped(d deed, j *journal) {
	w.jumps = [2]deed{d, w.jumps[0]}
	key, at := w.panel.stream.key, w.panel.timeOf(d.until)
	j.unusual.note(key, at, w.jumpExcess(&d))
	j.jumps.note(key, at, w.sharpness(&d))
	w.measureJump(&d, w.remember)
	if w.sharpness(&d) > leastDrop {
		w.seen.haunt(w.value(d.from))
		w.seen.haunt(w.value(d.to))
	}
}

// isPresent reports whether the signal's level can be relied on.
func (w *witness) isPresent(now can.Micros) bool {
	p := w.panel
	return p.live && now-p.last < 3*p.period+relation.Tick && now >= p.stream.trustedFrom && !isBlank(w.bits, w.raw)
}

// haunts reports whether the signal has stopped dead at a value, or jumped to or from it, earlier in this run.
func (w *witness) haunts(raw int32) bool {
	return slices.Contains(w.usual.haunts[:], uint16(w.value(raw)))
}

// jumpNear finds a jump at a frame, as nearly as the signal's pace tells.
func (w *witness) jumpNear(frame int32) *deed {
	for i := range w.jumps {
		if d := &w.jumps[i]; d.size > 0 && max(d.until-frame, frame-d.until) <= min(d.pace/unit-1, w.panel.tempo.settle) {
			return d
		}
	}
	return nil
}

// tick gives the signal's deeds a hearing as they fall due.
func (w *witness) tick(now can.Micros, c *court) {
	p := w.panel
	if w.isStill(p.now, p.tempo) {
		w.linger(now, c)
	} else if w.pending.size == 0 && !isBlank(w.bits, w.raw) {
		offset := w.bits.Step(w.Centre, w.raw)
		w.seen.span = span{min(w.seen.low, offset), max(w.seen.high, offset)}
	}
	for _, d := range [...]*deed{&w.jumps[1], &w.jumps[0], &w.woke} {
		if d.until-w.heard <= 0 || now-p.timeOf(d.until) < hearing {
			continue
		}
		w.heard = d.until
		if d.until == w.woke.until {
			w.measureLull(d, p.tempo, w.remember)
			if w.abruptness(d, p.tempo) > leastHalt {
				w.seen.haunt(w.value(d.from))
			}
		}
		c.hear(w, d, now)
	}
}

// linger hears a signal that stands still each time that it has done so for half as long again.
func (w *witness) linger(now can.Micros, c *court) {
	p := w.panel
	stoppedAt, fresh := p.timeOf(w.changed), w.looked-w.changed <= 0
	if fresh && w.isDefault(w.raw) {
		w.noteRest(stoppedAt, &c.journal)
	}
	if w.isDefault(w.raw) {
		w.rested = now
	}
	if !fresh && (2*(p.now-w.changed) < 3*(w.looked-w.changed) || now-stoppedAt > grudge/2) {
		return
	}
	w.looked = p.now
	lull := w.standing(p.now)
	c.unusual.note(p.stream.key, stoppedAt, w.haltExcess(&lull))
	c.halts.note(p.stream.key, stoppedAt, lull.stillness(p.tempo)-8)
	c.hear(w, &lull, now)
}

// noteRest tells the diary when a signal comes to rest after long on the move, as speeds do when
// the vehicle stops. However gently they get there, other signals may then jump.
func (w *witness) noteRest(at can.Micros, j *journal) {
	const long, known, unknown = 8 * can.Second, 12, 24
	if offset := w.bits.Step(w.Centre, w.raw); at-w.rested > long {
		points := int32(known)
		if offset < w.Low || offset > w.High {
			points = unknown
		}
		j.unusual.note(w.panel.stream.key, at, points)
	}
}
