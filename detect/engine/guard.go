package engine

import (
	"cmp"
	"fmt"
	"sync"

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
	previous, accepted *can.Frame // nil, or one of the two below
	genuine, other     can.Frame
}

func newGuard(e *Engine, bus *detect.Bus) (*guard, error) {
	setup := detect.Setup{Bus: bus, Sensitivity: e.options.Sensitivity}
	g := &guard{
		watch:   newWatch(),
		engine:  e,
		index:   newStreamIndex(bus),
		keyMask: bus.StreamKey(^can.Key(0)),
		streams: make([]streamState, setup.Streams()),
		lull:    lullOf(bus), interrupted: true,
	}
	var err error
	if g.judge, err = newJudge(e.court, g, setup); err != nil {
		return nil, err
	}
	// Decoding their sections is most of the time that it takes to start.
	parts := e.method.parts
	opened, failures := make([]detect.Watcher, len(parts)), make([]error, len(parts))
	var opening sync.WaitGroup
	for i, part := range parts {
		opening.Go(func() { opened[i], failures[i] = g.open(part, setup) })
	}
	opening.Wait()
	inputs := 0
	for i, part := range parts {
		half := &g.watch
		if part.Aloof {
			half = &g.judge.watch
		}
		if opened[i] != nil {
			half.add(opened[i], part, inputs)
		}
		if critic, ok := opened[i].(detect.Critic); ok {
			g.sighting.Critics = append(g.sighting.Critics, critic)
		}
		inputs += len(part.Inputs)
	}
	return g, cmp.Or(failures...)
}

func (g *guard) open(part part, setup detect.Setup) (detect.Watcher, error) {
	setup.Report = func(finding detect.Finding) {
		switch {
		case !part.heard:
		case part.Aloof:
			g.judge.raise(part.Name, finding)
		default:
			g.raise(part.Name, finding)
		}
	}
	opened, err := part.Open(setup)
	if err != nil {
		return nil, fmt.Errorf("%s detector: %w", part.Name, err)
	}
	return opened, nil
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
	if silence := item.Time - g.last; g.interrupted || silence >= g.lull {
		if s.Resumed = item.Time; !g.started || silence >= max(detect.Sleep, g.lull) {
			s.Woke = item.Time
		}
		g.started, g.interrupted = true, false
	}
	g.last = item.Time

	s.Frame, s.Stream = &item.Frame, g.index.find(item.Key())
	if s.Known = s.Stream >= 0; !s.Known {
		var isNew bool
		if s.Stream, isNew = g.index.lodge(item.Key()); isNew {
			g.streams[s.Stream] = streamState{}
		}
	}
	stream := &g.streams[s.Stream]
	s.First, s.Previous, s.Accepted = stream.previous == nil, since(s.Resumed, stream.previous), since(s.Resumed, stream.accepted)
	s.Rivals = g.rivals[:g.engine.queue.rivals(&g.rivals, item, g.keyMask)]
	s.Turmoil = g.suspects >= turmoilShare
	until := g.engine.options.WorkshopUntil
	s.Workshop = until != nil && item.Time < *until
	s.Genuine, s.Vouched, s.Grounds, s.Convicted, s.Excused = false, false, false, "", false
	return stream
}

// since is the frame, unless it is older than a time.
func since(time can.Micros, frame *can.Frame) *can.Frame {
	if frame != nil && frame.Time < time {
		return nil
	}
	return frame
}

func (s *streamState) remember(frame *can.Frame, genuine bool) {
	if genuine {
		s.genuine, s.previous, s.accepted = *frame, &s.genuine, &s.genuine
	} else {
		s.other, s.previous = *frame, &s.other
	}
}

func (g *guard) raise(detector string, finding detect.Finding) {
	g.engine.exhibit.stamp(&finding, detector)
	g.engine.inTurn(func() { g.judge.report(&finding) })
}
