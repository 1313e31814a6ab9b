// Package engine turns the events of a source into verdicts and findings: it runs the detectors and
// the model on each frame, in one way for a file and for a live bus.
//
// The work has two halves. A guard examines each frame with the detectors, and a judge rules on it
// with the aloof ones and the model. Nothing flows back, so with a Docket between them they can have a core each.
package engine

import (
	"fmt"

	"canids/can"
	"canids/detect"
)

// Sink receives an Engine's results. Pointers are valid during the call.
type Sink interface {
	// Verdict is called once for each frame, in input order, after the findings that it gave rise to.
	Verdict(verdict *detect.Verdict)
	Finding(finding *detect.Finding)
	Health(health detect.Health)
}

// Engine judges the channels of one source. It is not safe for concurrent use.
type Engine struct {
	profile  *detect.Profile
	options  Options
	method   *method
	court    *court
	channels [256]*channel
	spare    []*guard // for each bus, a guard that no channel has taken yet
	queue    queue
	now      can.Micros
	exhibit  *exhibit // of the frame in hand
	docket   *Docket  // nil when frames are ruled on at once
	inHand   exhibit  // serves then
}

// channel is one of the source's buses, and the guard that its traffic has earned.
type channel struct {
	matcher  *matcher // nil once the match is final
	reported bool     // that it fits no bus
	guards   []*guard // by the profile's bus
	guard    *guard   // nil while it fits none
}

// New returns an engine, or says what is wrong with the profile, the model or the options.
func New(profile *detect.Profile, options Options, sink Sink) (*Engine, error) {
	chosen, err := newMethod(options)
	if err != nil {
		return nil, err
	}
	e := &Engine{profile: profile, options: options, method: chosen, court: &court{sink: sink, options: options, network: chosen.network, inputs: len(chosen.inputs)}}
	for _, bus := range profile.Buses {
		guard, err := newGuard(e, bus)
		if err != nil && profile.Path != "" {
			return nil, fmt.Errorf("%s: %w", profile.Path, err)
		}
		if err != nil {
			return nil, err
		}
		e.spare = append(e.spare, guard)
	}
	return e, nil
}

// Process takes the next event, and delivers the verdicts that have fallen due before it.
func (e *Engine) Process(event *can.Event, line int64) {
	for e.queue.len() > 0 {
		due := e.queue.first().Time + detect.Wait
		if due >= event.Time && (e.queue.len() < MaxHeld || event.Kind == can.Tick) {
			break
		}
		e.release(min(due, event.Time))
	}
	if e.now = event.Time; event.Kind != can.Tick {
		e.queue.add(event, line)
	}
	if event.Kind == can.Received && !event.Is(can.Error) {
		if c := e.channel(event.Channel); c.matcher != nil {
			c.matcher.hear(&event.Frame)
		}
	}
	if e.docket != nil {
		e.docket.events++
	}
}

// Deadline is the time after which a Tick would release a verdict, if any frame is waiting.
func (e *Engine) Deadline() (deadline can.Micros, waiting bool) {
	return e.queue.first().Time + detect.Wait, e.queue.len() > 0
}

// Close delivers the remaining verdicts.
func (e *Engine) Close() {
	for e.queue.len() > 0 {
		e.release(e.now)
	}
	for number, c := range e.channels {
		if c != nil && c.guard == nil && c.matcher != nil && c.matcher.distinct > 0 {
			e.reportMismatch(c, uint8(number))
		}
	}
}

func (e *Engine) channel(number uint8) *channel {
	if e.channels[number] == nil {
		e.openChannel(number)
	}
	return e.channels[number]
}

func (e *Engine) openChannel(number uint8) {
	c := &channel{guards: make([]*guard, len(e.profile.Buses))}
	e.channels[number] = c
	switch bus, pinned := e.options.Pinned[number]; {
	case int(number) >= detect.MaxBuses:
		e.health(detect.ProfileMismatch, number, fmt.Sprintf("only the first %d channels are judged", detect.MaxBuses))
	case e.options.Pinned == nil:
		c.matcher = newMatcher(e.profile)
	case pinned:
		e.assign(c, bus)
	}
}

func (e *Engine) release(now can.Micros) {
	e.now = now
	item := e.queue.first()
	c := e.channel(item.Channel)
	if item.Kind == can.Received {
		e.examine(c, item)
	} else {
		e.note(c, &item.Event)
	}
	e.queue.drop()
}

func (e *Engine) examine(c *channel, item *held) {
	if c.matcher != nil && c.matcher.distinct > 0 {
		e.match(c, item.Channel)
	}
	x := e.blank()
	x.frame, x.line, x.knownAt, e.exhibit = item.Frame, item.line, e.now, x
	if c.guard == nil {
		e.submit(x, nil)
		return
	}
	c.guard.examine(item, x)
}

func (e *Engine) match(c *channel, number uint8) {
	bus, final := c.matcher.best()
	if bus < 0 {
		c.guard = nil
		if c.matcher.listened >= patience {
			e.reportMismatch(c, number)
		}
		return
	}
	e.assign(c, bus)
	if final {
		c.matcher, c.reported = nil, false
		e.health(detect.Guarding, number, fmt.Sprintf("the traffic is that of the profile's bus %d", bus+1))
	}
}

func (e *Engine) assign(c *channel, bus int) {
	if c.guards[bus] == nil {
		if c.guards[bus], e.spare[bus] = e.spare[bus], nil; c.guards[bus] == nil {
			c.guards[bus], _ = newGuard(e, e.profile.Buses[bus]) // New has opened this bus without error.
		}
	}
	c.guard = c.guards[bus]
}

func (e *Engine) reportMismatch(c *channel, number uint8) {
	if !c.reported {
		c.reported = true
		e.health(detect.ProfileMismatch, number, c.matcher.describeMismatch())
	}
}

// note handles news about the listener.
func (e *Engine) note(c *channel, event *can.Event) {
	if c.guard != nil && event.Kind != can.ClockStep {
		c.guard.interrupted = true
	}
	switch event.Kind {
	case can.Loss:
		e.health(detect.FramesLost, event.Channel, fmt.Sprintf("%d frames were lost before they could be read", event.Amount))
	case can.LinkDown:
		e.health(detect.LinkDown, event.Channel, "the link is down, so nothing is heard")
	case can.LinkUp:
		// Interfaces can come back under each other's names.
		if c.matcher == nil && e.options.Pinned == nil && int(event.Channel) < detect.MaxBuses {
			c.matcher = newMatcher(e.profile)
		}
		e.health(detect.LinkUp, event.Channel, "the link is up")
	case can.ClockStep:
		e.health(detect.ClockStepped, event.Channel, fmt.Sprintf("the wall clock stepped by %.3f s", can.Micros(event.Amount).Seconds()))
	}
}

func (e *Engine) health(condition detect.Condition, channel uint8, message string) {
	health := detect.Health{Condition: condition, Channel: channel, Time: e.now, Message: message}
	e.inTurn(func() { e.court.sink.Health(health) })
}
