package silence_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"canids/can"
	"canids/detect/internal/rig"
	"canids/detect/learn"
)

// showing sets the first byte of 0x101 for a time.
func showing(events rig.Events, value uint8, from, until can.Micros) rig.Events {
	return events.Changed(func(event *can.Event) {
		if event.ID == 0x101 && event.Time >= from && event.Time < until {
			event.Data[0] = value
		}
	})
}

func TestAnIDThatFollowsASwitchIsANotice(t *testing.T) {
	const back = at + 3*second
	profile, absent := car.Learn(t, learn.Options{}), car.Without(at, back, id(0x200))
	require.NotEmpty(t, absent.Judge(t, profile, alone).Alerts)
	for name, events := range map[string]rig.Events{
		"it flips back":            showing(absent, 1, at, back),
		"it goes on to a third":    showing(showing(absent, 1, at, back), 3, back, end),
		"it was used a while ago":  showing(showing(absent, 1, 5*second, 6*second), 1, at, back),
		"the ID stays away for it": showing(car.Without(at, end, id(0x200)), 1, at, end),
	} {
		t.Run(name, func(t *testing.T) {
			result := events.Judge(t, profile, alone)
			assert.Empty(t, result.Alerts)
			require.Len(t, result.Notices, 1)
			assert.Contains(t, result.Notices[0].Reason, "change of state")
		})
	}
	assert.NotEmpty(t, showing(absent, 1, at, end).Judge(t, profile, alone).Alerts, "it came back without the switch")
}

func TestAnIDThatAnnouncesASlowerPaceIsANotice(t *testing.T) {
	profile, stopped := car.Learn(t, learn.Options{}), car.Without(at, end, id(0x200))
	result := rig.Merge(stopped, rig.Every(second, at-5*ms, end, "200#01")).Judge(t, profile, alone)
	assert.Empty(t, result.Alerts)
	require.Len(t, result.Notices, 1)
	assert.Contains(t, result.Notices[0].Reason, "slower pace")

	assert.NotEmpty(t, rig.Merge(stopped, rig.Every(second, at-5*ms, end, "200#00")).Judge(t, profile, alone).Alerts, "it announced nothing")
	assert.NotEmpty(t, rig.Merge(stopped, rig.Frames(at-5*ms, 0, "200#01")).Judge(t, profile, alone).Alerts, "it never came back")
}

func TestAnIDThatSlowedWhileLearningIsNotDependedOn(t *testing.T) {
	absent := car.Without(at, end, id(0x200))
	slowed := car.Without(5*second, 5*second+300*ms, id(0x200))
	assert.Empty(t, absent.Judge(t, slowed.Learn(t, learn.Options{}), alone).Alerts)
	stalled := car.Without(5*second, 5*second+90*ms, ecus(1, 2, 3, 4))
	assert.NotEmpty(t, absent.Judge(t, stalled.Learn(t, learn.Options{}), alone).Alerts)
}

func TestAnIDThatStartsLateAndAloneIsNotDependedOn(t *testing.T) {
	profile := car.Learn(t, learn.Options{})
	assert.Empty(t, car.Without(0, 2*second, id(0x200)).Without(at, end, id(0x200)).Judge(t, profile, alone).Alerts)
	assert.NotEmpty(t, car.Without(0, 2*second, ecus(2)).Without(at, end, id(0x200)).Judge(t, profile, alone).Alerts)
}

func TestAnECUThatRestartsWhileTheVehicleStandsIsANotice(t *testing.T) {
	const back = at + 2*second
	moving, standing := drives()
	restarted := func(events rig.Events) rig.Events {
		return rig.Merge(events.Without(at, back, ecus(1)).Changed(func(event *can.Event) {
			if event.ID>>8 == 1 && event.Time >= back {
				event.Time += 50 * ms
			}
		}))
	}
	profile := moving.Learn(t, learn.Options{})
	result := restarted(standing).Judge(t, profile, alone)
	assert.Empty(t, result.Alerts)
	require.Len(t, result.Notices, 1)
	assert.Contains(t, result.Notices[0].Reason, "off and on again")

	assert.NotEmpty(t, standing.Without(at, back, ecus(1)).Judge(t, profile, alone).Alerts, "it kept its schedule")
	assert.NotEmpty(t, restarted(moving).Judge(t, profile, alone).Alerts, "the vehicle moves")
}
