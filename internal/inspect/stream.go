package inspect

import (
	"encoding/binary"
	"maps"
	"math"
	"math/bits"
	"slices"

	"canids/can"
	"canids/trace"
)

// maxKept bounds the distinct intervals and payloads of all streams together, to some tens of megabytes.
// Up to it, medians and counts of payloads are exact.
const maxKept = 1 << 20

// insertTogether is how many intervals wait for the tables. One at a time, each would miss the cache.
const insertTogether = 64

// stream gathers the statistics of one identifier.
type stream struct {
	ID
	lengths  [can.MaxLen + 1]bool
	bytes    [256]int64
	squares  float64 // of the intervals' distances from their mean
	inWindow int64

	intervals table[int64] // by their length plus one
	precision int          // significant bits of the keys of intervals

	payloads    table[struct{}] // hashes
	sampling    int             // only hashes that start with this many zeros are kept
	lastPayload uint64

	// These are not yet in the tables.
	newIntervals []uint64
	newPayloads  []uint64
}

func newStream(first *trace.Record) *stream {
	return &stream{ID: ID{Key: first.Key(), First: first.Time}, precision: 64}
}

func (s *stream) kept() int { return s.intervals.len + s.payloads.len }

// add says how much more the stream now keeps.
func (s *stream) add(record *trace.Record) int {
	if s.Frames > 0 {
		s.addInterval(record.Time - s.Last)
	}
	s.Frames, s.Last = s.Frames+1, record.Time
	if record.Label.IsAttack() {
		s.Attacks++
	}
	s.lengths[record.Len] = true
	for _, value := range record.Payload() {
		s.bytes[value]++
	}
	if hash := hashPayload(&record.Frame); (hash != s.lastPayload || s.Frames == 1) && bits.LeadingZeros64(hash) >= s.sampling {
		s.newPayloads, s.lastPayload = append(s.newPayloads, hash), hash
	}
	if len(s.newIntervals) < insertTogether {
		return 0
	}
	return s.settle()
}

func (s *stream) settle() int {
	before := s.kept()
	for _, interval := range s.newIntervals {
		*s.intervals.at(s.keyOf(interval))++
	}
	for _, hash := range s.newPayloads {
		s.payloads.at(hash)
	}
	s.newIntervals, s.newPayloads = s.newIntervals[:0], s.newPayloads[:0]
	return s.kept() - before
}

func (s *stream) addInterval(interval can.Micros) {
	if s.Frames == 1 {
		s.Min = interval
	}
	s.Min, s.Max = min(s.Min, interval), max(s.Max, interval)
	distance := float64(interval) - s.Mean
	s.Mean += distance / float64(s.Frames)
	s.squares += distance * (float64(interval) - s.Mean)
	s.newIntervals = append(s.newIntervals, uint64(interval))
}

// keyOf rounds an interval to the middle of the values that share its significant bits.
func (s *stream) keyOf(interval uint64) uint64 {
	dropped := max(0, bits.Len64(interval)-s.precision)
	return (interval>>dropped<<dropped | 1<<dropped>>1) + 1
}

// hashPayload has a fixed seed, so that estimates are the same on every run. It is never 0.
func hashPayload(frame *can.Frame) uint64 {
	const odd = 0x9E3779B97F4A7C15
	hash := (uint64(frame.Len) + 1) * odd
	for i := 0; i < int(frame.Len); i += 8 {
		hash ^= binary.LittleEndian.Uint64(frame.Data[i:])
		for range 3 {
			hash = (hash ^ hash>>32) * odd
		}
	}
	return hash | 1
}

// thin about halves the larger of what the stream keeps, and says how much less that is.
func (s *stream) thin() int {
	before := s.kept()
	if s.payloads.len >= s.intervals.len {
		s.sampling++
		var sampled table[struct{}]
		for hash := range s.payloads.all() {
			if bits.LeadingZeros64(hash) >= s.sampling {
				sampled.at(hash)
			}
		}
		s.payloads = sampled
	} else {
		s.precision = min(s.precision, bits.Len64(uint64(s.Max))) - 1
		var rounded table[int64]
		for key, count := range s.intervals.all() {
			*rounded.at(s.keyOf(key - 1)) += count
		}
		s.intervals = rounded
	}
	return before - s.kept()
}

func (s *stream) describe() ID {
	s.settle()
	id := s.ID
	for length, seen := range s.lengths {
		if seen {
			id.Lengths = append(id.Lengths, length)
		}
	}
	if id.Frames > 2 {
		id.SD = math.Sqrt(s.squares / float64(id.Frames-2))
	}
	id.Median = min(max(s.median(), float64(id.Min)), float64(id.Max))
	id.MedianRounded = bits.Len64(uint64(id.Median)) > s.precision
	id.Payloads, id.PayloadsEstimated = min(int64(s.payloads.len)<<s.sampling, id.Frames), s.sampling > 0
	id.Entropy = entropy(s.bytes[:])
	return id
}

func (s *stream) median() float64 {
	intervals := s.Frames - 1
	var passed int64
	var lower can.Micros
	counts := maps.Collect(s.intervals.all())
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		interval := can.Micros(key - 1)
		if passed <= (intervals-1)/2 {
			lower = interval
		}
		if passed += counts[key]; passed > intervals/2 {
			return (float64(lower) + float64(interval)) / 2
		}
	}
	return 0
}
