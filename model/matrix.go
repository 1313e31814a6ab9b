package model

const (
	// group is how many neighbouring inputs the kernels multiply at once.
	group = 4
	// stride is how many groups a kernel may take in one round. Columns are padded to whole rounds.
	stride = 4
	// sumShift brings a product of an activation, a weight and a scale to units of One.
	sumShift = 10
)

// matrix is a Layer in blocks of Width rows. Within a block, weights run by group, row and column.
// Inputs stay under 128 and weights within ±127, so two products always fit 16 bits.
type matrix struct {
	weights []int8
	terms   []int32 // for each block, its rows' scales and then their biases
	rows    int
	groups  int
	blocks  int
	words   words
	couples []couple
}

// pack lays a layer out with its columns where place says, for inputs to which zero has been added.
func pack(layer Layer, columns int, zero int32, place func(column int) int) matrix {
	rows := len(layer.Scales)
	m := matrix{rows: rows, groups: (columns + stride*group - 1) / (stride * group) * stride, blocks: (rows + Width - 1) / Width}
	m.weights, m.terms = make([]int8, m.blocks*m.groups*Width*group), make([]int32, m.blocks*2*Width)
	stored := len(layer.Weights) / rows
	for row := range rows {
		block, lane := row/Width, row%Width
		var total int32
		for column, weight := range layer.Weights[row*stored:][:stored] {
			at := place(column)
			m.weights[((block*m.groups+at/group)*Width+lane)*group+at%group] = int8(weight)
			total += int32(int8(weight))
		}
		m.terms[block*2*Width+lane] = layer.Scales[row]
		m.terms[block*2*Width+Width+lane] = layer.Biases[row]<<sumShift + 1<<(sumShift-1) - zero*total*layer.Scales[row]
	}
	m.words, m.couples = wordsOf(&m), couplesOf(&m)
	return m
}
