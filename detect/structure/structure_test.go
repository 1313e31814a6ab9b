package structure_test

import (
	"encoding/json"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"canids/can"
	"canids/detect"
	"canids/detect/engine"
	"canids/detect/internal/rig"
	"canids/detect/learn"
	"canids/detect/structure"
)

var (
	alone    = engine.Options{Method: "structure"}
	learning = drive(1, 120*second)
	benign   = drive(2, end)

	learnOnce sync.Once
	learned   *detect.Profile
)

func profile(t *testing.T) *detect.Profile {
	t.Helper()
	learnOnce.Do(func() { learned = learning.Learn(t, learn.Options{}) })
	return learned
}

func drift(frame *can.Frame, _ []can.Frame, forged int) { add(frame.Data[:], 6*float64(forged)) }

func TestMasquerades(t *testing.T) {
	for name, c := range map[string]struct {
		id     uint32
		change forgery
		reason string
		within can.Micros
	}{
		"stalled counter": {sealedID, freeze, "counter in bits 0-3 of byte 0 has stood still", second},
		"wrong checksum":  {sealedID, func(f *can.Frame, _ []can.Frame, _ int) { f.Data[3]++ }, "checksum in byte 7", second},
		"shifted counter": {sealedID, func(f *can.Frame, _ []can.Frame, _ int) {
			f.Data[0] = (f.Data[0] + 5) % 16
			sum.Seal(f.Data[:8], 9)
		}, "left its sequence", second},
		"freeze":           {engineID, freeze, "has stood at", second},
		"one frozen field": {engineID, func(f *can.Frame, past []can.Frame, _ int) { copy(f.Data[:2], past[len(past)-1].Data[:]) }, "bytes 0-1 stood still for 5.0 s and jumped", over - at + second},
		"hold":             {engineID, hold, "jumped", second},
		"playback":         {engineID, playBack, "repeating exactly what they did 14.0 s before", second},
		"offset":           {engineID, func(f *can.Frame, _ []can.Frame, _ int) { add(f.Data[2:], 1300) }, "bytes 2-3 jumped", over - at + second},
		"drift":            {speedID, drift, "parted from bytes 0-1 of 0x130", over - at + second},
		"a pinned field":   {engineID, func(f *can.Frame, _ []can.Frame, _ int) { put(f.Data[:], 3600) }, "jumped from 2867 to 3600 and has stood at 3600", second},
		"multiplexed":      {pagedID, playBack, "jumped from", second},
		"CAN FD":           {longID, freeze, "has stood at", second},
		"another clock": {gaugeID, func(f *can.Frame, _ []can.Frame, forged int) {
			f.Data[0], f.Time = 0x76, f.Time+can.Micros(forged%2)*4*ms
		}, "became unsteady", second},
	} {
		t.Run(name, func(t *testing.T) {
			result := rig.Merge(forge(benign, c.change, c.id)).Judge(t, profile(t), alone)
			require.NotEmpty(t, result.Alerts)
			assert.Contains(t, result.Alerts[0].Reason, c.reason)
			assert.Less(t, result.Alerts[0].KnownAt, at+c.within)
			for _, alert := range result.Alerts {
				assert.Equal(t, detect.Masquerade, alert.Kind)
				assert.Equal(t, c.id, alert.Keys[0].ID())
				assert.True(t, alert.KnownAt > at && alert.KnownAt < over+2*second, "an alert at %v", alert.KnownAt)
			}
			for _, frame := range result.Flagged {
				require.True(t, frame.ID == c.id && frame.Time >= at && frame.Time < over+500*ms, "%v was flagged", frame)
			}
		})
	}
}

