package structure

import "canids/can"

// rhythm follows the gaps between all of a stream's frames. It tells an injection, which adds
// frames, from a takeover, and notices a sender that keeps the rate but not the old one's steady clock.
type rhythm struct {
	jitter, last can.Micros
	surplus      can.Micros // by how much the frames have run ahead of the period
	// early and late count the unsteady gaps from since until until.
	early, late  int32
	since, until can.Micros
}

// hear reports whether there are more frames than one sender would send.
func (r *rhythm) hear(now, period can.Micros) (crowded bool) {
	gap := now - r.last
	r.last = now
	r.surplus = min(max(r.surplus+period-gap-period>>4, 0), 4*period)
	if off := max(gap-period, period-gap); off > 2*r.jitter+period>>4 && off < period>>1 {
		if now-r.until > 8*period {
			r.early, r.late, r.since = 0, 0, now-gap
		}
		if r.until = now; gap < period {
			r.early = min(r.early+1, maxAmount)
		} else {
			r.late = min(r.late+1, maxAmount)
		}
	}
	return r.surplus > 2*period+min(r.jitter, period)
}

// unsteadiness needs gaps of both kinds: frames sent on an event are only early.
func (r *rhythm) unsteadiness(now, period can.Micros) sign {
	const perPair, most = 8, 28
	if now-r.until > 8*period || now-r.since > grudge {
		return sign{}
	}
	return sign{r.since, min(perPair*max(min(r.early, r.late)-1, 0), most), true}
}
