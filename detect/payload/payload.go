// Package payload measures how surprising a payload is, from how each of its nibbles usually steps.
package payload

import (
	"canids/can"
	"canids/detect"
)

const name = "payload"

// The inputs, in the order of Detector.Inputs.
const (
	inTelling      = iota // how much the stream's payloads vary: a constant one cannot betray a replay
	inCounted             // it has a counter
	inSurprise            // after the last genuine frame
	inAfterReject         // after the previous frame, if that was not genuine
	inCounterBreak        // after the last genuine frame
	inNovel               // nibbles with values never learned
	inStrange             // those of them that have not been sent unopposed since
	inChanged             // the share of bytes that differ from the last genuine frame
	inRepeat              // the same as the previous frame
	inRepeatReject        // the same as the last frame that was not genuine
	inBypassed            // the next frame follows the last genuine one better than this one
	inBusSurprise         // the recent share of very surprising frames on the bus
)

// Detector is the measure of payload surprise.
var Detector = detect.Detector{
	Name: name,
	Inputs: []string{
		"telling", "counted", "surprise", "after_reject", "counter_break", "novel", "strange", "changed",
		"repeat", "repeat_reject", "bypassed", "bus_surprise",
	},
	Learn: learn,
	Open:  open,
}

const (
	// noveltyCost is what a value never seen adds to a misfit, in eighths of a bit.
	noveltyCost = 3 * 8
	// wildCost beyond a stream's high cost takes several nibbles doing what they never do.
	wildCost = 24 * 8
	// randomStrangers is how many nibbles with unknown values a random payload has at least.
	randomStrangers = 4
	// siegeFrames is for how many genuine frames a rejected one is remembered.
	siegeFrames = 8
)

type stream struct {
	// high is the learned high cost, recent the mean of the last unopposed frames, and limit the highest that is ordinary.
	high, recent, limit    int32
	telling                uint8 // the evidence, which the profile fixes
	anyRejected, wellKnown bool
	scrambles              detect.Scrambles
	calm                   int // genuine frames since the last rejected one
	frames                 int64
	foreseen               foresight
	table
	rejected can.Frame
}

// foresight is a frame's cost after the one before, as it was worked out while the frame was a rival.
type foresight struct {
	frame int64
	time  can.Micros
	cost  int32
}

type watcher struct {
	streams []stream
	wild    detect.Share
}

func open(setup detect.Setup) (detect.Watcher, error) {
	habits, err := readSection(setup.Bus)
	if err != nil {
		return nil, err
	}
	w := &watcher{streams: make([]stream, len(setup.Bus.Streams))}
	for i, known := range setup.Bus.Streams {
		h := habits[known.Key]
		if h == nil {
			continue
		}
		w.streams[i] = stream{
			table: h.table(), high: h.High, wellKnown: known.Frames >= 50,
			telling: detect.Excess(int64(h.Usual+h.High), 16),
		}
		w.streams[i].adapt(h.Usual)
	}
	return w, nil
}

func (w *watcher) Misfit(s *detect.Sighting, frame *can.Frame) int32 {
	st := &w.streams[s.Stream]
	misfit := noveltyCost * st.strange.count(frame)
	if s.Accepted == nil {
		return misfit
	}
	if frame.Len != s.Accepted.Len {
		misfit += wildCost
	}
	cost := st.cost(frame, s.Accepted)
	// A payload that is duller than usual is hardly likelier to be real: forgers repeat themselves.
	return misfit + max(cost, (cost+2*st.recent)/3) - st.limit
}

// adapt sets the recent cost, and with it the limit, which rises while the vehicle is livelier than was learned.
func (st *stream) adapt(recent int32) { st.recent, st.limit = recent, max(st.high, recent*3/2) }

// surprise is the evidence for a cost: about 16 when usual, and 48 when high.
func (st *stream) surprise(cost int32) uint8 {
	if cost <= st.limit {
		return detect.Level(16 + 32*(cost-st.recent)/max(st.limit-st.recent, 32))
	}
	return detect.Level(48 + int32(detect.Excess(int64(cost-st.limit), 32)))
}

// perByte is the evidence that each byte of a length is worth, in 65,536ths. It saves a division.
var perByte = func() (table [256]uint32) {
	for length := range uint32(can.MaxLen) {
		table[length+1] = detect.MaxEvidence<<16/(length+1) + 1
	}
	return table
}()

