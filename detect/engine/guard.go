package engine

import (
	"fmt"

	"canids/can"
	"canids/detect"
)

// turmoilShare is the recent share of suspect frames, in 65,536ths, from which a bus is in turmoil.
const turmoilShare = 1 << 16 / 50

// guard runs the detectors for one channel against one bus of the profile.
type guard struct {
	watch
	engine  *Engine
	judge   *judge
	index   *streamIndex
	keyMask can.Key
	streams []streamState
	rivals  [maxRivals]*can.Frame

	lull, last  can.Micros
	started     bool
	interrupted bool
	suspects    detect.Share
}

type streamState struct {
	// frames[previous] is the stream's last frame and frames[accepted] its last genuine one. They
	// are usually the same slot, which saves a copy.
	previous, accepted uint8
	seen, anyAccepted  bool
	frames             [2]can.Frame
}

func newGuard(e *Engine, bus *detect.Bus) (*guard, error) {
	setup := detect.Setup{Bus: bus, Sensitivity: e.options.Sensitivity}
	g := &guard{
		watch:   newWatch(),
		engine:  e,
		index:   newStreamIndex(bus),
		keyMask: bus.StreamKey(^can.Key(0)),
		streams: make([]streamState, setup.Streams()),
		lull:    lullOf(bus),
	}
	var err error
	if g.judge, err = newJudge(e.court, g, setup); err != nil {
		return nil, err
	}
	inputs := 0
	for _, part := range e.method.parts {
		half, raise := &g.watch, g.raise
		if part.Aloof {
			half, raise = &g.judge.watch, g.judge.raise
		}
		setup.Report = func(finding detect.Finding) {
			if part.heard {
				raise(part.Name, finding)
			}
		}
		opened, err := part.Open(setup)
		if err != nil {
			return nil, fmt.Errorf("%s detector: %w", part.Name, err)
		}
		if opened != nil {
			half.add(opened, part, inputs)
		}
		if critic, ok := opened.(detect.Critic); ok {
			g.sighting.Critics = append(g.sighting.Critics, critic)
		}
		inputs += len(part.Inputs)
	}
	return g, nil
}

func lullOf(bus *detect.Bus) can.Micros {
	shortest := detect.MaxPeriod
	for _, stream := range bus.Streams {
		if stream.Period > 0 {
			shortest = min(shortest, stream.Period)
		}
	}
	return max(detect.Lull, 3*shortest)
}

// examine runs the detectors on a frame, and submits what they make of it.
func (g *guard) examine(item *held, x *exhibit) {
	if x.judge = g.judge; item.Is(can.Error) {
		g.observeError(&item.Frame)
		g.engine.submit(x, g)
		return
	}
	s, stream := &g.sighting, g.sight(item)
	g.observe(x)
	g.suspects.Add(x.suspected && !s.Excused, 8)
	x.Standing, x.follows = s.Standing, s.Accepted != nil
	x.hurried = s.Previous != nil && item.Time-s.Previous.Time < detect.Wait
	g.engine.submit(x, g)
	stream.remember(&item.Frame, s.Genuine)
}

// sight sets the frame in its context.
func (g *guard) sight(item *held) *streamState {
	s := &g.sighting
	switch silence := item.Time - g.last; {
	case !g.started || silence >= max(detect.Sleep, g.lull):
		s.Woke, s.Resumed = item.Time, item.Time
	case g.interrupted || silence >= g.lull:
		s.Resumed = item.Time
	}
	g.last, g.started, g.interrupted = item.Time, true, false

	s.Frame, s.Stream = &item.Frame, g.index.find(item.Key())
	if s.Known = s.Stream >= 0; !s.Known {
		var isNew bool
		if s.Stream, isNew = g.index.lodge(item.Key()); isNew {
			g.streams[s.Stream] = streamState{}
		}
	}
	stream := &g.streams[s.Stream]
	s.First, s.Previous, s.Accepted = !stream.seen, nil, nil
	if previous := &stream.frames[stream.previous&1]; stream.seen && previous.Time >= s.Resumed {
		s.Previous = previous
	}
	if accepted := &stream.frames[stream.accepted&1]; stream.anyAccepted && accepted.Time >= s.Resumed {
		s.Accepted = accepted
	}
	s.Rivals = g.engine.queue.rivals(g.rivals[:0], item, g.keyMask)
	s.Turmoil = g.suspects >= turmoilShare
	until := g.engine.options.WorkshopUntil
	s.Workshop = until != nil && item.Time < *until
	s.Genuine, s.Vouched, s.Grounds, s.Convicted, s.Excused = false, false, false, "", false
	return stream
}

func (s *streamState) remember(frame *can.Frame, genuine bool) {
	s.previous = s.accepted ^ 1
	s.frames[s.previous&1], s.seen = *frame, true
	if genuine {
		s.accepted, s.anyAccepted = s.previous, true
	}
}

func (g *guard) raise(detector string, finding detect.Finding) {
	g.engine.exhibit.stamp(&finding, detector)
	g.engine.inTurn(func() { g.judge.report(&finding) })
}
