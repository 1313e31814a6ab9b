package engine_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"canids/can"
	"canids/detect/engine"
	"canids/detect/internal/rig"
	"canids/detect/learn"
)

const ms = can.Millisecond

// sender writes the frames of one ID, in the order of their times.
type sender struct {
	now    can.Micros
	events rig.Events
}

func (s *sender) after(gap can.Micros, value uint64) {
	s.now += gap
	s.events = append(s.events, rig.Frames(s.now, 0, fmt.Sprintf("555#%016X", value))...)
}

func (s *sender) until(end, period can.Micros, value uint64) {
	for s.now < end {
		s.after(period, value)
	}
}

func TestAShortEventMessageWithACounterIsNoFuzzing(t *testing.T) {
	car, _ := rig.Drive(t, 2, 30*second)
	flicker := func(gap, from can.Micros, level int) rig.Events {
		var texts []string
		for i := range 4 {
			texts = append(texts, fmt.Sprintf("555#%02X%02XF0%02X", i<<6|(level+i%2)&15, level+i%2, i<<6|1))
		}
		return rig.Every(gap, from, from+12*gap*can.Micros(1+level/32), texts...)
	}
	profile := rig.Merge(car, flicker(2*second, 0, 0x11), rig.Frames(3100*ms, 700*ms, "555#0111F001")).Learn(t, learn.Options{})
	events := rig.Merge(car, flicker(second/2, 0, 0x2D), flicker(25*ms, 15*second, 0x2D))
	assert.Empty(t, events.Judge(t, profile, engine.Options{}).Alerts)
}

func TestASenderThatWaversIsNoAlert(t *testing.T) {
	const from, until, end = 10 * second, 20 * second, 30 * second
	car, _ := rig.Drive(t, 2, end)
	steady := func(period can.Micros) func(*sender, *rand.Rand) {
		return func(s *sender, _ *rand.Rand) { s.until(end, period, 0) }
	}
	// An event is sent at once, and restarts the timer.
	flickers := func(oneIn int) func(*sender, *rand.Rand) {
		return func(s *sender, random *rand.Rand) {
			for s.now < end {
				if s.after(50*ms, 0); random.IntN(oneIn) == 0 {
					s.after(can.Micros(10+random.IntN(35))*ms, uint64(0x1F/oneIn+1)<<56)
					s.after(10*ms, 0)
				}
			}
		}
	}
	for name, c := range map[string]struct{ lesson, drive func(*sender, *rand.Rand) }{
		"noise in a faster mode": {steady(30 * ms), func(s *sender, random *rand.Rand) {
			s.until(from, 30*ms, 0)
			for i := 0; s.now < until; i++ {
				s.after([]can.Micros{4, 4, 4, 8}[i%4]*ms, []uint64{0, 0, 0, 0, 0, 0x1FF}[random.IntN(6)])
			}
			s.until(end, 30*ms, 0)
		}},
		"a faster mode that blinks": {steady(second), func(s *sender, _ *rand.Rand) {
			s.until(from, second, 0)
			for s.now < end {
				s.after(300*ms, 0x15<<56)
				s.until(s.now+190*ms, 10*ms, 0x15<<56)
				s.after(10*ms, 0)
			}
		}},
		"a value on the edge of a step": {flickers(12), flickers(1)},
	} {
		t.Run(name, func(t *testing.T) {
			var lesson, drive sender
			c.lesson(&lesson, rand.New(rand.NewPCG(1, 0)))
			c.drive(&drive, rand.New(rand.NewPCG(2, 0)))
			profile := rig.Merge(car, lesson.events).Learn(t, learn.Options{})
			assert.Empty(t, rig.Merge(car, drive.events).Judge(t, profile, engine.Options{}).Alerts)
		})
	}
}
