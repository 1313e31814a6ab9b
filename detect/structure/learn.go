package structure

import (
	"slices"

	"canids/can"
	"canids/detect"
	"canids/detect/layout"
)

const (
	// leastFrames is too few to tell a structure from chance.
	leastFrames = 16
	// longestGap, in periods, is how far a signal is followed across missing frames.
	longestGap = 8
	// slowestPage is the longest period at which signals are followed. Slower ones can do anything between frames.
	slowestPage = 600 * can.Millisecond
)

// learner holds what is shared while a bus is learned.
type learner struct {
	bigEndianBias float64
	past          *echoes
	graph         graph
	feats         []*feats
}

func learn(traffic *detect.Traffic, bus *detect.Bus) (any, error) {
	messages, err := readSection(bus)
	if err != nil {
		return nil, err
	}
	l := learner{past: new(echoes), graph: newGraph(traffic.Whole)}
	var sample layout.Sample
	for i, series := range traffic.Series {
		stream, m := bus.Streams[i], messages[series.Key]
		if stream.Period == 0 || series.Len() < leastFrames {
			continue
		}
		length := len(series.Payload(series.Len() / 2))
		if m != nil {
			length = m.Length
		}
		if sample.Load(series, length, stream.Period); length == 0 || len(sample.Frames) < leastFrames {
			continue
		}
		m = m.extend(&sample, stream.Period)
		m.SelfTaught = traffic.Distrusted
		l.learnPages(stream, m, &sample)
		messages[series.Key] = m
	}
	l.graph.link()
	setRecords(l.feats)
	return messages, nil
}

// extend learns the envelope and the constants. The message may be nil.
func (m *message) extend(sample *layout.Sample, period can.Micros) *message {
	found, first := layout.FindEnvelope(sample), layout.MaskOf(&sample.Frames[0].Data)
	if m == nil {
		m = &message{Envelope: found, Ones: first}
	}
	if m.Checksum == nil || m.Checksum.Guessed && found.Checksum != nil || !m.Checksum.Holds(sample) {
		m.Checksum = found.Checksum
	}
	m.Counters = slices.DeleteFunc(m.Counters, func(c layout.Counter) bool { return !c.Counts(sample) })
	if len(sample.Frames) > int(m.Frames) {
		// The new traffic outweighs all before it.
		if m.Counters = found.Counters; m.Selector != found.Selector {
			m.Selector, m.Pages = found.Selector, nil
		}
	}
	m.Frames = tally(m.Frames, len(sample.Frames))
	m.Moving.Add(sample.Moving())
	if m.Checksum != nil {
		m.Moving.Add(m.Checksum.Bits.Mask())
	}
	for word := range first {
		m.Moving[word] |= first[word] ^ m.Ones[word]
		m.Ones[word] &^= m.Moving[word]
	}

	m.Jitter = max(m.Jitter, jitterOf(sample, period))

	s := newSeal(m, period)
	for i := 1; i < len(sample.Frames); i++ {
		before, frame := &sample.Frames[i-1], &sample.Frames[i]
		err, wrong := s.checksumError(&before.Data, &frame.Data)
		s.followChecksum(&before.Data, &frame.Data, frame.Time, err, wrong)
		gap := frame.Time - before.Time
		if !frame.Follows {
			gap = 2 * period
		}
		if s.followCounters(&before.Data, &frame.Data, gap, s.offSequence(&before.Data, &frame.Data, 1)) != inSequence {
			m.Slips = tally(m.Slips, 1)
		}
		m.Stall, m.Garble = max(m.Stall, s.stalled), max(m.Garble, s.garbled)
	}
	return m
}

// jitterOf leaves out the few worst gaps.
func jitterOf(sample *layout.Sample, period can.Micros) int32 {
	offs := []int32{0}
	for i := 1; i < len(sample.Frames); i++ {
		if gap := sample.Frames[i].Time - sample.Frames[i-1].Time; sample.Frames[i].Follows {
			offs = append(offs, int32(min(max(gap-period, period-gap), maxAmount)))
		}
	}
	detect.Sort(offs)
	return offs[len(offs)*99/100]
}

func (l *learner) learnPages(stream detect.Stream, m *message, sample *layout.Sample) {
	var counts [256]int
	for i := range sample.Frames {
		counts[m.Selector.Get(&sample.Frames[i].Data)]++
	}
	for number, count := range counts {
		if count < leastFrames {
			continue
		}
		at := slices.IndexFunc(m.Pages, func(p *page) bool { return int(p.Number) == number })
		if at < 0 {
			if at = len(m.Pages); at == layout.MaxPages {
				continue
			}
			m.Pages = append(m.Pages, &page{Number: int32(number), Every: int32((len(sample.Frames) + count/2) / count)})
		}
		p, part := m.Pages[at], sample
		if m.Selector.Width > 0 {
			part = sample.Page(m.Selector, p.Number)
		}
		p.extend(part, l.findFields(part, m.Mask()), m.Mask(), stream.Period*can.Micros(p.Every) <= slowestPage)
		l.rehearse(stream, p, part)
	}
}

// findFields takes the byte order that fits better. Where there is little to choose, the messages so far decide.
func (l *learner) findFields(sample *layout.Sample, envelope layout.Mask) layout.Split {
	const doubt = 16
	little, big := layout.FindFields(sample, envelope)
	lead := little.Cost - big.Cost
	l.bigEndianBias += min(max(lead, -doubt), doubt)
	if lead+min(max(l.bigEndianBias, -doubt), doubt) > 0 {
		return big
	}
	return little
}