func (w *watcher) Observe(s *detect.Sighting, evidence []uint8) detect.Suspicion {
	frame := s.Frame
	_ = evidence[inBusSurprise]
	var distance, changed int // from the previous frame, and from the last genuine one
	if s.Previous != nil {
		distance = frame.Distance(s.Previous)
		evidence[inRepeat] = detect.Flag(distance == 0)
	}
	if s.Accepted != nil {
		changed = distance
		if s.Accepted != s.Previous {
			changed = frame.Distance(s.Accepted)
		}
		evidence[inChanged] = uint8(uint32(changed) * perByte[max(int(frame.Len), int(s.Accepted.Len))] >> 16)
	}
	evidence[inBusSurprise] = w.wild.Evidence()
	if !s.Known {
		return 0
	}
	st := &w.streams[s.Stream]
	if st.frames++; frame.Is(can.Remote) {
		return 0
	}
	evidence[inTelling], evidence[inCounted] = st.telling, detect.Flag(st.counters != nil)
	novel, strangers := st.unseen.count(frame), int32(0)
	if novel > 0 {
		strangers = st.strange.count(frame)
		evidence[inNovel], evidence[inStrange] = detect.Excess(int64(4*novel), 1), detect.Excess(int64(4*strangers), 1)
	}
	evidence[inRepeatReject] = detect.Flag(st.anyRejected && frame.Distance(&st.rejected) == 0)
	cost := st.recent
	if s.Accepted != nil {
		cost = st.compare(s, changed == 0, evidence)
	}
	excess := cost - st.limit
	w.wild.Add(excess >= wildCost, 8)
	if novel == 0 {
		st.scrambles = 0
	} else {
		st.scrambles.Add(frame, s.Previous, s.Previous != nil && (strangers > 0 || frame.Len >= detect.LongPayload))
		s.Grounds = s.Grounds || st.scrambles.AreRandom() || strangers >= randomStrangers && st.isRandom(s)
	}
	st.follow(s, strangers, cost)
	if excess <= 0 {
		return 0
	}
	return detect.Suspicion(min(excess*int32(detect.Suspicious)/wildCost, int32(detect.Certain)-1))
}

// isRandom reports whether the frame is as unlike the one before it as it is unlike the real ones.
// A new state of the vehicle brings strange values too, but then keeps them.
func (st *stream) isRandom(s *detect.Sighting) bool {
	return st.wellKnown && !s.Genuine && s.Previous != nil && st.cost(s.Frame, s.Previous)-st.limit >= wildCost
}

// follow adapts to what the real sender does while nobody contradicts it.
func (st *stream) follow(s *detect.Sighting, strangers, cost int32) {
	switch {
	case !s.Genuine:
		st.rejected, st.anyRejected, st.calm = *s.Frame, true, 0
	case st.anyRejected && st.calm < siegeFrames:
		st.calm++
	default:
		st.adapt(st.recent + (cost-st.recent+4)>>3)
		if strangers > 0 {
			st.strange.remove(s.Frame.Payload())
		}
	}
}

// compare sets the frame against its neighbours, and returns its cost after the last genuine frame.
func (st *stream) compare(s *detect.Sighting, repeats bool, evidence []uint8) int32 {
	cost := st.foreseen.cost
	if st.foreseen.frame != st.frames || st.foreseen.time != s.Frame.Time {
		cost = st.cost(s.Frame, s.Previous)
	}
	if s.Previous != s.Accepted {
		evidence[inAfterReject], cost = st.surprise(cost), st.cost(s.Frame, s.Accepted)
	}
	evidence[inSurprise] = st.surprise(cost)
	_, broken := st.brokenCounter(s)
	evidence[inCounterBreak] = detect.Flag(broken)
	if len(s.Rivals) > 0 {
		next := s.Rivals[0]
		st.foreseen = foresight{st.frames + 1, next.Time, st.cost(next, s.Frame)}
		if evidence[inBypassed] = 64; !repeats {
			evidence[inBypassed] = detect.Level(64 + (st.foreseen.cost-st.cost(next, s.Accepted))/4)
		}
	}
	return cost
}

func (st *stream) brokenCounter(s *detect.Sighting) (at uint8, broken bool) {
	for _, c := range st.counters {
		if c.breaks(s.Frame, s.Accepted) {
			return c.byte, true
		}
	}
	return 0, false
}

func (w *watcher) Explain(s *detect.Sighting, why *detect.Explanation) {
	if !s.Known || s.Accepted == nil {
		return
	}
	st, key := &w.streams[s.Stream], s.Frame.Key()
	unseen, where := st.unseen.unusual(s.Frame, s.Accepted)
	at, broken := st.brokenCounter(s)
	switch {
	case unseen == 1:
		why.Say("byte %d of %s was %02X, which it never is", where, key, int(s.Frame.Data[where]))
	case unseen > 1:
		why.Say("%d bytes of %s held values that they never do", unseen, key)
	case broken:
		why.Say("the counter in byte %d of %s was out of sequence", int(at), key)
	case st.cost(s.Frame, s.Accepted) > st.limit+wildCost/4:
		why.Say("the payload of %s does not follow from the last real one", key)
	}
}
