package engine

import (
	"cmp"
	"slices"

	"golang.org/x/sys/cpu"

	"canids/detect"
)

// Docket keeps what an engine has examined until it is ruled on. The zero value is empty.
//
// Dockets are ruled on in the order in which they were filled, and the engine may meanwhile fill
// another on another core.
type Docket struct {
	court    *court
	exhibits []exhibit
	// Exhibits point into these, and stay true if it grows: the old array keeps its items.
	reasons []detect.Explanation
	asides  []aside
	events  int
	// Deliver has done so many exhibits, and has these asides left.
	heard  int
	untold []aside
	_      cpu.CacheLinePad
}

// docketRoom is enough for the frames that a batch of a file usually releases.
const docketRoom = 1280

// aside is a detector's finding or news of the sensor, with its place among the exhibits.
type aside struct {
	event, before int
	deliver       func()
}

// FileIn empties a docket, and makes Process stop after the guards and leave the rest to it.
// With nil, Process rules on each frame at once again.
func (e *Engine) FileIn(d *Docket) {
	if e.docket = d; d != nil {
		clear(d.exhibits) // for blank
		*d = Docket{court: e.court, exhibits: d.exhibits[:0], reasons: d.reasons[:0], asides: d.asides[:0]}
	}
}

// blank is an empty exhibit.
func (e *Engine) blank() *exhibit {
	d := e.docket
	if d == nil {
		e.inHand = exhibit{}
		return &e.inHand
	}
	x := spare(&d.exhibits)
	x.event = d.events
	return x
}

// submit passes on the exhibit from blank. In a docket it must do without the guard, which will move on.
func (e *Engine) submit(x *exhibit, g *guard) {
	d := e.docket
	if d == nil {
		e.court.hear(x)
		return
	}
	d.exhibits = d.exhibits[:len(d.exhibits)+1]
	if x.isSighted() && x.mayBeFlagged() {
		x.why = spare(&d.reasons)
		d.reasons = d.reasons[:len(d.reasons)+1]
		x.why.Reset()
		g.explain(x.why)
	}
}

// inTurn delivers something other than a verdict, after the verdicts of all earlier frames.
func (e *Engine) inTurn(deliver func()) {
	if d := e.docket; d == nil {
		deliver()
	} else {
		d.asides = append(d.asides, aside{d.events, len(d.exhibits), deliver})
	}
}

// spare is the place after the last item. Filling it there saves building an item and copying it.
func spare[T any](items *[]T) *T {
	count := len(*items)
	if count == cap(*items) {
		*items = slices.Grow(*items, max(count, docketRoom))
	}
	return &(*items)[:count+1][count]
}

// Consult asks the advisers and then the model about all the exhibits, because the model is quicker with many.
func (d *Docket) Consult() {
	c := d.court
	c.docket, c.accepted = d, c.accepted[:0]
	// Fetching them from the other core in one sweep is quicker than one by one.
	c.exhibits = append(c.exhibits[:0], d.exhibits...)
	exhibits := c.exhibits
	for i := range exhibits {
		x := &exhibits[i]
		c.place = i
		if !c.advise(x) {
			continue
		}
		if x.why != nil {
			x.judge.explain(x.why)
		}
		if x.accepted != nil && !x.step.OddsOnly {
			c.accepted = append(c.accepted, *x.accepted)
			x.accepted = &c.accepted[len(c.accepted)-1]
		}
		x.judge.remember(x)
	}
	if c.docket = nil; c.network != nil {
		for i := range exhibits {
			if step := &exhibits[i].step; step.State != nil {
				c.network.Start(step)
			}
		}
		c.network.Finish()
	}
	slices.SortStableFunc(d.asides, func(a, b aside) int { return cmp.Or(a.event-b.event, a.before-b.before) })
	d.untold = d.asides
}

// Deliver follows Consult. It gives the sink what is left of all that the first events would have.
func (d *Docket) Deliver(events int) {
	for ; ; d.heard++ {
		for ; len(d.untold) > 0 && d.untold[0].before == d.heard && d.untold[0].event < events; d.untold = d.untold[1:] {
			d.untold[0].deliver()
		}
		exhibits := d.court.exhibits
		if uint(d.heard) >= uint(len(exhibits)) || exhibits[d.heard].event >= events {
			return
		}
		d.court.deliver(&exhibits[d.heard])
	}
}
