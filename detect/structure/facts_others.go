package structure

import (
	"math"

	"canids/can"
	"canids/detect/relation"
)

// chorus adds up what the other signals of a page did. Each family counts once.
type chorus struct {
	families      uint64
	voices, total int32
	loud          int32 // the voices that went beyond their precedents
	kin           int32 // the most from the chief's own family
}

func (c *chorus) add(chief, other *witness, points int32) {
	switch family := uint64(1) << (other.Family % 64); {
	case other.Family == chief.Family:
		c.kin = max(c.kin, points+1)
	case c.families&family == 0:
		c.families, c.voices, c.total = c.families|family, c.voices+1, c.total+min(points, upheaval)
		c.loud += count(points > ripple)
	}
}

// company is what the rest of a page did during one signal's deed.
type company struct {
	// jumped is at its step; jumpedIn and halted are at the start of its wait.
	jumped, jumpedIn, halted chorus
	lively, moved, defaulted int32
}

func (w *witness) companyIn(d *deed, lulled bool) (c company) {
	p := w.panel
	for i := range p.witnesses {
		other := &p.witnesses[i]
		if other == w {
			continue
		}
		if jump := other.jumpNear(d.until); jump != nil && d.size > 0 {
			c.jumped.add(w, other, other.jumpExcess(jump))
			c.defaulted += count(other.kindOf(jump) == drops)
		}
		if c.lively += count(other.pace < p.tempo.settle*unit); !lulled {
			continue
		}
		if jump := other.jumpNear(d.changed); jump != nil {
			c.jumpedIn.add(w, other, other.jumpExcess(jump))
		}
		lull := other.standing(p.now)
		if d.size > 0 && other.woke.until >= d.until {
			lull = other.woke
		}
		switch early := (d.changed - lull.changed) * unit; {
		case early < -d.pace:
			c.moved++
		case early <= 2*lull.pace:
			c.halted.add(w, other, other.haltExcess(&lull))
		}
	}
	return c
}

func (f *facts) ofPage(w *witness, d *deed, lulled bool) {
	p, c := w.panel, w.companyIn(d, lulled)
	f.state("signals", log(int32(len(p.witnesses))))
	f.state("others_lively", min(c.lively, 6))
	f.state("others_moved", min(c.moved, 6))
	f.state("others_defaulted", c.defaulted)
	f.accuse("others_jumped", c.jumped.voices)
	f.accuse("others_jumps", c.jumped.total)
	f.state("kin_jump", c.jumped.kin)
	f.accuse("others_jumped_in", c.jumpedIn.voices)
	f.accuse("others_jumps_in", c.jumpedIn.total)
	f.state("kin_jump_in", c.jumpedIn.kin)
	f.accuse("others_halted", c.halted.voices)
	f.accuse("others_halts", c.halted.total)

	lull := p.lullOver(d)
	whole, stillness := lulled && lull.frames() > 0, lull.stillness(p.tempo)
	f.state("page_still", count(whole))
	f.accuse("page_stillness", when(whole, stillness))
	f.accuse("page_stiller_than_learned", when(whole, stillness-int32(p.Lulls[first])))
	f.accuse("page_stiller_than_third_learned", when(whole, stillness-int32(p.Lulls[third])))
	f.state("switches_at_step", p.switches.thrownNear(p.timeOf(d.until), p.period))
	f.state("switches_at_halt", when(lulled, p.switches.thrownNear(p.timeOf(d.changed), p.period)))
	f.accuse("echo", min(p.echo.news, 254)/2)
}

// parting is how a deed looks beside a partner.
type parting struct {
	// alone is 0 if the partner did not step as well, and home is high if the step led back to how the two used to lie.
	alone, home int32
	// These are high if the step or the wait took the two far apart.
	stepped, waited int32
}

func (w *witness) partingFrom(l link, d *deed, lulled bool, tick uint8, now can.Micros) (found parting) {
	const calm, longest = 60, 150 // in ticks
	p, r := w.panel, relation.Residual{Own: w.trail, Partner: l.partner.trail, Slope: l.Slope, Now: tick}
	floor, late := int64(l.Spread+w.Grain), int32(0)
	if d.size > 0 {
		late = int32((now-p.timeOf(d.until))/relation.Tick) + 2
		after := max(late-3, 0)
		gap := min(log(r.Between(late, after)), log(r.Between(late+1, 0)))
		found.home = gap - log(r.Homecoming(late+longest, late+12, after)+floor)
		found.alone, found.stepped = gap-log(d.step), gap-log(r.Swing(late+calm, late)+floor)
	}
	if lulled {
		early := int32(min((now-p.timeOf(d.changed))/relation.Tick, longest)) + 2
		found.waited = log(r.Between(early, late)) - log(r.Swing(early+calm, early)+floor)
	}
	return found
}