func TestWhatVehiclesAndLoggersDoIsNoMasquerade(t *testing.T) {
	every := func(*can.Frame) bool { return true }
	only := func(id uint32) func(*can.Frame) bool { return func(f *can.Frame) bool { return f.ID == id } }
	fill := func(value float64) forgery {
		return func(f *can.Frame, _ []can.Frame, _ int) { put(f.Data[:], value) }
	}
	extra := forge(benign, hold, engineID).Shifted(period/3).Without(0, at, every).Without(over, 2*end, every)
	for name, events := range map[string]rig.Events{
		"another drive":           drive(3, 200*second),
		"the engine stops":        forge(benign, freeze, engineID, pagedID, longID, sealedID),
		"not available":           forge(benign, fill(0xFFFF), engineID),
		"lost frames":             benign.Without(at, at+5*period, only(sealedID)),
		"an ID pauses":            benign.Without(at, over, only(engineID)),
		"the bus sleeps":          benign.Without(at, over, every),
		"an injection is not one": rig.Merge(benign, extra.Without(0, end, func(f *can.Frame) bool { return f.ID != engineID })),
		"faster than ever": benign.Changed(func(e *can.Event) {
			if e.ID == engineID {
				add(e.Data[:], float64(e.Time/(5*ms)))
			}
		}),
	} {
		t.Run(name, func(t *testing.T) {
			result := events.Judge(t, profile(t), alone)
			assert.Empty(t, result.Alerts)
			assert.Empty(t, result.Flagged)
		})
	}
}

func TestAPlateauIsCaughtThoughOtherECUsReactToIt(t *testing.T) {
	pinned := forge(benign, func(f *can.Frame, _ []can.Frame, _ int) { put(f.Data[:], 700, 1900, 0) }, engineID)
	reacting := forge(pinned, func(f *can.Frame, _ []can.Frame, _ int) { f.Data[1] = 0x40 }, gaugeID, sealedID).Changed(func(e *can.Event) {
		if e.ID == sealedID {
			sum.Seal(e.Data[:8], 9)
		}
	}).Without(at, over, func(f *can.Frame) bool { return f.ID == wheelID })
	alerts := reacting.Judge(t, profile(t), alone).Alerts
	require.NotEmpty(t, alerts)
	assert.EqualValues(t, engineID, alerts[0].Keys[0].ID())
	assert.Less(t, alerts[0].KnownAt, over)
}

func TestAReasonDoesNotAccuseASlowNeighbour(t *testing.T) {
	slow := func(e *can.Event) {
		if step := int((e.Time+2*second)/(3*second)) % 20; e.ID == engineID {
			e.Data[7] = byte(80 + min(step, 20-step))
		}
	}
	pinned := forge(benign.Changed(slow), func(f *can.Frame, _ []can.Frame, _ int) { put(f.Data[:], 3600) }, engineID)
	alerts := pinned.Judge(t, learning.Changed(slow).Learn(t, learn.Options{}), alone).Alerts
	require.NotEmpty(t, alerts)
	assert.NotContains(t, alerts[0].Reason, "more of its signals")
}

func TestTheOriginalIsNotBlamedForACopyThatCameFirst(t *testing.T) {
	long := drive(2, 50*second)
	own := long.Without(0, 50*second, func(f *can.Frame) bool { return f.ID != engineID })
	ahead := func(f *can.Frame, past []can.Frame, forged int) { f.Data = own[len(past)+forged+777].Data }
	for _, alert := range forge(long, ahead, engineID).Judge(t, profile(t), alone).Alerts {
		assert.Less(t, alert.KnownAt, over+2*second)
	}
}

func TestAChecksumSeenOnlyOverACounterProvesNothingOfOtherPayloads(t *testing.T) {
	idle := func(flagsFrom can.Micros) rig.Events {
		return benign.Changed(func(e *can.Event) {
			if e.ID == sealedID {
				clear(e.Data[1:])
				if e.Data[0] = byte(e.Time/period%15) << 4; e.Time >= flagsFrom {
					e.Data[1] = 0x30
				}
				e.Data[7] = e.Data[0] ^ e.Data[1] ^ 0x80 // It passes for a sum until the flags are set.
			}
		})
	}
	assert.Empty(t, idle(at).Judge(t, idle(end).Learn(t, learn.Options{}), alone).Alerts)
}

