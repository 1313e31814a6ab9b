// Package entropy watches sliding-window entropy: of the IDs on the bus, of all its payloads, and
// of each ID's payloads. A flood lowers the first two, and fuzzing raises all three.
package entropy

import (
	"encoding/binary"
	"slices"

	"canids/can"
	"canids/detect"
)

const name = "entropy"

// Detector is the set of entropy monitors.
var Detector = detect.Detector{
	Name:   name,
	Inputs: []string{"ids", "payloads", "stream"},
	Learn:  learn,
	Open:   open,
}

// Windows are in frames. A payload is one symbol, its hash, so a frame's cost does not grow with its length.
const (
	busWindow      = 256
	streamWindow   = 32
	busAlphabet    = 1 << 12
	streamAlphabet = 1 << 8
)

// band is the range that an entropy kept while learning, in 4,096ths of a bit.
type band [2]int32

var unlearned = band{-1, -1}

type section struct {
	IDs      band             `json:"ids"`
	Payloads band             `json:"payloads"`
	Streams  map[can.Key]band `json:"streams"`
}

type watcher struct {
	streams       []window[[streamWindow]uint16, [streamAlphabet]uint8]
	ids, payloads window[[busWindow]uint16, [busAlphabet]uint8]
}

func newWatcher(bus *detect.Bus) (*watcher, error) {
	learned := section{IDs: unlearned, Payloads: unlearned}
	if err := bus.Section(name, &learned); err != nil {
		return nil, err
	}
	w := new(watcher)
	w.ids.band, w.payloads.band = learned.IDs, learned.Payloads
	w.streams = slices.Grow(w.streams, len(bus.Streams))[:len(bus.Streams)]
	for i, stream := range bus.Streams {
		limits, found := learned.Streams[stream.Key]
		if !found {
			limits = unlearned
		}
		w.streams[i].band = limits
	}
	return w, nil
}

func open(setup detect.Setup) (detect.Watcher, error) { return newWatcher(setup.Bus) }

func learn(traffic *detect.Traffic, bus *detect.Bus) (any, error) {
	w, err := newWatcher(bus)
	if err != nil {
		return nil, err
	}
	var frame can.Frame
	for span := range traffic.Whole {
		for sample := range traffic.Stretch(span) {
			traffic.Series[sample.Stream].Load(int(sample.Index), &frame)
			w.ids.learn(uint16(sample.Stream))
			w.payloads.learn(digest(&frame))
		}
	}
	learned := section{w.ids.band, w.payloads.band, map[can.Key]band{}}
	for stream, series := range traffic.Series {
		m := &w.streams[stream]
		for i := range series.Len() {
			series.Load(i, &frame)
			m.learn(digest(&frame))
		}
		if m.band != unlearned {
			learned.Streams[series.Key] = m.band
		}
	}
	return learned, nil
}

func digest(frame *can.Frame) uint16 {
	hash := uint64(frame.Len)
	for at := 0; at < int(frame.Len); at += 8 {
		hash = (hash ^ hash>>29 ^ binary.LittleEndian.Uint64(frame.Data[at:])) * 0x9E3779B97F4A7C15
	}
	return uint16((hash ^ hash>>32) * 0x9E3779B97F4A7C15 >> 48)
}

func (w *watcher) Observe(s *detect.Sighting, evidence []uint8) detect.Suspicion {
	symbol := digest(s.Frame)
	ids, payloads, stream := w.ids.excess(w.ids.add(uint16(s.Stream))), w.payloads.excess(w.payloads.add(symbol)), int32(0)
	if s.Known {
		m := &w.streams[s.Stream]
		stream = m.excess(m.add(symbol))
	}
	evidence[2], evidence[1], evidence[0] = signed(stream, unit/4), signed(payloads, unit/8), signed(ids, unit/16)
	if ids|payloads == 0 {
		return 0
	}
	// Payload entropy follows the drive, so alone it needs a wider margin than that of IDs.
	worst := max(ids, -ids, payloads/8, -payloads/8)
	return detect.Suspicion(min(worst*int32(detect.Suspicious)/(unit/10), int32(detect.Certain)-1))
}

// signed is the evidence for an excess: 64 inside the band.
func signed(excess, scale int32) uint8 {
	if excess == 0 {
		return 64
	}
	return outside(excess, scale)
}

// outside is apart, so that the usual case is inlined.
func outside(excess, scale int32) uint8 {
	size := int32(detect.Excess(int64(max(excess, -excess)), int64(scale)))
	if excess < 0 {
		size = -size
	}
	return detect.Level(64 + size)
}

func (w *watcher) Explain(_ *detect.Sighting, why *detect.Explanation) {
	if excess := w.ids.excess(w.ids.entropy()); max(excess, -excess) < unit/10 {
		return
	}
	why.Say("the entropy of the bus's IDs was %.2f bits, normally %.2f to %.2f",
		float64(w.ids.entropy())/unit, float64(w.ids.band[0])/unit, float64(w.ids.band[1])/unit)
}
