package learn

import (
	"slices"

	"canids/can"
	"canids/detect"
)

// room is what the known streams are expected to need, all within the learner's memory. Each gets its share once.
type room map[can.Key]struct{ frames, length int }

func roomFor(options Options) room {
	if options.Base == nil {
		return nil
	}
	r, total := room{}, 0.0
	for _, bus := range options.Base.Buses {
		for _, stream := range bus.Streams {
			need := r[stream.Key]
			need.frames = int(min(float64(stream.Frames)*float64(options.Expected)/float64(bus.Duration), float64(options.Memory)))
			need.length = slices.Max(append([]int{0}, stream.Lengths...))
			r[stream.Key], total = need, total+float64(need.frames)*float64(detect.FrameSize(need.length))
		}
	}
	for key, need := range r {
		need.frames = int(float64(need.frames) * min(float64(options.Memory)/(total+1), 1))
		r[key] = need
	}
	return r
}

func (r room) newSeries(key can.Key) *detect.Series {
	need := r[key]
	delete(r, key)
	return detect.NewSeries(key, need.frames, need.length)
}