func TestAChecksumThatCountsAlongMayBeShiftedByANewFlag(t *testing.T) {
	flagged := func(from can.Micros) rig.Events {
		return benign.Changed(func(e *can.Event) {
			if e.ID == sealedID {
				if e.Time >= from {
					e.Data[5] = 8
				}
				e.Data[0], e.Data[7] = e.Data[0]^e.Data[5], 0
			}
		})
	}
	assert.Empty(t, flagged(at).Judge(t, flagged(end).Learn(t, learn.Options{}), alone).Alerts)
}

func TestAChecksumThatCountsAlongMayBeShiftedByAKnownFlag(t *testing.T) {
	// While learning, the flag changes only across a gap, where no slip can be told.
	flagged := func(from can.Micros) rig.Events {
		return benign.Changed(func(e *can.Event) {
			if e.ID == sealedID {
				if clear(e.Data[1:]); e.Time >= from {
					e.Data[5] = 8
				}
				e.Data[0] ^= e.Data[5]
			}
		})
	}
	lesson := flagged(10*second).Without(10*second-2*period, 10*second, func(f *can.Frame) bool { return f.ID == sealedID })
	assert.Empty(t, flagged(at).Judge(t, lesson.Learn(t, learn.Options{}), engine.Options{Method: "structure", Sensitivity: detect.HighSensitivity}).Alerts)
}

func TestACounterBesideFlagsMayBeTakenForTheSum(t *testing.T) {
	// The counter is in the high half of byte 5, and the high half of byte 0 makes the nibbles add up.
	flagged := func(from can.Micros) rig.Events {
		return benign.Changed(func(e *can.Event) {
			if e.ID != sealedID {
				return
			}
			count, mode, flag := byte(e.Time/period*3%16), byte(e.Time/(7*second)%2*4), byte(0)
			if e.Time >= from {
				flag = 2
			}
			copy(e.Data[:], []byte{-(count + mode + flag) << 4, 0, 0, mode << 4, 0, count<<4 | flag, 0, 0})
		})
	}
	assert.Empty(t, flagged(at).Judge(t, flagged(end).Learn(t, learn.Options{}), alone).Alerts)
}

func TestACounterThatKeepsSlippingAlertsOnce(t *testing.T) {
	slipping := drive(2, 150*second).Changed(func(e *can.Event) {
		if e.ID == sealedID {
			e.Data[0] = (e.Data[0] + 5*byte((e.Time+at)/(2*at))) % 16
			sum.Seal(e.Data[:8], 9)
		}
	})
	alerts := slipping.Judge(t, profile(t), alone).Alerts
	require.NotEmpty(t, alerts)
	assert.Less(t, alerts[len(alerts)-1].KnownAt, at+2*second)
}

func TestAClockThatPassesForACounterMayLoseATick(t *testing.T) {
	clocked := func(lost can.Micros) rig.Events {
		return benign.Changed(func(e *can.Event) {
			if e.ID == sealedID {
				if e.Data[0] = byte(e.Time/period) * 5; e.Time >= lost {
					e.Data[0]--
				}
				sum.Seal(e.Data[:8], 9)
			}
		})
	}
	assert.Empty(t, clocked(at).Judge(t, clocked(end).Learn(t, learn.Options{}), alone).Alerts)
}

func TestANewStateIsOneNotice(t *testing.T) {
	for reason, change := range map[string]forgery{
		"0x140 has 3 in bits 0-1 of byte 4": func(f *can.Frame, _ []can.Frame, _ int) { f.Data[4] = 3 },
		"0x140 has 16 in byte 6":            func(f *can.Frame, _ []can.Frame, _ int) { f.Data[6] = 16 },
	} {
		result := forge(benign, change, gaugeID).Judge(t, profile(t), alone)
		assert.Empty(t, result.Alerts)
		require.Len(t, result.Notices, 1)
		assert.Equal(t, structure.NewState, result.Notices[0].Kind)
		assert.Contains(t, result.Notices[0].Reason, reason)
	}
}

