package j1939_test

import (
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"canids/can"
	"canids/detect"
	"canids/detect/engine"
	"canids/detect/internal/rig"
	"canids/detect/j1939"
	"canids/detect/learn"
	"canids/trace/tracefile"
)

const (
	ms, second = can.Millisecond, can.Second
	at, end    = 10 * second, 25 * second

	engineClaim = "18EEFF00#0102A10100000010"
	thiefClaim  = "18EEFF00#0102A10000000000"
	torqueLimit = "#E3FFFF7DFFFFFFFF"
	offer       = "1CECF900#101C0004FFE3FE00" // 28 bytes in 4 packets
)

var alone = engine.Options{Method: "j1939"}

// lorry has an engine, a transmission and brakes. The brakes' traction control works for a while.
func lorry(slipFrom, slipUntil can.Micros) rig.Events {
	return rig.Merge(
		rig.Every(20*ms, 10*ms, end, "0CF00400#F07D7D0000FFFFFF"),
		rig.Every(20*ms, 13*ms, end, "0CF00203#C00000FFFFFFFFFF"),
		rig.Every(100*ms, 15*ms, slipFrom, "18F0010B#C0FFFFFFFFFFFFFF"),
		rig.Every(100*ms, slipFrom+15*ms, slipUntil, "18F0010B#C1FFFFFFFFFFFFFF"),
		rig.Every(100*ms, slipUntil+15*ms, end, "18F0010B#C0FFFFFFFFFFFFFF"),
	)
}

var (
	midDrive = lorry(end, end)
	fromKey  = rig.Merge(rig.Frames(0, 0, engineClaim), midDrive)
)

func TestAttacks(t *testing.T) {
	for name, c := range map[string]struct {
		base, attack rig.Events
		kind         detect.Kind
		reason       string
		within       can.Micros
	}{
		"blank name":      {midDrive, rig.Frames(at, 0, "18EEFF00#0000000000000000"), j1939.AddressTheft, "made-up NAME", 0},
		"second name":     {fromKey, rig.Frames(at, 0, thiefClaim), j1939.AddressTheft, "while NAME 1000000001A10201 was using it", 0},
		"holder gives up": {midDrive, rig.Frames(at, 9*ms, thiefClaim, "18EEFFFE#0102A10100000010"), j1939.AddressTheft, "gave it up", 9 * ms},
		"stranger":        {midDrive, rig.Every(10*ms, at, at+second, "0C0000F9"+torqueLimit), j1939.RogueCommand, "(TSC1) for 0x00 (engine) came from 0xF9", 0},
		"brake request":   {midDrive, rig.Frames(at, 0, "0C040B55#0060E0FFFFFFFFFF"), j1939.RogueCommand, "XBR", 0},
		"idle brakes":     {midDrive, rig.Every(10*ms, at, at+second, "0C00000B"+torqueLimit), j1939.RogueCommand, "no traction", 100 * ms},
		"stop broadcasts": {midDrive, rig.Frames(at, 0, "18DFFFF9#00FFFFFFFFFFFFFF"), j1939.RogueCommand, "DM13", 0},
		"new address":     {midDrive, rig.Frames(at, 0, "1CECFFF9#20090002FFD8FE00"), j1939.RogueCommand, "change address", 0},
		"requests":        {midDrive, rig.Every(ms/2, at, at+second, "1CEA00F9#EBFE00"), j1939.RequestFlood, "PGN 65259", 30 * ms},
		"CTS past end":    {midDrive, rig.Frames(at, 50*ms, offer, "1CEC00F9#11FF06FFFFE3FE00"), j1939.TransportAbuse, "leak memory", 50 * ms},
		"leak":            {midDrive, rig.Frames(at, 5*ms, offer, "1CEC00F9#11FF04FFFFE3FE00", "1CEBF900#04FF", "1CEBF900#05FF"), j1939.TransportAbuse, "got number 5", 15 * ms},
		"wrong size":      {midDrive, rig.Frames(at, 0, "1CECFF55#20FF0602FFCAFE00"), j1939.TransportAbuse, "1791 bytes in 2 packets", 0},
		"held open": {midDrive, rig.Merge(rig.Frames(at, 0, offer), rig.Every(500*ms, at+ms, end, "1CEC00F9#1100FFFFFFE3FE00")),
			j1939.TransportAbuse, "kept open", 10 * second},
		"BAM restarted": {midDrive, rig.Every(50*ms, at, at+second, "1CECFF00#201C0004FFE3FE00"), j1939.TransportAbuse, "cut short", 400 * ms},
	} {
		t.Run(name, func(t *testing.T) {
			events := rig.Merge(c.base, c.attack)
			result := events.Judge(t, midDrive.Learn(t, learn.Options{}), alone)
			require.NotEmpty(t, result.Alerts)
			first := result.Alerts[0]
			assert.Equal(t, c.kind, first.Kind)
			assert.Contains(t, first.Reason, c.reason)
			assert.GreaterOrEqual(t, first.Time, at)
			assert.LessOrEqual(t, first.Time, at+c.within)

			selfTaught := events.Judge(t, events.Learn(t, learn.Options{Distrust: true}), alone)
			if c.kind != j1939.RogueCommand || len(c.attack) > 1 {
				assert.NotEmpty(t, selfTaught.Alerts, "with a profile that was learned from the attack")
			}
		})
	}
}

