package engine

import (
	"slices"

	"canids/can"
	"canids/detect"
)

// Docket keeps what an engine has examined until it is ruled on. The zero value is empty.
type Docket struct {
	court *court
	// Exhibits point into the first three, and stay true if one grows: the old array keeps its items.
	filings  []filing
	evidence []uint8
	dossiers []dossier // one for each filing that may be flagged
	asides   []aside
	events   int
}

// filing is an exhibit with a frame of its own.
type filing struct {
	exhibit
	event int
	copy  can.Frame
}

// dossier is what it takes to report a frame.
type dossier struct {
	why      detect.Explanation
	accepted can.Frame
}

// aside is a detector's finding or news of the sensor, with its place among the filings.
type aside struct {
	event, before int
	deliver       func()
}

// Examine is the first half of Process: it runs the detectors, and leaves the rest to the docket's Rule.
func (e *Engine) Examine(event *can.Event, line int64, docket *Docket) {
	docket.court, e.docket = e.court, docket
	e.Process(event, line)
	docket.events, e.docket = docket.events+1, nil
}

// blank is an empty exhibit, in the place where submit wants it.
func (e *Engine) blank() *exhibit {
	x := &e.inHand
	if e.docket != nil {
		x = &spare(&e.docket.filings).exhibit
	}
	*x = exhibit{}
	return x
}

func (e *Engine) submit() {
	if e.docket == nil {
		e.court.hear(e.exhibit)
	} else {
		e.docket.file()
	}
}

// inTurn delivers something other than a verdict, after the verdicts of all earlier frames.
func (e *Engine) inTurn(deliver func()) {
	if d := e.docket; d == nil {
		deliver()
	} else {
		d.asides = append(d.asides, aside{d.events, len(d.filings), deliver})
	}
}

// file makes the exhibit in hand independent of the guard, which will move on.
func (d *Docket) file() {
	d.filings = d.filings[:len(d.filings)+1]
	f := &d.filings[len(d.filings)-1]
	f.event, f.copy = d.events, *f.frame
	if f.frame = &f.copy; f.judge == nil {
		return
	}
	from := len(d.evidence)
	d.evidence = append(d.evidence, f.step.Evidence...)
	if f.step.Evidence = d.evidence[from:]; !f.mayBeFlagged() {
		return
	}
	kept := spare(&d.dossiers)
	d.dossiers = d.dossiers[:len(d.dossiers)+1]
	f.explainer.explain(&kept.why)
	if f.explainer = kept; f.accepted != nil {
		kept.accepted, f.accepted = *f.accepted, &kept.accepted
	}
}

// spare is the place after the last item. Filling it there saves building an item and copying it.
func spare[T any](items *[]T) *T {
	count := len(*items)
	if count == cap(*items) {
		*items = slices.Grow(*items, max(count, 64))
	}
	return &(*items)[:count+1][count]
}

// Rule is the second half of Process, and empties the docket. For each examined event in turn it calls
// each, which must call deliver once. Dockets are ruled on in the order in which they were filled, and
// the engine may meanwhile fill another on another core.
func (d *Docket) Rule(each func(event int, deliver func())) {
	d.consult()
	event, heard, asides := 0, 0, d.asides
	deliver := func() {
		for ; ; heard++ {
			for ; len(asides) > 0 && asides[0].before == heard && asides[0].event == event; asides = asides[1:] {
				asides[0].deliver()
			}
			if heard == len(d.filings) || d.filings[heard].event != event {
				return
			}
			d.court.deliver(&d.filings[heard].exhibit)
		}
	}
	for ; event < d.events; event++ {
		each(event, deliver)
	}
	d.filings, d.evidence, d.dossiers, d.asides, d.events = d.filings[:0], d.evidence[:0], d.dossiers[:0], d.asides[:0], 0
}

// consult asks the advisers and the model about all the filings, because the model is quicker with many.
func (d *Docket) consult() {
	if len(d.filings) == 0 {
		return
	}
	network := d.court.network
	for i := range d.filings {
		x := &d.filings[i].exhibit
		if x.judge == nil {
			continue
		}
		x.judge.advise(x)
		if kept, ok := x.explainer.(*dossier); ok {
			x.judge.explain(&kept.why)
		}
		if network != nil {
			network.Start(&x.step)
		}
	}
	if network != nil {
		network.Finish()
	}
}

func (d *dossier) explain(why *detect.Explanation) { *why = d.why }