func TestSensitivityDecidesHowLargeAJumpMustBe(t *testing.T) {
	caught := map[detect.Sensitivity]int{}
	for size := 20.0; size < 1200; size *= 1.25 {
		jumped := benign.Changed(func(e *can.Event) {
			if e.ID == engineID && e.Time >= at {
				add(e.Data[:], size)
				add(e.Data[2:], size)
			}
		})
		for _, sensitivity := range []detect.Sensitivity{detect.LowSensitivity, detect.NormalSensitivity, detect.HighSensitivity} {
			caught[sensitivity] += len(jumped.Judge(t, profile(t), engine.Options{Method: "structure", Sensitivity: sensitivity}).Alerts)
		}
	}
	assert.Less(t, caught[detect.LowSensitivity], caught[detect.NormalSensitivity])
	assert.Less(t, caught[detect.NormalSensitivity], caught[detect.HighSensitivity])
}

func TestATraceThatTeachesItselfNeedsAGraverDeed(t *testing.T) {
	caught := map[bool]int{}
	for frames := 30; frames < 250; frames *= 2 {
		held := forge(learning, func(f *can.Frame, past []can.Frame, forged int) {
			if forged < frames {
				hold(f, past, forged)
			}
		}, engineID, longID)
		for _, distrust := range []bool{false, true} {
			caught[distrust] += len(held.Judge(t, held.Learn(t, learn.Options{Distrust: distrust}), alone).Alerts)
		}
	}
	assert.Less(t, caught[true], caught[false])
}

func TestLearningWithstandsAnAttackInItsTraffic(t *testing.T) {
	tainted := forge(learning, freeze, sealedID).Learn(t, learn.Options{})
	wrongSum := func(f *can.Frame, _ []can.Frame, _ int) { f.Data[3]++ }
	assert.NotEmpty(t, forge(benign, wrongSum, sealedID).Judge(t, tainted, alone).Alerts)
	assert.NotEmpty(t, forge(benign, freeze, engineID).Judge(t, tainted, alone).Alerts)
}

func TestAnUpdateLearnsWhatWasHarmlessAndKeepsTheRest(t *testing.T) {
	latched := forge(benign, freeze, engineID)
	require.NotEmpty(t, latched.Judge(t, profile(t), alone).Alerts)
	updated := latched.Learn(t, learn.Options{Base: profile(t)})
	assert.Empty(t, latched.Judge(t, updated, alone).Alerts)
	assert.NotEmpty(t, forge(benign, freeze, longID).Judge(t, updated, alone).Alerts)
}

func TestASlowDriftCannotRetrainARelation(t *testing.T) {
	type link struct{ Slope, Spread int64 }
	linkOf := func(p *detect.Profile) link {
		var messages map[string]struct {
			Pages []struct{ Signals []struct{ Partners []link } }
		}
		require.NoError(t, json.Unmarshal(p.Buses[0].Sections["structure"], &messages))
		return messages["0x120"].Pages[0].Signals[0].Partners[0]
	}
	first, updated := linkOf(profile(t)), profile(t)
	for round := range 6 {
		updated = drive(uint64(4+round), 50*second).Changed(func(e *can.Event) {
			if e.ID == speedID {
				put(e.Data[:], (float64(e.Data[0])*256+float64(e.Data[1]))*(1+0.04*float64(round+1)))
			}
		}).Learn(t, learn.Options{Base: updated})
	}
	assert.NotZero(t, first.Spread)
	assert.Equal(t, first, linkOf(updated))
}

func TestADamagedSectionIsRefusedOrHarmless(t *testing.T) {
	early := forge(benign, hold, engineID, sealedID, pagedID).Without(0, at-4*second, func(*can.Frame) bool { return true })
	early[:2500].Spoil(t, profile(t), "structure", 300)
}
