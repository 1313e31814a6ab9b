package engine

import "canids/can"

// MaxHeld is the most events that wait for their verdicts.
const MaxHeld = 1024

const (
	maxRivals  = 8
	bucketBits = 12
)

type held struct {
	can.Event
	line int64
	next uint64 // the number of the next frame in the same bucket, or 0
}

// queue holds events in order, and links each frame to the later ones that may share its stream.
// Events are numbered from 1.
type queue struct {
	ring       [MaxHeld]held
	head, tail uint64 // the last event taken, and the last one added
	latest     [1 << bucketBits]uint64
}

func (q *queue) len() int { return int(q.tail - q.head) }

func (q *queue) first() *held { return &q.ring[(q.head+1)%MaxHeld] }

func (q *queue) drop() { q.head++ }

func (q *queue) add(event *can.Event, line int64) {
	q.tail++
	slot := &q.ring[q.tail%MaxHeld]
	slot.Event, slot.line, slot.next = *event, line, 0
	if event.Kind != can.Received || event.Is(can.Error|can.Remote) {
		return
	}
	// The top three bits stay out of the hash because J1939 streams ignore them.
	latest := &q.latest[spread(event.ID<<6+uint32(event.Channel))>>(32-bucketBits)]
	if *latest > q.head {
		q.ring[*latest%MaxHeld].next = q.tail
	}
	*latest = q.tail
}

// rivals finds the first frames after item that have the same stream key.
func (q *queue) rivals(found *[maxRivals]*can.Frame, item *held, mask can.Key) (count int) {
	if item.next == 0 {
		return 0
	}
	id, channel, width := item.ID, item.Channel, item.Flags&can.Extended
	if width == 0 {
		mask = ^can.Key(0)
	}
	for steps := 0; item.next != 0 && count < maxRivals && steps < 4*maxRivals; steps++ {
		item = &q.ring[item.next%MaxHeld]
		if (item.ID^id)&uint32(mask) == 0 && item.Channel == channel && item.Flags&can.Extended == width {
			found[count] = &item.Frame
			count++
		}
	}
	return count
}

// spread is Fibonacci hashing: the top bits of the result depend on all of x.
func spread(x uint32) uint32 { return x * 0x9E3779B1 }
