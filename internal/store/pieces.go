package store

import (
	"encoding/binary"
	"iter"

	"canids/can"
	"canids/trace/candump"
)

const (
	// An event is packed as its time, ID, kind, channel, flags and length, and then its payload or its amount.
	packedHead    = 16
	longestPacked = packedHead + can.MaxLen
	// unpacking is about how many times as long its line is.
	unpacking = 2
)

func pack(packed []byte, event *can.Event) []byte {
	packed = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(packed, uint64(event.Time)), event.ID)
	if event.Kind != can.Received {
		return binary.LittleEndian.AppendUint64(append(packed, byte(event.Kind), event.Channel, 0, 8), uint64(event.Amount))
	}
	return append(append(packed, byte(event.Kind), event.Channel, byte(event.Flags), event.Len), event.Payload()...)
}

func unpack(packed []byte, event *can.Event) (rest []byte) {
	*event = can.Event{Kind: can.EventKind(packed[12]), Frame: can.Frame{
		Time: can.Micros(binary.LittleEndian.Uint64(packed)), ID: binary.LittleEndian.Uint32(packed[8:]),
		Channel: packed[13], Flags: can.Flags(packed[14]), Len: packed[15],
	}}
	rest = packed[packedHead+copy(event.Payload(), packed[packedHead:]):]
	if event.Kind != can.Received {
		event.Amount = int64(binary.LittleEndian.Uint64(event.Data[:]))
	}
	return rest
}

// pieces are packed events, left where they lie in the ring: a copy would double its memory at each alert.
type pieces [][]byte

func (p pieces) size() (size int64) {
	for _, piece := range p {
		size += int64(len(piece))
	}
	return size
}

// lines yields each event as a line of a candump log, which lasts until the next.
func (p pieces) lines(channels []string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var event can.Event
		var line []byte
		for _, piece := range p {
			for len(piece) > 0 {
				piece = unpack(piece, &event)
				if line = candump.Append(line[:0], &event, channels[event.Channel]); !yield(line) {
					return
				}
			}
		}
	}
}
