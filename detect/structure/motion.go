package structure

import (
	"math/bits"
	"slices"

	"canids/can"
	"canids/detect"
	"canids/detect/layout"
)

const (
	// haltWindow is for how long a halt grows more telling. Any signal may stand still for minutes.
	haltWindow = 8 * can.Second
	// settleTime is the longest wait for the steps after a jump.
	settleTime = 300 * can.Millisecond
	// shortestLull is the least that a signal must stand still for, to be heard.
	shortestLull = 500 * can.Millisecond
	// unit is 1 in the running figures, which are finer than a frame or a step.
	unit = 16
)

// tempo is a page's timing, in its own frames.
type tempo struct{ window, settle, lull int32 }

func newTempo(period can.Micros) tempo {
	period = max(period, can.Millisecond)
	return tempo{window: int32(max(haltWindow/period, 4)), settle: int32(max(settleTime/period, 1)), lull: int32(max(shortestLull/period, 2))}
}

// pulse follows how often something changes. Its clock is the count of a page's frames.
type pulse struct {
	changed int32 // when it last did
	pace    int32 // the longest of the last few waits, in units
}

func (p *pulse) beat(now int32, t tempo) {
	p.changed, p.pace = now, max(min(now-p.changed, t.window)*unit, p.pace-p.pace/8)
}

// isStill reports whether the wait for the next change is long enough to be a lull.
func (p *pulse) isStill(now int32, t tempo) bool {
	return now-p.changed >= t.lull && min(now-p.changed, 2*t.window)*unit >= 2*p.pace
}

// wait is the stretch from a pulse's last change until a later frame.
type wait struct {
	pulse
	until int32
}

func (w wait) frames() int32 { return w.until - w.changed }

// stillness sets the wait against the pace before it, in eighths of a bit.
func (w wait) stillness(t tempo) int32 {
	return detect.Log2(int64(min(w.frames(), t.window))*unit) - detect.Log2(int64(w.pace))
}

// motion follows one signal.
type motion struct {
	// wide is signal.Wide, and bits as much of it as the signal has been seen to use.
	wide, bits layout.Bits
	raw        int32 // the value of wide
	level      int32 // the sum of its steps, which does not wrap with the field
	step       int32 // the last
	recent     int32 // the largest of the last few steps, jumps aside
	momentum   int32 // the mean of the last few, in units
	brisk      int32 // signal.Brisk
	pulse
	pending deed // a jump that has yet to show that it stood alone
	woke    deed // the step that ended its last lull
	*signal
}

// deed is a wait and the step that ended it, if any has. A jump is a step much larger than those
// before it. If it is also much larger than those after, it stood alone, which nothing with inertia does.
type deed struct {
	wait
	step, size int32 // size is for each frame that the step spans
	from, to   int32
	// around is the largest step near it, and after the largest of those that followed.
	around, after int32
	// entry is the step that began the wait, and momentum the signal's at that time.
	entry, momentum int32
}

func newMotion(s *signal) motion {
	return motion{wide: s.Wide, bits: s.Bits, brisk: s.Brisk, signal: s}
}

// restart takes a value that does not follow from the last.
func (m *motion) restart(raw, now int32, t tempo) {
	m.raw, m.pulse, m.recent, m.momentum, m.pending = raw, pulse{now, t.window * unit}, m.brisk, unit, deed{}
}

// standing is the deed of having stayed put until now.
func (m *motion) standing(now int32) deed {
	return deed{wait: wait{m.pulse, now}, from: m.raw, to: m.raw, around: m.recent, entry: m.step, momentum: m.momentum}
}

func (m *motion) stepping(raw, step, size, now int32) deed {
	d := m.standing(now)
	d.to, d.step, d.size = raw, step, size
	return d
}

