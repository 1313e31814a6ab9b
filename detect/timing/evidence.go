package timing

import (
	"canids/detect"
)

// The inputs, in the order of Detector.Inputs.
const (
	inUnscheduled = iota // the stream has no period
	inMixed              // the learned share of frames between slots
	inExperience         // how many frames were learned
	inSlow               // the period against the wait: how much of it can be seen ahead
	inScatter            // the ordinary offset against the period
	inSeldom             // the learned mean time between frames
	inFresh              // there is no phase yet
	inRejected           // the frame is not the genuine one
	inEarly              // against the ordinary offset
	inLate               // against the ordinary offset
	inPhase              // the offset against the period
	inMissed             // empty slots just before
	inRivalled           // another frame wants the slot
	inMargin             // by how much this one wins it
	inGap                // since the previous frame, against the usual
	inGapRarity          // among the learned gaps
	inNextGapRarity
	inShortGap      // the shortest learned gap against this one
	inNextGap       // how soon the next frame follows
	inRate          // the recent rate against the highest learned
	inLongRate      // the rate over many seconds against the learned one
	inStirred       // how far the stream has outrun its earlier rate since the bus was last calm
	inStreamRejects // the recent share of this stream's frames
	inBusRejects    // the recent share among streams that never sent extra frames
	inBusUnrest     // how many of their frames were surplus in the last seconds
	inDisputes      // how often lately the genuine frame has contradicted a rejected one
	inSinceWake
)

func (st *stream) describe(s *detect.Sighting, p *placement, evidence []uint8) {
	_ = evidence[inSinceWake]
	evidence[inFresh], evidence[inRejected] = detect.Flag(p.fresh), detect.Flag(!p.genuine)
	if st.period > 0 && !p.fresh {
		// Jitter's sign cannot be predicted, so nothing branches on it.
		early := p.offset >> 63
		stray := detect.Excess(int64(p.offset.Abs()), int64(st.Early&early|st.Late&^early))
		evidence[inEarly], evidence[inLate] = stray&uint8(early), stray&^uint8(early)
		evidence[inPhase] = detect.Level(int32(64 + 64*p.offset/st.period))
		evidence[inMissed] = detect.Excess(int64(3*(p.missed+st.owed)), 1)
		if p.caughtUp {
			evidence[inMissed] = detect.MaxEvidence
		}
	}
	if p.rivalled {
		evidence[inRivalled], evidence[inMargin] = detect.MaxEvidence, detect.Level(64+p.margin/2)
	}
	if s.Previous != nil {
		gap := detect.Log2(int64(s.Frame.Time - s.Previous.Time))
		evidence[inGap] = detect.Level(96 + 3*(gap-st.logs.usual)/2)
		evidence[inGapRarity] = st.rarity[gapClass(gap)]
		evidence[inShortGap] = detect.Level(2 * (st.logs.shortest - gap))
	}
	if len(s.Rivals) > 0 {
		gap := detect.Log2(int64(s.Rivals[0].Time - s.Frame.Time))
		evidence[inNextGap] = detect.Level(16 + 3*(st.logs.usual-gap)/2)
		evidence[inNextGapRarity] = st.rarity[gapClass(gap)]
	}
	evidence[inRate] = detect.Level(32 + 3*(detect.Log2(st.load)-st.logs.burst)/2)
	evidence[inLongRate] = detect.Level(32 + 2*(detect.Log2(st.longLoad)-st.logs.longLoad))
	if earlier := max(st.calmLoad, st.meanLongLoad); st.longLoad > 2*earlier {
		evidence[inStirred] = detect.Excess(2*(st.longLoad-2*earlier), earlier+rateUnit)
	}
	if st.rejects > 0 || st.disputes > 0 {
		evidence[inStreamRejects], evidence[inDisputes] = detect.Level(int32(st.rejects>>9)), detect.Excess(int64(2*st.disputes), 1)
	}
}
