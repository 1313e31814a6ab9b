package structure

import (
	"canids/can"
	"canids/detect"
	"canids/detect/layout"
)

// sheet follows the signals of one page. Learning and watching both use it, so that limits are
// learned on the very measures that they will bound.
type sheet struct {
	now int32 // frames so far
	// pulse beats when any signal changes.
	pulse
	tempo    tempo
	settling bool
	motions  []motion
	echo     echo
	lull     wait // the last in which no signal changed
	period   can.Micros
	last     can.Micros // when the latest frame came
	*page
}

func newSheet(key can.Key, p *page, period can.Micros, past *echoes) sheet {
	s := sheet{page: p, period: period * can.Micros(p.Every)}
	s.tempo = newTempo(s.period)
	for _, signal := range p.Signals {
		s.motions = append(s.motions, newMotion(signal))
	}
	if len(s.motions) > 0 {
		s.echo = past.newEcho(uint64(key)<<8|uint64(p.Number), s.period)
	}
	return s
}

func (s *sheet) restart(data *layout.Payload) {
	s.now++
	s.pulse, s.settling = pulse{s.now, s.tempo.window * unit}, false
	s.echo.restart()
	for i := range s.motions {
		m := &s.motions[i]
		m.restart(m.wide.Get(data), s.now, s.tempo)
	}
}

// advance takes the page's next frame, which came so many slots after the last.
func (s *sheet) advance(data *layout.Payload, slots int32) {
	s.now++
	var fingerprint uint64
	var news, roughness int32
	for i := range s.motions {
		m := &s.motions[i]
		if raw := m.wide.Get(data); raw != m.raw {
			last, waited, pace := m.step, s.now-m.changed, m.pace
			if step := m.move(raw, s.now, slots, s.tempo); step != 0 {
				roughness += detect.Log2(2 * int64(max(step, -step)))
				s.settling = s.settling || m.pending.size > 0
				if s.echo.lag != 0 && m.isMeasurement() {
					// Signals of one page often say the same, so the others add little to the most surprising.
					this := newsOf(last, step, waited, pace)
					news = max(news, this) + min(news, this)/4
				}
			}
		}
		fingerprint = fingerprint*65599 + uint64(m.raw)
	}
	if roughness == 0 {
		return
	}
	if s.isStill(s.now, s.tempo) {
		s.lull = wait{s.pulse, s.now}
	}
	s.echo.hear(fingerprint*65599+uint64(s.now-s.changed), news, roughness, s.now)
	s.beat(s.now, s.tempo)
}

// newsOf is how hard a step was to foresee, in eighths of a bit. Filters and ramps do retrace
// their own smooth curves, so it is mostly a change of direction that counts.
func newsOf(last, step, waited, pace int32) int32 {
	switch {
	case last^step < 0:
		return 8 + detect.Log2(int64(min(waited, 16)))/2
	case max(step-last, last-step) > 1+max(step, -step)/4, waited*unit > 2*pace:
		return 4
	case step != last:
		return 1
	}
	return 0
}

// settle passes on each jump that has just proved to stand alone.
func (s *sheet) settle(use func(index int, alone deed)) {
	s.settling = false
	for i := range s.motions {
		if m := &s.motions[i]; m.pending.size > 0 {
			if alone, found := m.settle(s.now, s.tempo); found {
				use(i, alone)
			}
			s.settling = s.settling || m.pending.size > 0
		}
	}
}

// isStranded reports whether, of the signals that were last to move, one stopped where it has no cause to.
func (s *sheet) isStranded() bool {
	for i := range s.motions {
		m := &s.motions[i]
		if (s.changed-m.changed)*unit <= 2*s.pace && !m.isDefault(m.raw) {
			return true
		}
	}
	return false
}

// lullOver is the lull of the whole page that spans most of a signal's wait, if there is one.
func (s *sheet) lullOver(d *deed) wait {
	lull := s.lull
	if s.changed <= d.changed+d.frames()/4 {
		lull = wait{s.pulse, s.now}
	}
	if lull.changed > d.changed+d.frames()/4 || lull.until < d.until-d.frames()/4 {
		return wait{}
	}
	return lull
}

// timeOf turns the sheet's clock into the bus's.
func (s *sheet) timeOf(frame int32) can.Micros { return s.last - can.Micros(s.now-frame)*s.period }

// slotsIn is how many periods a gap spans, rounded up if a frame may have been missed.
func slotsIn(gap, period can.Micros) int32 {
	if !layout.Missed(gap, period) {
		return 1
	}
	return int32(min(gap/period+1, longestGap))
}
