package model

// kernel is the network's arithmetic for one kind of processor. All of them give the same bits.
type kernel struct {
	name string
	// apply multiplies a matrix by its padded columns of inputs, which are under 128.
	apply    func(m *matrix, sums *[Gates * Width]int16, inputs []uint8)
	activate func(outputs *[Width]uint8, sums *[Gates * Width]int16)
	advance  func(outputs *[Width]uint8, cells *[Width]int16, sums *[Gates * Width]int16)
	// wide is nil unless loading the weights and making the calls is what takes the time.
	wide *wideKernel
}

// wideKernel does a kernel's work for several states at once. Its offsets are those of their fields.
type wideKernel struct {
	applyToFour func(m *matrix, sums *[4][Gates * Width]int16, states *[4]*State, inputs uintptr)
	activateAll func(states []*State, outputs uintptr, sums *[wave][Gates * Width]int16)
	advanceAll  func(states []*State, outputs, cells uintptr, sums *[wave][Gates * Width]int16)
}

// kernels are those that this processor runs, the fastest first.
var kernels = append(vectorKernels(), kernel{"portable", applyPortably, activatePortably, advancePortably, nil})

// Kernel names the instructions that networks run on here.
func Kernel() string { return kernels[0].name }
