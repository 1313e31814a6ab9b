package structure

import (
	"math/bits"

	"canids/can"
)

func (f *facts) ofSignal(w *witness) {
	p := w.panel
	f.state("width", int32(w.bits.Width))
	f.state("widened", int32(w.bits.Width-w.Bits.Width))
	f.state("changes", log(w.Changes))
	f.state("liveliness", log(w.Changes)-log(p.stream.Frames/p.Every))
	f.state("period", log(p.period/can.Millisecond))
	f.state("noisy", count(w.Noisy))
	f.state("total", count(w.Total))
	f.state("step", log(w.Step))
	f.state("range", log(w.High-w.Low)-log(w.Step))
	f.state("filled", log(w.High-w.Low)-8*int32(w.bits.Width))
	f.state("briskness", log(w.Brisk)-log(w.Step))
	f.excuse("leaps", int32(w.Records[leaps][third]))
	f.excuse("drops", int32(w.Records[drops][third]))
}

// place is what may make a value one that the signal falls back to.
type place struct{ rest, blank, haunt, edge, remoteness int32 }

func (w *witness) placeOf(raw int32) place {
	offset, margin := w.bits.Step(w.Centre, raw), min(w.Step, (w.seen.high-w.seen.low)/8)
	return place{
		// Real signals drop to zero far more often than simulated ones, so the jury is not told it from a rest.
		rest:       count(w.restsAt(raw) || w.value(raw) == 0),
		blank:      count(isBlank(w.bits, raw)),
		haunt:      count(w.haunts(raw)),
		edge:       count(!w.Total && (offset <= w.seen.low+margin || offset >= w.seen.high-margin)),
		remoteness: w.usual.remoteness(offset),
	}
}

// smoothness is how many of the lowest bits carried on through a jump as if there had been none,
// beyond those that move anyway. If there are several, the bits above may be another field.
func (w *witness) smoothness(d *deed) (most int32) {
	for width := int32(w.bits.Width) - 1; width > 0; width-- {
		if low := d.step << (32 - width) >> (32 - width); low != d.step {
			most = max(most, 8*width-log(max(low, -low, d.around)))
		}
	}
	return most
}

func (f *facts) ofStep(w *witness, d *deed) {
	stepped, size, kind, sharpness := d.size > 0, log(d.size), w.kindOf(d), w.sharpness(d)
	f.state("stepped", count(stepped))
	f.accuse("sharpness", when(stepped, sharpness))
	f.accuse("sharper_than_learned", when(stepped, sharpness-int32(w.Records[kind][first])))
	f.accuse("sharper_than_third_learned", when(stepped, sharpness-int32(w.Records[kind][third])))
	f.accuse("sharper_than_run", when(stepped, sharpness-int32(w.usual.precedents[kind][first])))
	f.accuse("sharper_than_third_of_run", when(stepped, sharpness-int32(w.usual.precedents[kind][third])))
	f.accuse("larger_than_brisk", when(stepped, size-log(w.Brisk)))
	f.accuse("larger_than_any", when(stepped, size-int32(max(w.Records[sizes][first], w.usual.precedents[sizes][first]))))
	f.state("share_of_range", when(stepped, size-log(w.High-w.Low)))
	f.state("share_of_field", when(stepped, size-8*int32(w.bits.Width)))
	f.state("next_steps", when(d.after > 0, log(d.after)-log(w.Step)))

	// A step of a power of two may be a flag that was taken for part of the number.
	power := int32(1) << bits.Len32(uint32(d.size*2/3))
	f.state("roundness", when(stepped, size-log(max(d.size-power, power-d.size)+1)))
	f.state("smoothness", w.smoothness(d))
	f.state("low_bits_kept", when(stepped, int32(min(bits.TrailingZeros32(uint32(d.from^d.to)), 8))))
	f.state("bits_above_moved", count((d.from+d.step^d.to)>>w.bits.Width != 0))

	from, to := w.placeOf(d.from), place{}
	if stepped {
		to = w.placeOf(d.to)
	}
	f.excuse("from_rest", from.rest)
	f.state("from_blank", from.blank)
	f.excuse("from_haunt", from.haunt)
	f.state("from_edge", from.edge)
	f.state("from_remote", from.remoteness)
	f.excuse("to_rest", to.rest)
	f.state("to_blank", to.blank)
	f.excuse("to_haunt", to.haunt)
	f.state("to_remote", to.remoteness)

	earlier, p := &w.jumps[count(w.jumps[0].until == d.until)], w.panel
	since := p.timeOf(d.until) - p.timeOf(earlier.until)
	paired := stepped && earlier.size > 0 && since > 0 && since < grudge
	f.accuse("earlier_jump", when(paired, w.jumpExcess(earlier)))
	f.state("undoes_earlier", when(paired, size-log(max(d.step+earlier.step, -d.step-earlier.step)+d.around)))
}

func (f *facts) ofWait(w *witness, d *deed, lulled bool) {
	p := w.panel
	abruptness := w.abruptness(d, p.tempo)
	f.state("lulled", count(lulled))
	f.state("waited", log(min(can.Micros(d.frames())*p.period, grudge)/(10*can.Millisecond)))
	f.state("pace", log(d.pace))
	f.state("momentum", log(d.momentum)-log(w.Grain*unit))
	f.accuse("stillness", when(lulled, d.stillness(p.tempo)))
	f.accuse("stiller_than_learned", when(lulled, abruptness-int32(w.Records[halts][first])))
	f.accuse("stiller_than_third_learned", when(lulled, abruptness-int32(w.Records[halts][third])))
	f.accuse("stiller_than_run", when(lulled, abruptness-int32(w.usual.precedents[halts][first])))
	f.state("last_step", when(lulled, log(d.entry)-log(max(d.momentum/unit, w.Grain))))

	entry := w.jumpNear(d.changed)
	if !lulled || entry == nil {
		entry = &deed{}
	}
	f.state("jumped_in", count(entry.size > 0))
	f.accuse("jump_in", w.jumpExcess(entry))
	f.state("jump_in_from_default", count(entry.size > 0 && w.isDefault(entry.from)))
	f.state("jump_in_smoothness", w.smoothness(entry))
	f.state("still_before_jump_in", when(entry.size > 0, entry.stillness(p.tempo)))
}
