package model

import "golang.org/x/sys/cpu"

func vectorKernels() (found []kernel) {
	if !cpu.X86.HasAVX2 {
		return nil
	}
	if cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VNNI {
		found = append(found, kernel{"AVX-512 VNNI", applyVNNI, activateAVX512, advanceAVX512,
			&wideKernel{applyToFourVNNI, activateAllAVX512, advanceAllAVX512}})
	}
	return append(found, kernel{"AVX2", applyAVX2, activateAVX2, advanceAVX2, nil})
}

//go:noescape
func applyVNNI(m *matrix, sums *[Gates * Width]int16, inputs []uint8)

//go:noescape
func applyToFourVNNI(m *matrix, sums *[4][Gates * Width]int16, states *[4]*State, inputs uintptr)

//go:noescape
func activateAllAVX512(states []*State, outputs uintptr, sums *[wave][Gates * Width]int16)

//go:noescape
func advanceAllAVX512(states []*State, outputs, cells uintptr, sums *[wave][Gates * Width]int16)

//go:noescape
func applyAVX2(m *matrix, sums *[Gates * Width]int16, inputs []uint8)

//go:noescape
func activateAVX2(outputs *[Width]uint8, sums *[Gates * Width]int16)

//go:noescape
func advanceAVX2(outputs *[Width]uint8, cells *[Width]int16, sums *[Gates * Width]int16)

//go:noescape
func activateAVX512(outputs *[Width]uint8, sums *[Gates * Width]int16)

//go:noescape
func advanceAVX512(outputs *[Width]uint8, cells *[Width]int16, sums *[Gates * Width]int16)