func TestEveryRogueCommandIsFlagged(t *testing.T) {
	attack := rig.Every(10*ms, at, at+5*second, "0C00000B"+torqueLimit)
	result := rig.Merge(midDrive, attack).Judge(t, midDrive.Learn(t, learn.Options{}), alone)
	assert.Len(t, result.Flagged, len(attack))
}

func TestWhatTheProtocolAllowsRaisesNoAlert(t *testing.T) {
	for name, events := range map[string]rig.Events{
		"roll call":                       rig.Merge(midDrive, rig.Frames(at, 9*ms, "18EAFFF9#00EE00", engineClaim, "18EEFF0B#0102A10100090010")),
		"too short to command an address": rig.Merge(midDrive, rig.Frames(at, 0, "18FED80F#0102030405060708")),
		"spare part":                      rig.Merge(midDrive, rig.Frames(0, 0, "18EEFF00#0902A10100000010")),
		"traction control":                rig.Merge(lorry(at, at+second), rig.Every(10*ms, at+20*ms, at+2*second, "0C00000B"+torqueLimit)),
		"tools contest": rig.Merge(midDrive, rig.Every(second, 0, end, "18EA00F9#E5FE00"),
			rig.Frames(at, 9*ms, "18EEFFF9#0102A10100810080", "18EEFFF9#0002A10100810080", "18EEFFFE#0102A10100810080")),
		"transfer with a retry": rig.Merge(midDrive, rig.Frames(at, 20*ms, "18EA00F9#E3FE00", offer, "1CEC00F9#110401FFFFE3FE00", "1CEBF900#01FF", "1CEBF900#02FF",
			"1CEBF900#04FF", "1CEC00F9#110203FFFFE3FE00", "1CEBF900#03FF", "1CEBF900#04FF", "1CEC00F9#131C0004FFE3FE00")),
		"polling": rig.Merge(midDrive, rig.Every(10*ms, at, end, "18EA00F9#E5FE00", "18FEE500#0102030405060708")),
	} {
		t.Run(name, func(t *testing.T) {
			base := fromKey
			if name == "roll call" {
				base = midDrive
			}
			options := engine.Options{Method: engine.MethodRules}
			assert.Empty(t, events.Judge(t, base.Learn(t, learn.Options{}), options).Alerts)
		})
	}
}

func TestNamesOutliveAnUpdate(t *testing.T) {
	profile := midDrive.Learn(t, learn.Options{Base: fromKey.Learn(t, learn.Options{})})
	result := rig.Merge(midDrive, rig.Frames(at, 0, thiefClaim)).Judge(t, profile, alone)
	require.Len(t, result.Alerts, 1)
	assert.Contains(t, result.Alerts[0].Reason, "belongs to NAME 1000000001A10201")
}

func TestDamagedSectionIsRefused(t *testing.T) {
	for _, section := range []string{`{"0x00EEFF00":["xyz"]}`, `{"0x00EEFF00":["1","2","3","4","5"]}`, `[1]`} {
		profile := midDrive.Learn(t, learn.Options{})
		profile.Buses[0].Sections["j1939"] = json.RawMessage(section)
		_, err := engine.New(profile, alone, new(rig.Result))
		assert.ErrorContains(t, err, "damaged")
	}
}

func TestBenchCaptures(t *testing.T) {
	for file, reason := range map[string]string{
		"BAM_Block_attack.txt.gz": "kept open", "malicious_CTS_attack.txt.gz": "leak memory", "candump_screen_head.log": "", "pcan_view_head.trc": "",
	} {
		t.Run(file, func(t *testing.T) {
			reader, err := tracefile.Open("../../../shared/samples/j1939/"+file, tracefile.Options{})
			if errors.Is(err, os.ErrNotExist) {
				t.Skip("the public samples are not here")
			}
			require.NoError(t, err)
			defer reader.Close()
			events := rig.Read(t, reader)
			alerts := events.Judge(t, events.Learn(t, learn.Options{Distrust: true}), alone).Alerts
			if reason == "" {
				assert.Empty(t, alerts)
			} else if assert.NotEmpty(t, alerts) {
				assert.Contains(t, alerts[0].Reason, reason)
			}
		})
	}
}
