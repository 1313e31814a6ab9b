package store

import (
	"canids/can"
	"canids/detect"
)

// The ring holds about 44,000 classic frames: 5 s of a full 1 Mbit/s bus, and 18 s of a usual one.
const (
	chunks    = 32
	chunkSize = 32 << 10
)

// ring is the latest traffic. It is packed, because little of it is ever written out.
type ring struct {
	chunks [chunks]chunk
	end    position
	now    can.Micros
}

type chunk struct {
	packed []byte
	start  position
	time   can.Micros // of the first event
	lent   bool       // the disk may still be reading it
}

// position is a place in the stream.
type position struct {
	chunk  int64
	offset int
	frames [detect.MaxBuses]int64 // by channel, before this place
}

func (r *ring) add(event *can.Event) {
	if r.end.offset > chunkSize-longestPacked {
		r.end.chunk, r.end.offset = r.end.chunk+1, 0
	}
	c := &r.chunks[r.end.chunk%chunks]
	if r.end.offset == 0 {
		if c.packed == nil || c.lent {
			c.packed, c.lent = make([]byte, 0, chunkSize), false
		}
		c.packed, c.start, c.time = c.packed[:0], r.end, event.Time
	}
	c.packed = pack(c.packed, event)
	r.end.offset, r.now = len(c.packed), event.Time
	if event.Kind == can.Received {
		r.end.frames[event.Channel]++
	}
}

// before returns the start of the last chunk that began by then, going back no further than so many chunks.
func (r *ring) before(time can.Micros, most int64) position {
	n := r.end.chunk
	for n > max(r.oldest(), r.end.chunk-most) && r.chunks[n%chunks].time > time {
		n--
	}
	return r.chunks[n%chunks].start
}

func (r *ring) oldest() int64 { return max(r.end.chunk-chunks+1, 0) }

// since returns the events from next on, and how many frames lie between from and next.
// It marks those as lost, so that a replay does not take the gap for an attack.
func (r *ring) since(from, next position) (events pieces, skipped int64) {
	if next.chunk < r.oldest() {
		next = r.chunks[r.oldest()%chunks].start
	}
	for channel, frames := range next.frames {
		if lost := frames - from.frames[channel]; lost > 0 {
			loss := can.Event{Frame: can.Frame{Time: r.chunks[next.chunk%chunks].time, Channel: uint8(channel)}, Kind: can.Loss, Amount: lost}
			events, skipped = append(events, pack(nil, &loss)), skipped+lost
		}
	}
	for n, offset := next.chunk, next.offset; n <= r.end.chunk; n, offset = n+1, 0 {
		c := &r.chunks[n%chunks]
		events, c.lent = append(events, c.packed[offset:]), true
	}
	return events, skipped
}