// partnerLeft is the closest partner that did not share a deed's step, or that moved well away during its wait.
func (w *witness) partnerLeft(d *deed, tick uint8, now can.Micros) *witness {
	const twice, nearlyAll = 8, -2
	lulled := w.panel.isLull(d)
	for _, l := range w.links {
		if !l.partner.isPresent(now) {
			continue
		}
		if found := w.partingFrom(l, d, lulled, tick, now); found.waited >= twice || d.size > 0 && found.alone >= nearlyAll {
			return l.partner
		}
	}
	return nil
}

func (f *facts) ofPartners(w *witness, d *deed, lulled bool, tick uint8, now can.Micros) {
	least := parting{alone: math.MaxInt32, stepped: math.MaxInt32, waited: math.MaxInt32}
	var closest parting
	var present, closeness, still, jumped, home int32
	for _, l := range w.links {
		other, page := l.partner, l.partner.panel
		if !other.isPresent(now) {
			continue
		}
		found := w.partingFrom(l, d, lulled, tick, now)
		if present++; present == 1 {
			closest, closeness = found, l.Closeness
		}
		least = parting{alone: min(least.alone, found.alone), stepped: min(least.stepped, found.stepped), waited: min(least.waited, found.waited)}
		home = max(home, found.home)
		still += count(other.isStill(page.now, page.tempo) || page.timeOf(other.woke.until) > w.panel.timeOf(d.changed)+shortestLull)
		apart := page.timeOf(other.jumps[0].until) - w.panel.timeOf(d.until)
		jumped += count(other.jumps[0].size > 0 && apart.Abs() < hearing)
	}
	// Beside a partner that never moves, it shows whether the step lasted, and how large it was for the time.
	self := w.partingFrom(link{partner: w}, d, false, tick, now)
	f.state("step_lasted", self.alone)
	f.accuse("step_against_swing", self.stepped)
	f.state("step_home", self.home)
	f.state("partnered", count(present > 0))
	f.state("partners", present)
	f.state("closeness", closeness)
	f.excuse("partners_gone", int32(len(w.links))-present)
	f.excuse("partners_still", when(lulled, still))
	f.excuse("partners_jumped", jumped)
	f.accuse("stepped_from_closest", closest.stepped)
	f.accuse("waited_from_closest", closest.waited)
	f.accuse("stepped_home_to_any", home)
	f.state("stepped_alone", when(present > 0, least.alone))
	f.accuse("stepped_from_all", when(present > 0, least.stepped))
	f.accuse("waited_from_all", when(present > 0, least.waited))
}

func (f *facts) ofBus(j *journal, w *witness, d *deed, lulled bool) {
	p := w.panel
	key := p.stream.key
	var step, halt struct{ unusual, around, alike, firsts stirs }
	if at := p.timeOf(d.until); d.size > 0 {
		step.unusual, step.around, step.alike = j.unusual.alongside(key, p.period, at), j.unusual.others(key, at, inStages), j.jumps.alongside(key, p.period, at)
		step.firsts = j.firsts.alongside(key, p.period, at)
	}
	if at := p.timeOf(d.changed); lulled {
		halt.unusual, halt.around, halt.alike = j.unusual.alongside(key, p.period, at), j.unusual.others(key, at, inStages), j.halts.alongside(key, p.period, at)
		halt.firsts = j.firsts.alongside(key, p.period, at)
	}
	f.excuse("stirs_at_step", step.unusual.total())
	f.excuse("greatest_stir_at_step", step.unusual[0].points)
	f.excuse("stirs_around_step", step.around.total())
	f.excuse("jumps_at_step", step.alike.total())
	f.excuse("greatest_jump_at_step", step.alike[0].points)
	f.excuse("firsts_at_step", step.firsts.total())
	f.excuse("firsts_at_halt", halt.firsts.total())
	f.excuse("stirs_at_halt", halt.unusual.total())
	f.excuse("greatest_stir_at_halt", halt.unusual[0].points)
	f.excuse("stirs_around_halt", halt.around.total())
	f.excuse("halts_at_halt", halt.alike.total())
	f.excuse("greatest_halt_at_halt", halt.alike[0].points)
}
