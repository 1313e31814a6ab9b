package structure

import (
	"math"

	"canids/detect"
	"canids/detect/layout"
)

// rehearsal follows a page through the learning traffic, and records what it did.
type rehearsal struct {
	sheet
	lulls   *feats
	signals [][measures]*feats
	stays   []map[int32]int // how often each signal stopped dead at each value
}

func (l *learner) rehearse(stream detect.Stream, p *page, sample *layout.Sample) {
	if len(p.Signals) == 0 {
		return
	}
	l.past.recorded = 0
	r := rehearsal{sheet: newSheet(stream.Key, p, stream.Period, l.past), signals: make([][measures]*feats, len(p.Signals))}
	r.echo.anywhere = true
	open := func(kept *record, least int32) *feats {
		l.feats = append(l.feats, &feats{key: stream.Key, period: r.period, record: kept, least: least})
		return l.feats[len(l.feats)-1]
	}
	r.lulls = open(&p.Lulls, leastHalt)
	for i, s := range p.Signals {
		for kind, least := range [measures]int32{leaps: leastLeap, drops: leastDrop, sizes: math.MaxUint8, halts: leastHalt} {
			r.signals[i][kind] = open(&s.Records[kind], least)
		}
		r.stays = append(r.stays, map[int32]int{})
	}
	tracks := l.graph.add(stream.Key, p)
	for i := range sample.Frames {
		frame := &sample.Frames[i]
		fresh := i == 0 || frame.Time-r.last > longestGap*r.period
		tracks.record(frame.Time, r.motions, !fresh)
		r.take(frame, fresh)
	}
	r.endLulls(nil)
}

func (r *rehearsal) take(frame *layout.Frame, fresh bool) {
	if fresh {
		r.endLulls(nil)
		r.restart(&frame.Data)
	} else {
		r.endLulls(&frame.Data)
		r.advance(&frame.Data, slotsIn(frame.Time-r.last, r.period))
	}
	if r.last = frame.Time; r.settling {
		r.settle(func(index int, alone deed) { r.motions[index].measureJump(&alone, r.entering(index, alone.until)) })
	}
	r.Echo = max(r.Echo, min(r.echo.news, maxAmount))
}

func (r *rehearsal) entering(index int, frame int32) func(kind int, measure int32) {
	return func(kind int, measure int32) { r.signals[index][kind].add(feat{measure, r.timeOf(frame)}) }
}

// endLulls records each lull that the next payload ends, or all of them if it is nil.
func (r *rehearsal) endLulls(next *layout.Payload) {
	const dead = leastHalt + 12
	ends := false
	for i := range r.motions {
		m := &r.motions[i]
		if !m.isStill(r.now, r.tempo) && !r.isStill(r.now, r.tempo) || next != nil && m.bits.Step(m.raw, m.wide.Get(next)) == 0 {
			continue
		}
		if ends = true; !m.isStill(r.now, r.tempo) {
			continue
		}
		lull, value := m.standing(r.now), m.raw&m.Bits.Top()
		m.measureLull(&lull, r.tempo, r.entering(i, m.changed))
		// A value at which it stopped dead more than once is a rest.
		if m.abruptness(&lull, r.tempo) >= dead && !m.isDefault(m.raw) && len(m.Rests) < maxRests {
			if r.stays[i][value]++; r.stays[i][value] > 1 {
				m.Rests = append(m.Rests, value)
			}
		}
	}
	if ends && r.isStill(r.now, r.tempo) && r.isStranded() {
		r.lulls.add(feat{wait{r.pulse, r.now}.stillness(r.tempo), r.timeOf(r.changed)})
	}
}