// move takes a new value, so many slots after the last, and returns its step.
func (m *motion) move(raw, now, slots int32, t tempo) int32 {
	step := m.bits.Step(m.raw, raw)
	if step == 0 {
		m.raw = raw
		return 0
	}
	size := max(step, -step)
	if (raw^m.raw)>>(m.bits.Width&31) != 0 && size <= m.bits.Top()/4 {
		m.widen(raw, step)
	}
	if slots > 1 {
		size = (size + slots - 1) / slots
	}
	if m.isStill(now, t) {
		m.woke = m.stepping(raw, step, size, now)
	}
	switch p := &m.pending; {
	case size >= 2*m.recent+1 && size > p.size:
		around := max(m.recent, p.size)
		*p = m.stepping(raw, step, size, now)
		p.around = around
		if m.pace > t.settle*unit {
			// Its next step would come too late to show whether this one stood alone.
			p.around = max(p.around, m.Step)
		}
	case p.size > 0:
		p.around, p.after = max(p.around, size), max(p.after, size)
	default:
		m.recent = max(size, m.recent-(m.recent+7)/8)
	}
	m.momentum += (min(size, m.recent)*unit - m.momentum) >> 2
	m.beat(now, t)
	m.raw, m.level, m.step = raw, m.level+step, step
	return step
}

// widen takes in the bits that a step carried into, as when the vehicle goes faster than it did while learning.
func (m *motion) widen(raw, step int32) {
	carried := (m.raw + step) ^ m.raw
	for m.bits.Width < m.wide.Width && (carried&(raw^m.raw))>>m.bits.Width&1 != 0 {
		m.bits.Width, m.bits.BigEndian = m.bits.Width+1, m.wide.BigEndian
	}
}

// settle returns the pending jump once enough has followed to show that it stood alone.
func (m *motion) settle(now int32, t tempo) (alone deed, found bool) {
	if now-m.pending.until < min(3+2*m.pace/unit, t.settle) {
		return alone, false
	}
	alone, m.pending = m.pending, deed{}
	if alone.size < 2*alone.around {
		m.recent = max(alone.size, alone.around)
		return alone, false
	}
	return alone, true
}

// sharpness sets a jump against the steps around it and the signal's brisk ones, in eighths of a bit.
func (m *motion) sharpness(j *deed) int32 {
	around := int64(max(j.around, m.Grain))
	if !m.Total && !m.isMeasurement() {
		around = max(around, int64(m.Step)) // It leaps about as a rule, however calm it was just now.
	}
	return detect.Log2(int64(j.size)) - (2*detect.Log2(around)+detect.Log2(max(around, int64(m.brisk))))/3
}

// abruptness is stillness, and more for having stopped from large steps. What slows down ends on small ones.
func (m *motion) abruptness(d *deed, t tempo) int32 {
	stillness := d.stillness(t)
	return stillness + min(detect.Log2(int64(d.momentum/unit/m.Grain))/2, stillness/2)
}

// value leaves out the bits that the signal is not known to use.
func (m *motion) value(raw int32) int32 { return raw & m.bits.Top() }

// isBlank reports whether a value may stand for "not available" or "error", which senders switch to
// at any time. Those are all ones or just below, or ones and then zeros.
func isBlank(field layout.Bits, raw int32) bool {
	value := raw & field.Top()
	gaps := uint32(field.Top() - value)
	return gaps < uint32(field.Width/4+1) || value == field.Top()>>1 || value != 0 && bits.OnesCount32(gaps+1) == 1 && gaps >= 127
}

// isDefault reports whether a value is one that signals fall back to.
func (m *motion) isDefault(raw int32) bool {
	return m.value(raw) == 0 || m.restsAt(raw) || isBlank(m.bits, raw)
}

// isMeasurement leaves out totals, and what leaps about its range as the entries of a table do.
func (s *signal) isMeasurement() bool { return !s.Total && s.Step <= max((s.High-s.Low)/6, 2) }

// restsAt reports whether the signal was seen to stay at a value.
func (s *signal) restsAt(raw int32) bool { return slices.Contains(s.Rests, raw&s.Bits.Top()) }
