package structure

// plateauSign is for a page in which three or more live signals jumped together, two of them to no
// default, and all have stood still since. The jury would excuse it for any stir in other IDs, since
// simulated ECUs never react to a forgery. Real ones do.
func (p *panel) plateauSign() sign {
	if !p.live || !p.isStill(p.now, p.tempo) || p.last-p.timeOf(p.changed) > grudge {
		return sign{}
	}
	var cliffs, strange record
	for i := range p.witnesses {
		w := &p.witnesses[i]
		if jump := w.jumpNear(p.changed); jump != nil && w.Noisy {
			excess := w.jumpExcess(jump)
			cliffs.add(excess)
			strange.add(when(w.kindOf(jump) == leaps && !w.haunts(jump.to), excess))
		}
	}
	stillness := wait{p.pulse, p.now}.stillness(p.tempo) - max(int32(p.Lulls[first]), leastHalt)
	// Each of these alone is ordinary.
	return sign{p.timeOf(p.changed), 3 * min(stillness, int32(cliffs[third]), int32(strange[second])), true}
}
