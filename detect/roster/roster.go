// Package roster notices IDs and lengths that the profile does not know, and a bus that is busier than it should be.
package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"canids/can"
	"canids/detect"
)

// The inputs, in the order of Detector.Inputs.
const (
	inUnknown      = iota
	inWrongLength  // or a remote request for an ID that never had one
	inAcquaintance // how many frames this unknown ID has sent
	inOutranks     // the share of the bus's traffic that this unknown ID beats in arbitration
	inUnknownShare // of recent frames
	inNewShare     // of recent frames: an ID or a length seen for the first time
	inBusRate      // against the learned one
)

// Detector is the check of IDs and lengths.
var Detector = detect.Detector{
	Name:     "roster",
	Inputs:   []string{"unknown", "wrong_length", "acquaintance", "outranks", "unknown_share", "new_share", "bus_rate"},
	Decisive: true,
	Open:     open,
}

// NewID is the notice of an ID that learning never saw.
const NewID detect.Kind = "new-id"

const (
	// noticeAfter frames on a calm bus, an unknown ID is taken for a feature of the vehicle.
	noticeAfter = 3
	// maxNotices bounds what one run reports, because the pool forgets IDs.
	maxNotices = 64
	// A run of frames under floodGap apart is faster than any ECU's task, and no transfer lasts floodRun.
	floodGap = 900
	floodRun = 1000
	// headlongRun is how far one payload, sent again and again, must run ahead of the fastest ECU's task.
	fastestTask, headlongRun = 4500, 20 * can.Millisecond
	// fuzzCrowd is more new IDs than all ECUs send once at key-on.
	fuzzCrowd = 48
	// fuzzShare of first-time IDs, in 65,536ths, is more than a waking ECU brings.
	fuzzShare = 1 << 16 / 8
)

type stream struct {
	frames    int64
	hurried   int64 // a leaky count of frames under floodGap apart
	headlong  can.Micros
	scrambles detect.Scrambles
	rank      uint8
}

// shapes has a bit for each length that a known stream's frames may have, and one for a remote request.
type shapes [2]uint64

const remoteShape = can.MaxLen + 1

func (s *shapes) add(shape uint8)      { s[shape/64%2] |= 1 << (shape % 64) }
func (s *shapes) has(shape uint8) bool { return s[shape/64%2]>>(shape%64)&1 != 0 }

type watcher struct {
	setup          detect.Setup
	streams        []stream
	shapes         []shapes
	lengthFormats  []string // for each known stream, how to tell of a wrong length
	ranks          []rank
	gap            int64 // between frames on the bus, in 256ths of a microsecond
	usualGapLog    int32
	last           can.Micros
	unknown, fresh detect.Share
	newcomers      int64 // a leaky count of first-time IDs
	strangers      detect.Bucket
	noticed        []can.Key
}

// rank is a known ID's place in arbitration, with the evidence for an ID that beats it.
type rank struct {
	priority uint32
	beaten   uint8
}

func priorityOf(key can.Key) uint32 {
	if key.Extended() {
		return key.ID()
	}
	return key.ID() << 18
}

func open(setup detect.Setup) (detect.Watcher, error) {
	w := &watcher{setup: setup, streams: make([]stream, setup.Streams()), noticed: make([]can.Key, 0, maxNotices)}
	known := slices.Clone(setup.Bus.Streams)
	w.shapes = make([]shapes, len(known))
	frames := int64(1)
	for i, learned := range known {
		for _, length := range learned.Lengths {
			w.shapes[i].add(uint8(length))
		}
		if learned.Remote {
			w.shapes[i].add(remoteShape)
		}
		usual := strings.ReplaceAll(strings.Trim(fmt.Sprint(learned.Lengths), "[]"), " ", " or ")
		w.lengthFormats = append(w.lengthFormats, "%s had a length of %d, normally "+cmp.Or(usual, "no data at all"))
		frames += learned.Frames
	}
	w.gap = max(int64(min(setup.Bus.Duration, 1<<50))<<8/frames, 1)
	w.usualGapLog = detect.Log2(w.gap)

	slices.SortFunc(known, func(a, b detect.Stream) int { return cmp.Compare(priorityOf(a.Key), priorityOf(b.Key)) })
	beaten := frames
	for _, learned := range known {
		w.ranks = append(w.ranks, rank{priorityOf(learned.Key), uint8(beaten * detect.MaxEvidence / frames)})
		beaten -= learned.Frames
	}
	return w, nil
}

