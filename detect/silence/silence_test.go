package silence_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"canids/can"
	"canids/detect"
	"canids/detect/engine"
	"canids/detect/internal/rig"
	"canids/detect/learn"
	"canids/detect/silence"
)

const (
	ms, second = can.Millisecond, can.Second
	at, end    = 20 * second, 50 * second
)

var alone = engine.Options{Method: "silence"}

// car has four ECUs, which send 0x1xx to 0x4xx: four IDs each, every 20, 40, 80 and 160 ms.
var car = func() rig.Events {
	var streams []rig.Events
	for i := range can.Micros(16) {
		streams = append(streams, rig.Every(20*ms<<(i%4), i*ms, end, fmt.Sprintf("%d0%d#00", 1+i/4, i%4)))
	}
	return rig.Merge(streams...)
}()

func id(id uint32) func(*can.Frame) bool { return func(f *can.Frame) bool { return f.ID == id } }

func ecus(numbers ...uint32) func(*can.Frame) bool {
	return func(f *can.Frame) bool { return slices.Contains(numbers, f.ID>>8) }
}

func errorFrames(gap, from, until can.Micros, class uint32) rig.Events {
	events := rig.Every(gap, from, until, "000#0000000000000000")
	for i := range events {
		events[i].ID, events[i].Flags = class, can.Error
	}
	return events
}

const busError, noAcknowledge = 0x88, 0xA8

func TestAttacks(t *testing.T) {
	profile := car.Learn(t, learn.Options{})
	for name, c := range map[string]struct {
		events rig.Events
		kind   detect.Kind
		reason string
		within can.Micros
	}{
		"one ID":    {car.Without(at, at+4*second, id(0x200)), detect.Suspension, "0x200, normally sent every 20 ms, was silent for 0.8 s", second},
		"one ECU":   {car.Without(at, end, ecus(3)), detect.Suspension, "and so were 3 other IDs", second},
		"bus-off":   {rig.Merge(car.Without(at, end, ecus(3)), errorFrames(ms/4, at, at+8*ms, busError)), silence.BusOff, "burst of error frames", second},
		"burst":     {rig.Merge(car, errorFrames(20*ms, at, at+second, busError)), silence.ErrorBurst, "frames are being destroyed", 2 * second},
		"jam":       {rig.Merge(car.Without(at, end, ecus(1, 2, 3, 4)), errorFrames(ms, at, end, busError)), silence.ErrorBurst, "nothing but error frames", 3 * second},
		"on waking": {car.Without(5*second, 10*second, ecus(1, 2, 3, 4)).Without(at, end, id(0x401)), detect.Suspension, "0x401", second},
	} {
		t.Run(name, func(t *testing.T) {
			alerts := c.events.Judge(t, profile, alone).Alerts
			require.NotEmpty(t, alerts)
			assert.Equal(t, c.kind, alerts[0].Kind)
			assert.Contains(t, alerts[0].Reason, c.reason)
			assert.Greater(t, alerts[0].KnownAt, at)
			assert.Less(t, alerts[0].KnownAt, at+c.within)
		})
	}
}

func TestReportsStopWhenTheIDReturns(t *testing.T) {
	alerts := car.Without(at, at+4*second, id(0x200)).Judge(t, car.Learn(t, learn.Options{}), alone).Alerts
	require.NotEmpty(t, alerts)
	assert.InDelta(t, int64(at+4*second), int64(alerts[len(alerts)-1].KnownAt), float64(second))
	assert.InDelta(t, int64(at), int64(alerts[0].Time), float64(second/10), "it is dated from its start")
}

func TestInnocentSilences(t *testing.T) {
	profile := car.Learn(t, learn.Options{})
	deaf := rig.Merge(car.Without(at, at+900*ms, ecus(1, 2, 3, 4)), rig.Events{{Frame: can.Frame{Time: at + 899*ms}, Kind: can.Loss}})
	for name, events := range map[string]rig.Events{
		"hiccup":             car.Without(at, at+500*ms, id(0x200)),
		"whole bus":          car.Without(at, at+10*second, ecus(1, 2, 3, 4)),
		"frames lost":        deaf,
		"starved by a flood": rig.Merge(car.Without(at, at+3*second, ecus(4)), rig.Every(ms/4, at, at+3*second, "000#00")),
		"door opens":         car.Without(0, end, ecus(1)).Without(at, end, id(0x300)),
		"late start":         car.Without(0, 2*second, ecus(1, 2)),
		"stray errors":       rig.Merge(car, errorFrames(second, 0, end, busError)),
		"no acknowledgement": rig.Merge(car, errorFrames(ms, at, at+second, noAcknowledge)),
		"errors at start":    rig.Merge(car, errorFrames(5*ms, 100*ms, 400*ms, busError)),
	} {
		t.Run(name, func(t *testing.T) { assert.Empty(t, events.Judge(t, profile, alone).Alerts) })
	}
}

