// Package can holds the values that every part of canids passes around: frames, the events that
// come between them, and the sources that yield both.
package can

import (
	"encoding/binary"
	"fmt"
	"time"
)

// Micros is a time or a duration in microseconds. Times from one Source never decrease.
type Micros int64

// Durations in Micros.
const (
	Millisecond Micros = 1000
	Second      Micros = 1000 * Millisecond
)

// MicrosOf converts a duration, dropping what is finer than a microsecond.
func MicrosOf(d time.Duration) Micros { return Micros(d.Microseconds()) }

// Duration converts m for use with the time package.
func (m Micros) Duration() time.Duration { return time.Duration(m) * time.Microsecond }

// Abs is the length of a difference of times.
func (m Micros) Abs() Micros { return max(m, -m) }

// Seconds is m for display and scoring.
func (m Micros) Seconds() float64 { return float64(m) / float64(Second) }

// Milliseconds is m for display and scoring.
func (m Micros) Milliseconds() float64 { return float64(m) / float64(Millisecond) }

// Flags say what sort of frame a Frame is.
type Flags uint8

// The flags of a Frame.
const (
	Extended      Flags = 1 << iota // a 29-bit identifier
	Remote                          // a request: Len is the length asked for, and Data is zero
	Error                           // ID holds the error class and Data the details, as in SocketCAN
	FD                              // CAN FD
	BitRateSwitch                   // CAN FD only
	ErrorPassive                    // CAN FD only: the sender's error state indicator
)

// Limits of the protocol.
const (
	MaxStandardID = 1<<11 - 1
	MaxExtendedID = 1<<29 - 1
	MaxClassicLen = 8
	MaxLen        = 64
)

// Frame is one frame seen on a bus. Data is zero past Len, so frames compare with ==.
type Frame struct {
	Time    Micros
	ID      uint32
	Channel uint8 // the source's buses, numbered from 0 as they first appear
	Flags   Flags
	Len     uint8
	Data    [MaxLen]byte
}

// Is reports whether the frame has any of flags.
func (f *Frame) Is(flags Flags) bool { return f.Flags&flags != 0 }

// Payload is the used part of Data.
func (f *Frame) Payload() []byte { return f.Data[:f.Len] }

// Key is the frame's identifier together with its width.
func (f *Frame) Key() Key { return NewKey(f.ID, f.Is(Extended)) }

// Distance counts the payload bytes in which two frames differ.
func (f *Frame) Distance(other *Frame) int {
	const lowBits, ones = 0x7F7F7F7F7F7F7F7F, 0x0101010101010101
	var differing uint64 // a count in each byte
	for at, end := 0, max(int(f.Len), int(other.Len)); at < end; at += 8 {
		x := binary.LittleEndian.Uint64(f.Data[at&(MaxLen-8):]) ^ binary.LittleEndian.Uint64(other.Data[at&(MaxLen-8):])
		differing += (x&lowBits + lowBits | x) >> 7 & ones
	}
	return int(differing * ones >> 56)
}

// String gives the identifier, length and payload, as in "0x366 [2] 31 EA".
func (f *Frame) String() string {
	switch {
	case f.Is(Error):
		return fmt.Sprintf("error frame %08X % X", f.ID, f.Payload())
	case f.Is(Remote):
		return fmt.Sprintf("%s [%d] remote request", f.Key(), f.Len)
	case f.Len == 0:
		return fmt.Sprintf("%s [0]", f.Key())
	}
	return fmt.Sprintf("%s [%d] % X", f.Key(), f.Len, f.Payload())
}
