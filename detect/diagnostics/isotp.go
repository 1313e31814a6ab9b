package diagnostics

import "encoding/binary"

// The types of ISO-TP frame (ISO 15765-2).
const (
	single = iota
	first
	consecutive
	flowControl
)

// segment is one ISO-TP frame.
type segment struct {
	kind   uint8
	number uint8 // of a consecutive frame
	// length is that of the whole message, and data the part of it that this frame holds.
	length int64
	data   []byte
	// padded says that the frame ends in two or more equal spare bytes, which random data seldom does.
	padded bool
}

// begins reports whether the frame holds the start of a message.
func (s *segment) begins() bool { return s.kind <= first }

// parse reads a payload, from which an address byte has been taken if there is one.
func (s *segment) parse(payload []byte) (ok bool) {
	const classic = 8
	if len(payload) < 2 {
		return false
	}
	low := payload[0] & 15
	*s = segment{kind: payload[0] >> 4, data: payload[1:]}
	switch s.kind {
	case single:
		if s.length = int64(low); len(payload) > classic && low == 0 {
			s.length, s.data = int64(payload[1]), payload[2:]
		}
		return s.length > 0 && s.trim(s.length)
	case first:
		if len(payload) < classic-1 {
			return false
		}
		if s.length, s.data = int64(low)<<8|int64(payload[1]), payload[2:]; s.length == 0 {
			s.length, s.data = int64(binary.BigEndian.Uint32(payload[2:])), payload[6:]
			return s.length >= 1<<12 && len(s.data) > 0
		}
		return s.length > int64(len(s.data))+1
	case consecutive:
		s.number = low
		return true
	case flowControl:
		return low <= 2 && s.trim(2) && (s.data[1] <= 0x7F || s.data[1] >= 0xF1 && s.data[1] <= 0xF9)
	}
	return false
}

// trim cuts the padding off, and reports whether the frame holds length bytes.
func (s *segment) trim(length int64) bool {
	if length > int64(len(s.data)) {
		return false
	}
	padding := s.data[length:]
	s.data, s.padded = s.data[:length], len(padding) >= 2
	for _, spare := range padding {
		s.padded = s.padded && spare == padding[0]
	}
	return true
}

// transfer follows the frames of one ID. It keeps none of their data, so a message may be of any length.
type transfer struct {
	left    int64 // bytes still to come
	next    uint8
	address int // 1 if each frame starts with an address byte
}

// take reports whether a payload is the next frame of a diagnostic exchange, and reads it into s.
func (t *transfer) take(payload []byte, mayHaveAddress bool, s *segment) bool {
	// The data of a transfer that is under way may look like the start of a message after an address byte.
	goesOn := t.left > 0 && t.address == 0 && len(payload) > 1 && payload[0] == consecutive<<4|t.next&15
	return mayHaveAddress && !goesOn && len(payload) > 1 && t.takeFrom(payload, 1, s) || t.takeFrom(payload, 0, s)
}

func (t *transfer) takeFrom(payload []byte, address int, s *segment) bool {
	switch {
	case !s.parse(payload[address:]):
		return false
	case s.begins():
		if !isMessage(s) {
			return false
		}
		*t = transfer{left: s.length - int64(len(s.data)), next: 1, address: address}
	case s.kind == consecutive:
		// A listener may have lost a frame or two.
		if t.left <= 0 || address != t.address || (s.number-t.next)&15 > 2 {
			return false
		}
		t.left, t.next = t.left-int64(len(s.data)), s.number+1
	}
	return true
}