func TestKeyOffIsANotice(t *testing.T) {
	events := car.Without(at, end, ecus(1, 2)).Without(at+3*second, end, ecus(3)).Without(at+9*second, end, ecus(4))
	for _, profile := range []*detect.Profile{car.Learn(t, learn.Options{}), events.Learn(t, learn.Options{Distrust: true})} {
		result := events.Judge(t, profile, alone)
		assert.Empty(t, result.Alerts)
		require.Len(t, result.Notices, 1)
		assert.Contains(t, result.Notices[0].Reason, "ignition is switched off")
	}
}

// drives are the car with a payload that moves throughout, and with one that comes to rest before at.
func drives() (moving, stopping rig.Events) {
	moving = car.Changed(func(event *can.Event) { event.Data[0] = uint8(event.Time / (20 * ms)) })
	return moving, moving.Changed(func(event *can.Event) {
		if event.Time >= at-5*second {
			event.Data[0] = 0
		}
	})
}

func TestABriefKeyOffIsANoticeIfTheVehicleStands(t *testing.T) {
	moving, stopping := drives()
	profile := moving.Learn(t, learn.Options{})
	assert.Empty(t, stopping.Without(at, at+5*second, ecus(1)).Judge(t, profile, alone).Alerts)
	assert.NotEmpty(t, stopping.Without(at, at+5*second, id(0x100)).Judge(t, profile, alone).Alerts)
	assert.NotEmpty(t, moving.Without(at, at+5*second, ecus(1)).Judge(t, profile, alone).Alerts)
}

func TestAnIDThatPausedWhileLearningIsNotDependedOn(t *testing.T) {
	profile := car.Without(5*second, 9*second, id(0x200)).Learn(t, learn.Options{})
	assert.Empty(t, car.Without(at, end, id(0x200)).Judge(t, profile, alone).Alerts)
	assert.NotEmpty(t, car.Without(at, end, id(0x201)).Judge(t, profile, alone).Alerts)
}

func TestOneAbsenceIsNoHabitOfTheTraceThatIsJudged(t *testing.T) {
	once := car.Without(at, at+4*second, id(0x200))
	assert.NotEmpty(t, once.Judge(t, once.Learn(t, learn.Options{Distrust: true}), alone).Alerts)
	atTheEnd := car.Without(end-3*second, end, id(0x200))
	assert.Empty(t, atTheEnd.Judge(t, atTheEnd.Learn(t, learn.Options{Distrust: true}), alone).Alerts)
	twice := once.Without(at+10*second, at+12*second, id(0x200))
	assert.Empty(t, twice.Judge(t, twice.Learn(t, learn.Options{Distrust: true}), alone).Alerts)
}

func TestDamagedSection(t *testing.T) {
	car.Without(at, at+second, id(0x200)).Without(at+2*second, end, ecus(1, 2, 3, 4)).Damage(t, "silence")
}

var storms = map[string]rig.Storm{
	"errors alone": func(_ int, f *can.Frame) { f.ID, f.Flags = busError, can.Error },
	"errors among frames": func(i int, f *can.Frame) {
		if f.ID, f.Flags = busError, can.Error; i%5 == 0 {
			f.ID, f.Flags, f.Len = uint32(0x100+i/5%4<<8+i/20%4), 0, 1
		}
	},
}

func TestStorms(t *testing.T) {
	for name, storm := range storms {
		t.Run(name, func(t *testing.T) { storm.Endure(t, car, "silence") })
	}
}

func BenchmarkStorms(b *testing.B) {
	for name, storm := range storms {
		b.Run(name, func(b *testing.B) { storm.Time(b, car, "silence") })
	}
}
