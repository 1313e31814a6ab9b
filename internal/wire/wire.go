// Package wire says how long a frame holds the bus, and which of two frames wins it.
package wire

import "canids/can"

// Priority orders frames as arbitration does: the lowest wins.
func Priority(frame *can.Frame) uint32 {
	const extensionBits = 18
	if frame.Is(can.Extended) {
		return frame.ID>>extensionBits<<(extensionBits+1) | 1<<extensionBits | frame.ID&(1<<extensionBits-1)
	}
	return frame.ID << (extensionBits + 1)
}

// Duration is the time from the start of a frame to the earliest start of the next. Stuff bits are
// counted in the payload, and taken as two in the rest.
func Duration(frame *can.Frame, bitrate int64) can.Micros {
	const (
		standardBits = 47 + 2
		extendedBits = 20
		fdBits       = 15 // a longer CRC, with its stuff count and fixed stuff bits
		fdSpeedUp    = 4
	)
	slow, data := int64(standardBits), int64(0)
	if frame.Is(can.Extended) {
		slow += extendedBits
	}
	if !frame.Is(can.Remote) {
		data = stuffedBits(frame.Payload())
	}
	if frame.Is(can.FD) {
		data += fdBits
	}
	if frame.Is(can.BitRateSwitch) {
		data /= fdSpeedUp
	}
	return can.Micros((slow + data) * int64(can.Second) / bitrate)
}

// stuffing is what one byte does after each run: the level of the last bit, and how many bits in a
// row had it. A run is named by its place in next, so that a byte waits only for a shift of the last.
type stuffing struct{ next, stuffed uint64 }

const (
	runBits    = 6
	longestRun = 4
)

var stuffings = func() (table [256]stuffing) {
	for value := range table {
		for run := range 2 * (longestRun + 1) {
			level, length, stuffed := run&1, run>>1, 0
			for shift := 7; shift >= 0; shift-- {
				if bit := value >> shift & 1; bit != level {
					level, length = bit, 0
				}
				if length++; length > longestRun {
					level, length, stuffed = level^1, 1, stuffed+1
				}
			}
			table[value].next |= uint64(runBits*(length<<1|level)) << (runBits * run)
			table[value].stuffed |= uint64(stuffed) << (runBits * run)
		}
	}
	return table
}()

func stuffedBits(payload []byte) int64 {
	const mask = 1<<runBits - 1
	total, run := uint64(8*len(payload)), uint64(0)
	for _, value := range payload {
		total += stuffings[value].stuffed >> (run & mask) & mask
		run = stuffings[value].next >> (run & mask)
	}
	return int64(total)
}
