// Package learn makes a profile from unlabelled traffic, in bounded memory, leaving out what looks like an attack.
package learn

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"canids/can"
	"canids/detect"
)

// DefaultMemory holds about 800,000 classic frames. Longer traffic is sampled evenly.
const DefaultMemory = 10 << 20

// longestPause is what a silence is shortened to on the learner's time line.
const longestPause = 2 * detect.Sleep

// Options say how far traffic is trusted and what it is added to.
type Options struct {
	// Distrust expects attacks, perhaps in most of the traffic, and keeps only the least disturbed stretches.
	Distrust bool
	// Base is a profile to extend. It is not changed.
	Base *detect.Profile
	// Memory bounds the bytes of traffic that are held. 0 means DefaultMemory.
	Memory int
	// Expected is how long the traffic will last, if that is known. Base's streams then get their room at once, and waste none.
	Expected can.Micros
}

// Learner gathers traffic. It is not safe for concurrent use.
type Learner struct {
	options  Options
	room     room
	channels [detect.MaxBuses]*sample // of the current trace
	buses    []*sample                // of the finished traces

	started       bool
	last, elapsed can.Micros
	added         int
}

// New returns a learner that has heard nothing.
func New(options Options) *Learner {
	if options.Memory == 0 {
		options.Memory = DefaultMemory
	}
	return &Learner{options: options, room: roomFor(options)}
}

// SpareMemory makes the process collect garbage sooner, which bounds the peaks of learning. That is
// cheap, because a sample holds few pointers, but it would only slow a replay that does not learn.
func SpareMemory() { debug.SetGCPercent(25) }

// Add takes the next event of the current trace.
func (l *Learner) Add(event *can.Event) {
	if event.Kind == can.Tick || event.Kind == can.ClockStep || int(event.Channel) >= len(l.channels) || event.Is(can.Error) {
		return
	}
	s := l.channels[event.Channel]
	if event.Kind != can.Received {
		if s != nil {
			s.interrupted = true
		}
		return
	}
	if s == nil {
		s = newSample(event.Channel, l.room.newSeries)
		l.channels[event.Channel] = s
	}
	if l.started {
		l.elapsed += min(max(event.Time-l.last, 0), longestPause)
	}
	l.started, l.last = true, event.Time
	s.add(&event.Frame, l.elapsed)
	if l.added++; l.added%4096 == 0 {
		l.fit()
	}
}

// Retract forgets the last stretch of a channel of the current trace, which has turned out to hold an attack.
func (l *Learner) Retract(channel uint8, stretch can.Micros) {
	if int(channel) < len(l.channels) && l.channels[channel] != nil {
		if l.channels[channel].cut(l.elapsed - stretch); len(l.channels[channel].tracks) == 0 {
			l.channels[channel] = nil
		}
	}
}

// fit keeps all samples together within the memory.
func (l *Learner) fit() {
	samples := slices.DeleteFunc(slices.Concat(l.channels[:], l.buses), func(s *sample) bool { return s == nil })
	total := 0
	for _, s := range samples {
		total += s.size
	}
	if total > l.options.Memory {
		largest := slices.MaxFunc(samples, func(a, b *sample) int { return a.size - b.size })
		largest.shrink(max(largest.size-(total-l.options.Memory), largest.size/2))
	}
}

// EndTrace closes the current trace. Its channels join the buses of earlier traces that have the
// same IDs, whatever they were called.
func (l *Learner) EndTrace() {
	earlier := l.buses
	taken := make([]bool, len(earlier))
	for _, s := range l.channels {
		if s == nil {
			continue
		}
		best := closest(taken, func(i int) float64 {
			return max(s.overlap(func(key can.Key) bool { return earlier[i].tracks[key] != nil }),
				earlier[i].overlap(func(key can.Key) bool { return s.tracks[key] != nil }))
		})
		if best >= 0 {
			earlier[best].absorb(s)
		} else {
			l.buses = append(l.buses, s)
		}
	}
	l.channels, l.started = [detect.MaxBuses]*sample{}, false
	l.elapsed += longestPause
}

// closest takes the free candidate with the most overlap, or returns -1 if none has over half.
func closest(taken []bool, overlap func(candidate int) float64) int {
	best, most := -1, 0.5
	for i := range taken {
		if share := overlap(i); !taken[i] && share > most {
			best, most = i, share
		}
	}
	if best >= 0 {
		taken[best] = true
	}
	return best
}

// ErrTooLittle means that there was no bus with enough traffic to learn anything from.
var ErrTooLittle = errors.New("too little traffic to learn from")

// Profile ends the trace and learns from all that was heard, with a report for each bus that was.
// Without a Base, the buses are in the order in which they were first heard. It uses the learner up.
func (l *Learner) Profile() (*detect.Profile, []Report, error) {
	l.EndTrace()
	profile := new(detect.Profile)
	if l.options.Base != nil {
		profile.Buses = slices.Clone(l.options.Base.Buses)
	}
	taken := make([]bool, len(profile.Buses))
	var reports []Report
	for _, s := range l.buses {
		at := closest(taken, func(i int) float64 {
			return s.overlap(func(key can.Key) bool { _, found := profile.Buses[i].Find(key); return found })
		})
		base := new(detect.Bus)
		if at >= 0 {
			base = profile.Buses[at]
		}
		bus, report, err := build(s, base, l.options.Distrust)
		switch {
		case err != nil:
			return nil, nil, err
		case bus == nil:
			report.Bus = -1
		case at >= 0:
			profile.Buses[at], report.Bus, report.Extended = bus, at, true
		default:
			profile.Buses, report.Bus = append(profile.Buses, bus), len(profile.Buses)
		}
		reports = append(reports, report)
	}
	if len(profile.Buses) > detect.MaxBuses {
		return nil, nil, fmt.Errorf("the traffic is from %d different buses, and a profile holds %d", len(profile.Buses), detect.MaxBuses)
	}
	if len(profile.Buses) == 0 {
		return nil, reports, fmt.Errorf("%w: it takes at least %.0f s of frames", ErrTooLittle, MinDuration.Seconds())
	}
	return profile, reports, nil
}

// Heard is for how long the busiest channel of the current trace has been awake.
func (l *Learner) Heard() (longest can.Micros) {
	for _, s := range l.channels {
		if s != nil {
			longest = max(longest, s.duration)
		}
	}
	return longest
}
