//go:build arm || arm64

package model

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// Every arm64 processor that Go runs on has NEON. Among 32-bit ones, a Pi 1 and a Pi Zero have none.
func vectorKernels() []kernel {
	if runtime.GOARCH == "arm" && !cpu.ARM.HasNEON {
		return nil
	}
	return []kernel{{"NEON", applyNEON, activateNEON, advanceNEON, nil}}
}

//go:noescape
func applyNEON(m *matrix, sums *[Gates * Width]int16, inputs []uint8)

//go:noescape
func activateNEON(outputs *[Width]uint8, sums *[Gates * Width]int16)

//go:noescape
func advanceNEON(outputs *[Width]uint8, cells *[Width]int16, sums *[Gates * Width]int16)
