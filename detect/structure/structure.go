// Package structure detects a masquerade, in which forged frames take the place of the real ones and
// keep their timing. It learns each message's counters, checksum and signals, and which signals
// follow which, and weighs together the signs that one ID has left the rest of the vehicle.
package structure

import (
	"cmp"

	"canids/can"
	"canids/detect"
	"canids/detect/layout"
)

const name = "structure"

// The inputs, in the order of Detector.Inputs. Each sets a frame against the last genuine one.
const (
	inSealed        = iota // the message has a checksum
	inChecksumWrong        // 64 if bits that it may not cover could be the cause
	inCounterOff           // every counter is out of sequence; 64 if lost frames could be the cause
	inSignals              // how many signals the frame carries
	inJump                 // the largest step of a signal, against that signal's scale
	inJumps                // how many signals step by three times their scale
)

// Detector is the masquerade detector.
var Detector = detect.Detector{
	Name:   name,
	Inputs: []string{"sealed", "checksum_wrong", "counter_off", "signals", "jump", "jumps"},
	Aloof:  true,
	Learn:  learn,
	Open:   open,
}

const (
	// After these, what a stream does is no evidence: the bus waking, when ECUs test themselves, and
	// an injection, a flood or a silence, when the genuine sequence is in doubt.
	afterWaking  = 3 * can.Second
	afterTrouble = 1500 * can.Millisecond
	// afterTurmoil is longer, because ECUs that were fuzzed or starved fall into fault modes seconds later.
	afterTurmoil = 5 * can.Second

	doubtful = 64
)

type watcher struct {
	critic
	streams []stream // with no message if nothing was learned of them
	report  func(detect.Finding)
	needed  int32
	past    echoes
	court
	witnesses   []*witness
	trustedFrom can.Micros
	nextTick    can.Micros
	polled      bool
	notices     int
}

func open(setup detect.Setup) (detect.Watcher, error) {
	trained, err := embeddedJury()
	if err != nil {
		return nil, err
	}
	// The jury has allowed for the length of the lesson already.
	even := enough - experience(setup.Bus)
	return OpenWith(setup, func(h *Hearing) int32 { return even + trained.Weigh(h.Facts) - beyondDoubt })
}

// OpenWith opens the detector with something else in the jury's place, as training it needs.
func OpenWith(setup detect.Setup, points func(*Hearing) int32) (detect.Watcher, error) {
	messages, err := readSection(setup.Bus)
	if err != nil {
		return nil, err
	}
	w := &watcher{
		critic:  make(critic, len(setup.Bus.Streams)),
		streams: make([]stream, len(setup.Bus.Streams)),
		court:   court{journal: newJournal(), learned: setup.Bus.Duration, points: points},
		report:  setup.Report, needed: int32(setup.Sensitivity.Scale(int64(enough - experience(setup.Bus)))),
	}
	witnesses := map[address]*witness{}
	for i, known := range setup.Bus.Streams {
		if m := messages[known.Key]; m != nil && known.Period > 0 {
			w.streams[i].open(known, m, witnesses, &w.past)
			w.critic[i] = w.streams[i].seal
		}
	}
	for _, witness := range witnesses {
		witness.meet(witnesses)
		w.witnesses = append(w.witnesses, witness)
	}
	return w, nil
}

func (w *watcher) Observe(s *detect.Sighting, evidence []uint8) detect.Suspicion {
	frame := s.Frame
	if !s.Known || !w.streams[s.Stream].fits(frame) {
		return 0
	}
	st := &w.streams[s.Stream]
	var before *layout.Payload
	offSequence := false
	if s.Accepted != nil && s.Accepted.Len == frame.Len {
		before = &s.Accepted.Data
		if offSequence = st.offSequence(before, &frame.Data, 1); offSequence {
			evidence[inCounterOff] = max(doubtful, detect.Flag(st.offSequence(before, &frame.Data, st.slotsSince(s.Accepted, frame))))
		}
	}
	err, wrong := st.checksumError(before, &frame.Data)
	if evidence[inSealed] = detect.Flag(st.Checksum != nil); err != 0 {
		evidence[inChecksumWrong] = max(doubtful, detect.Flag(wrong))
	}
	p := st.panelOf(&frame.Data)
	if p != nil && len(p.motions) > 0 && before != nil {
		p.describe(frame, evidence)
	}

	if st.rhythm.hear(frame.Time, st.period) {
		st.distrust(frame.Time)
	}
	if !s.Genuine {
		st.steady, st.slip = 0, inSequence
		return 0
	}
	gap := frame.Time - st.last
	if before == nil || gap > longestGap*st.period {
		st.restart(frame.Time, w.unusual)
	} else {
		st.followChecksum(before, &frame.Data, frame.Time, err, wrong)
		st.misread = st.misread || err != 0 && p != nil && st.stirsQuietSum(before, &frame.Data, p.Busy)
		if len(st.Counters) > 0 {
			if slip := st.followCounters(before, &frame.Data, gap, offSequence); slip != inSequence {
				st.noteSlip(slip, frame.Time)
			}
		}
	}
	st.last, st.heard = frame.Time, true
	if p != nil {
		p.follow(frame, w)
	}
	if st.novelty.due.Happened {
		w.notice(st, p, frame)
	}
	if st.alarmed && w.judge(st, frame) {
		s.Convicted = cmp.Or(s.Convicted, detect.Masquerade)
	}
	return 0
}