func (w *watcher) Observe(s *detect.Sighting, evidence []uint8) detect.Suspicion {
	frame := s.Frame
	if frame.Time > s.Resumed {
		w.gap += (int64(frame.Time-w.last)<<8 - w.gap) >> 7
	}
	w.last = frame.Time
	evidence[inBusRate] = detect.Level(48 + 4*(w.usualGapLog-detect.Log2(w.gap)))
	if s.Known && w.unknown|w.fresh == 0 && !w.hasWrongLength(s) {
		return 0 // as for most frames
	}
	st := &w.streams[s.Stream]
	if !s.Known {
		w.meet(s, st)
		evidence[inUnknown], evidence[inAcquaintance] = detect.MaxEvidence, detect.Level(detect.Log2(st.frames)*3/2)
		evidence[inOutranks] = st.rank
	}
	wrongLength := w.hasWrongLength(s)
	isNew := s.First && !s.Known || wrongLength
	w.unknown.Add(!s.Known, 8)
	w.fresh.Add(isNew, 8)
	evidence[inWrongLength] = detect.Flag(wrongLength)
	evidence[inUnknownShare], evidence[inNewShare] = w.unknown.Evidence(), w.fresh.Evidence()
	s.Grounds = s.Grounds || w.hasGrounds(s, st, wrongLength)

	switch {
	case !s.Known && (st.hurried >= floodRun || s.First && w.fresh >= fuzzShare && w.newcomers >= detect.UnknownStreams):
		return detect.Certain
	case !s.Known && (st.isRampant(frame) || s.First && w.newcomers >= fuzzCrowd):
		s.Grounds = true
		return detect.Damning
	case !s.Known || wrongLength:
		return detect.Suspicious + detect.Suspicion(evidence[inUnknownShare]/2)
	}
	return 0
}

// isRampant reports whether an unknown ID floods, or has nothing but random payloads.
func (st *stream) isRampant(frame *can.Frame) bool {
	return st.headlong >= headlongRun || frame.ID == 0 && st.frames > 1 || st.scrambles.AreRandom()
}

// hasGrounds tells an attack from a feature of the vehicle that learning missed, which brings a few IDs at an ECU's pace.
func (w *watcher) hasGrounds(s *detect.Sighting, st *stream, wrongLength bool) bool {
	const crowd, wellKnown = 12, 100
	if s.Known {
		return wrongLength && !s.Genuine && w.setup.Bus.Streams[s.Stream].Frames >= wellKnown
	}
	floodRivals := 5
	if st.rank == detect.MaxEvidence {
		floodRivals = 3 // An honest ID may come every 5 ms, but hardly outranks all the others too.
	}
	return len(s.Rivals) >= floodRivals || s.Frame.ID == 0 || s.First && w.strangers.Pour(s.Frame.Time, can.Second, crowd)
}

func (w *watcher) hasWrongLength(s *detect.Sighting) bool {
	switch {
	case !s.Known:
		return s.Previous != nil && s.Previous.Len != s.Frame.Len
	case s.Frame.Is(can.Remote):
		return !w.shapes[s.Stream].has(remoteShape)
	}
	return !w.shapes[s.Stream].has(s.Frame.Len)
}

// meet keeps track of an unknown ID.
func (w *watcher) meet(s *detect.Sighting, st *stream) {
	key := s.Frame.Key()
	if s.First {
		*st = stream{}
		at, _ := slices.BinarySearchFunc(w.ranks, priorityOf(key), func(r rank, priority uint32) int {
			return cmp.Compare(r.priority, priority)
		})
		if at < len(w.ranks) {
			st.rank = w.ranks[at].beaten
		}
		if w.newcomers++; w.fresh == 0 {
			w.newcomers = 1
		}
	}
	st.frames++
	if s.Previous != nil {
		st.follow(s.Frame, s.Previous)
	}
	if st.frames == noticeAfter && !s.Turmoil && !s.Excused && len(s.Rivals) <= 2 && len(w.noticed) < maxNotices && !slices.Contains(w.noticed, key) {
		w.noticed = append(w.noticed, key)
		w.setup.Report(detect.Finding{
			Kind: NewID, Keys: []can.Key{key}, Forged: s.Frame, Reason: fmt.Sprintf("%s was not seen while learning", key),
		})
	}
}

// follow sets an unknown ID's frame against its last, for the signs of a flood and of fuzzing.
func (st *stream) follow(frame, previous *can.Frame) {
	gap := frame.Time - previous.Time
	st.hurried = min(max(st.hurried+1-int64(gap)/floodGap, 0), 2*floodRun)
	if st.headlong += fastestTask - gap; frame.Distance(previous) > 0 {
		st.headlong = min(st.headlong, 0)
	}
	st.headlong = min(max(st.headlong, -detect.Lull), 2*headlongRun)
	st.scrambles.Add(frame, previous, frame.Len >= detect.LongPayload)
}

func (w *watcher) Explain(s *detect.Sighting, why *detect.Explanation) {
	key := s.Frame.Key()
	switch {
	case !s.Known && len(s.Rivals) > 1:
		gap := (s.Rivals[len(s.Rivals)-1].Time - s.Frame.Time).Milliseconds() / float64(len(s.Rivals))
		why.Say("%s is not one of this bus's IDs, and arrived every %.2f ms", key, gap)
	case !s.Known && w.newcomers > 2:
		why.Say("%s is not one of this bus's IDs, nor are %d others that came just before it", key, int(w.newcomers-1))
	case !s.Known:
		why.Say("%s is not one of this bus's IDs", key)
	case !w.hasWrongLength(s):
		return
	case s.Frame.Is(can.Remote):
		why.Say("%s was requested remotely, which it never is", key)
	default:
		why.Say(w.lengthFormats[s.Stream], key, int(s.Frame.Len))
	}
}
