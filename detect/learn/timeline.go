package learn

import (
	"slices"

	"canids/can"
	"canids/detect"
)

const (
	binWidth = can.Second / 4
	// longestSpan bounds the frames that a detector is handed at once.
	longestSpan = 60 * can.Second
)

func binOf(time can.Micros) int { return int(max(time, 0) / binWidth) }

// marks say something of each bin of the learner's time line.
type marks []bool

func (m marks) mark(span detect.Span) {
	for bin := binOf(span.From); bin <= min(binOf(span.To), len(m)-1); bin++ {
		m[bin] = true
	}
}

// outside returns the frames in unmarked bins.
func (m marks) outside(series *detect.Series) *detect.Series {
	if !slices.Contains(m, true) {
		return series
	}
	return series.Filter(true, func(i int) bool { return !m[binOf(series.Time(i))] })
}

// timeline is the time in which a bus was awake and all of its streams were kept.
type timeline struct {
	pieces []detect.Span // each within one bin
	bins   int
}

func newTimeline(s *sample, suspects []*suspect) timeline {
	thinnest := slices.MaxFunc(suspects, func(a, b *suspect) int { return int(a.stride - b.stride) })
	t := timeline{bins: binOf(s.last) + 1}
	for _, span := range s.awake {
		for from := span.From; from < span.To; from = (from/binWidth + 1) * binWidth {
			if thinnest.keeps(from) {
				t.pieces = append(t.pieces, detect.Span{From: from, To: min((from/binWidth+1)*binWidth, span.To)})
			}
		}
	}
	return t
}

func (t timeline) blank() marks { return make(marks, t.bins) }

func (t timeline) calmSpans(disturbed marks) []detect.Span {
	var spans []detect.Span
	for _, piece := range t.pieces {
		switch n := len(spans); {
		case disturbed[binOf(piece.From)]:
		case n > 0 && spans[n-1].To == piece.From && piece.To-spans[n-1].From <= longestSpan:
			spans[n-1].To = piece.To
		default:
			spans = append(spans, piece)
		}
	}
	return spans
}

func (t timeline) calmTime(disturbed marks) (calm can.Micros) {
	for _, span := range t.calmSpans(disturbed) {
		calm += span.To - span.From
	}
	return calm
}

func (t timeline) calmShare(disturbed marks) float64 {
	return float64(t.calmTime(disturbed)+1) / float64(t.calmTime(t.blank())+1)
}

// leavesEnough reports whether the unmarked time can be learned from.
func (t timeline) leavesEnough(disturbed marks) bool {
	return t.calmTime(disturbed) >= MinDuration && t.calmShare(disturbed) >= 0.02
}
