package learn

import (
	"maps"
	"slices"

	"canids/can"
	"canids/detect"
)

const (
	// A stream that outgrows its memory keeps every second block of time, then every fourth, and so on.
	// Slower streams therefore hold all the time that faster ones do.
	block = 8 * can.Second
	// maxSpans bounds the record of when a bus was awake.
	maxSpans = 1 << 16
)

// track is what has been heard of one stream.
type track struct {
	*detect.Series
	frames  int64 // kept or not
	remote  bool
	lengths [can.MaxLen + 1]bool // of the frames that were not kept too
	stride  can.Micros           // in blocks
	skipped bool
}

func (t *track) keeps(time can.Micros) bool { return time/block%t.stride == 0 }

func (t *track) thin(stride can.Micros) {
	if stride > t.stride {
		t.stride, t.skipped = stride, true
		t.Series = t.Filter(true, func(i int) bool { return t.keeps(t.Time(i)) })
	}
}

// absorb takes in the frames of another track of the same stream.
func (t *track) absorb(other *track) {
	t.thin(other.stride)
	other.thin(t.stride)
	merged := &detect.Series{Key: t.Key}
	for i, j := 0, 0; i < t.Len() || j < other.Len(); {
		from, at := t, &i
		if i == t.Len() || j < other.Len() && other.Time(j) < t.Time(i) {
			from, at = other, &j
		}
		merged.Append(from.Time(*at), from.Payload(*at), from.Breaks(*at))
		*at++
	}
	t.Series, t.frames, t.remote = merged, t.frames+other.frames, t.remote || other.remote
	for length, seen := range other.lengths {
		t.lengths[length] = t.lengths[length] || seen
	}
}

// sample is what has been heard of one bus.
type sample struct {
	channel   uint8 // in the first trace that had it
	tracks    map[can.Key]*track
	newSeries func(can.Key) *detect.Series
	awake     []detect.Span
	duration  can.Micros
	size      int // of the kept frames, in bytes

	last, resumed can.Micros
	interrupted   bool
	gap           can.Micros // the running mean, between frames
}

func newSample(channel uint8, newSeries func(can.Key) *detect.Series) *sample {
	return &sample{channel: channel, newSeries: newSeries, tracks: map[can.Key]*track{}, interrupted: true, gap: detect.Lull}
}

func (s *sample) add(frame *can.Frame, time can.Micros) {
	// No period is known yet, so the bus's own pace says how long a lull is. A shortened pause always is one.
	gap := time - s.last
	if s.interrupted || gap >= min(max(detect.Lull, 8*s.gap), longestPause) {
		s.resumed, s.interrupted = time, false
		if len(s.awake) < maxSpans {
			s.awake = append(s.awake, detect.Span{From: time})
		}
	} else {
		s.duration += gap
	}
	s.gap += (min(gap, detect.Sleep) - s.gap) / 32
	if span := &s.awake[len(s.awake)-1]; span.From == s.resumed {
		span.To = time + 1
	}
	s.last = time

	t := s.track(frame.Key())
	t.frames++
	if frame.Is(can.Remote) {
		t.remote = true
		return
	}
	t.lengths[frame.Len] = true
	if !t.keeps(time) {
		t.skipped = true
		return
	}
	s.size -= t.Size()
	t.Append(time, frame.Payload(), t.skipped || t.Len() > 0 && t.Time(t.Len()-1) < s.resumed)
	s.size += t.Size()
	t.skipped = false
}

// track finds or starts a key's track. When there are too many, as under fuzzing, one that has hardly been heard gives way.
func (s *sample) track(key can.Key) *track {
	if t := s.tracks[key]; t != nil {
		return t
	}
	if len(s.tracks) >= detect.MaxStreams {
		counts := make([]int64, 0, len(s.tracks))
		for _, t := range s.tracks {
			counts = append(counts, t.frames)
		}
		slices.Sort(counts)
		maps.DeleteFunc(s.tracks, func(_ can.Key, t *track) bool { return t.frames <= counts[len(counts)/4] })
		s.measure()
	}
	s.tracks[key] = &track{Series: s.newSeries(key), stride: 1}
	return s.tracks[key]
}

func (s *sample) measure() {
	s.size = 0
	for _, t := range s.tracks {
		s.size += t.Size()
	}
}

func (s *sample) sortedTracks() []*track {
	var tracks []*track
	for _, key := range slices.Sorted(maps.Keys(s.tracks)) {
		tracks = append(tracks, s.tracks[key])
	}
	return tracks
}

// shrink thins the largest streams until the sample fits.
func (s *sample) shrink(limit int) {
	for s.size > limit {
		largest := slices.MaxFunc(s.sortedTracks(), func(a, b *track) int { return a.Size() - b.Size() })
		if largest.Time(largest.Len()-1)-largest.Time(0) < block {
			// It all lies in one block, as when times stand still.
			largest.Series = largest.Filter(true, func(i int) bool { return i < largest.Len()/2 })
		} else {
			largest.thin(2 * largest.stride)
		}
		s.measure()
	}
}

// cut forgets what came from a time on.
func (s *sample) cut(from can.Micros) {
	for key, t := range s.tracks {
		kept := t.Before(from)
		if kept == t.Len() {
			continue
		}
		if kept == 0 {
			delete(s.tracks, key)
		}
		t.frames -= int64(t.Len() - kept)
		t.Series, t.lengths = t.Filter(false, func(i int) bool { return i < kept }), [can.MaxLen + 1]bool{}
		for i := range kept {
			t.lengths[len(t.Payload(i))] = true
		}
	}
	for i := len(s.awake) - 1; i >= 0 && s.awake[i].To > from; i-- {
		span := &s.awake[i]
		s.duration = max(s.duration-(span.To-max(span.From, from)), 0)
		if span.To = from; span.From >= from {
			s.awake = s.awake[:i]
		}
	}
	s.interrupted = true
	s.measure()
}

// absorb takes in a later sample of the same bus.
func (s *sample) absorb(later *sample) {
	for _, t := range later.sortedTracks() {
		s.track(t.Key).absorb(t)
	}
	s.awake = append(s.awake, later.awake[:min(len(later.awake), maxSpans-len(s.awake))]...)
	s.duration += later.duration
	s.last = later.last
	s.measure()
}

// overlap is the share of the sample's frames whose IDs are known.
func (s *sample) overlap(known func(can.Key) bool) float64 {
	var shared, all int64
	for key, t := range s.tracks {
		if all += t.frames; known(key) {
			shared += t.frames
		}
	}
	return float64(shared) / float64(max(all, 1))
}

// isJ1939 looks for 29-bit IDs in the range of J1939's broadcast parameter groups.
func (s *sample) isJ1939() bool {
	const reservedBit, firstBroadcast = 1 << 25, 0xF0
	heard, broadcast := 0, 0
	for key, t := range s.tracks {
		if t.frames < 3 {
			continue
		}
		if heard++; key.Extended() && key.ID()&reservedBit == 0 && key.ID()>>16&0xFF >= firstBroadcast {
			broadcast++
		}
	}
	return 2*broadcast > heard
}
