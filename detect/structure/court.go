package structure

import (
	_ "embed"
	"sync"

	"canids/can"
	"canids/detect/jury"
)

// hearing is how long the rest of the bus is given to show the same event.
const hearing = 400 * can.Millisecond

//go:embed jury.json
var juryFile []byte

var embeddedJury = sync.OnceValues(func() (*jury.Jury, error) { return jury.Read(juryFile, Facts()) })

// journal is what every stream has lately done, as a diary of each kind of stir.
type journal struct {
	// unusual has what went beyond a stream's precedents, and streams that stopped or started.
	unusual diary
	// These have all of their kind, however usual.
	jumps, halts diary
	// firsts has the switches that learning never saw thrown.
	firsts diary
}

func newJournal() journal {
	return journal{make(diary, diaryTicks), make(diary, diaryTicks), make(diary, diaryTicks), make(diary, diaryTicks)}
}

// Hearing is one deed, as the jury is told of it. Facts is valid during the call.
type Hearing struct {
	Key can.Key
	// The signal stood still from Halted until Until. Stepped says that it then moved, and Lulled that the wait was long.
	Halted, Until, Now can.Micros
	Stepped, Lulled    bool
	// Period is that of its frames, and Pace that of its changes before the wait.
	Period, Pace can.Micros
	Facts        []int8
}

// court puts the deeds of one bus's signals to the jury.
type court struct {
	journal
	ticks         uint32
	learned, woke can.Micros
	facts         facts
	// points gives a deed's points.
	points func(*Hearing) int32
	heard  Hearing
}

// verdict is the jury's on one deed.
type verdict struct {
	sign
	chief *witness
	deed  deed
	given can.Micros
	left  *witness // the partner that it parted from, if any
}

// hear keeps the jury's verdict on a deed, if it is the gravest that stands against the stream.
func (c *court) hear(w *witness, d *deed, now can.Micros) {
	p, st := w.panel, w.panel.stream
	onset := p.timeOf(d.changed)
	if d.size > 0 {
		onset = p.timeOf(d.until)
	}
	if onset < st.trustedFrom || !w.isRemarkable(d) {
		return
	}
	c.gather(w, d, now)
	c.heard = Hearing{
		Key: st.key, Halted: p.timeOf(d.changed), Until: p.timeOf(d.until), Now: now, Stepped: d.size > 0, Lulled: p.isLull(d),
		Period: p.period, Pace: p.period * can.Micros(d.pace) / unit, Facts: c.facts.values,
	}
	// The jury was not trained on profiles that hold the very deed, so with those it must be twice as sure.
	if points := c.points(&c.heard) - when(st.SelfTaught, enough); points > st.verdict.standing(now).points && !w.isLearned(d) && !c.isShared(p, onset) {
		st.verdict = verdict{sign{onset, points, d.size == 0}, w, *d, now, w.partnerLeft(d, uint8(c.ticks), now)}
	}
}

// isRemarkable spares the jury what the signal does all the time.
func (w *witness) isRemarkable(d *deed) bool {
	const leastJump, leastLull = 7, 15
	p := w.panel
	outdoes := func(kind int, measure, least int32) bool {
		return measure > max(least, int32(w.Records[kind][last]), int32(w.usual.precedents[kind][last]))
	}
	switch {
	case d.size > 0 && outdoes(w.kindOf(d), w.sharpness(d), leastJump):
		return true
	case !p.isLull(d):
		return false
	case w.jumpExcess(w.jumpNear(d.changed)) > 0:
		return true
	case w.isDefault(d.from):
		return false
	}
	whole := p.lullOver(d)
	return outdoes(halts, w.abruptness(d, p.tempo), leastLull) || whole.frames() > 0 && whole.stillness(p.tempo) > max(leastLull, int32(p.Lulls[last]))
}

// isLearned reports whether a deed is a step out of a learned rest, and no sharper than learning saw.
func (w *witness) isLearned(d *deed) bool {
	return d.size > 0 && w.panel.isLull(d) && w.restsAt(d.from) && w.sharpness(d) <= int32(w.Records[drops][first])
}

// isShared reports whether two other IDs were in upheaval at a time, which excuses any deed.
func (c *court) isShared(p *panel, at can.Micros) bool {
	return c.unusual.alongside(p.stream.key, p.period, at)[1].points == upheaval-ripple
}

// standing is the verdict's sign, for as long as the signal stays put or its step is news.
func (v *verdict) standing(now can.Micros) sign {
	switch {
	case v.points == 0:
	case v.lasting && v.chief.changed == v.deed.changed && now-v.onset < grudge, !v.lasting && now-v.given < news-hearing+v.chief.panel.period:
		return v.sign
	}
	return sign{}
}

// isEnding reports whether the deed is a step out of a lull.
func (v *verdict) isEnding() bool { return !v.lasting && v.deed.until == v.chief.woke.until }
