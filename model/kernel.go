package model

// kernel is the network's arithmetic for one kind of processor. All of them give the same bits.
type kernel struct {
	name string
	// apply multiplies a matrix by its padded columns of inputs, which are under 128.
	apply    func(m *matrix, sums *[Gates * Width]int16, inputs []uint8)
	activate func(outputs *[Width]uint8, sums *[Gates * Width]int16)
	advance  func(outputs *[Width]uint8, cells *[Width]int16, sums *[Gates * Width]int16)
	// applyToFour is apply for four sets of inputs. It is nil unless loading the weights is what takes the time.
	applyToFour func(m *matrix, sums *[4][Gates * Width]int16, a, b, c, d *uint8)
}

// kernels are those that this processor runs, the fastest first.
var kernels = append(vectorKernels(), kernel{"portable", applyPortably, activatePortably, advancePortably, nil})

// Kernel names the instructions that networks run on here.
func Kernel() string { return kernels[0].name }
