package diagnostics_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"canids/can"
	"canids/detect"
	"canids/detect/diagnostics"
	"canids/detect/engine"
	"canids/detect/internal/rig"
	"canids/detect/learn"
	"canids/trace/tracefile"
)

const (
	ms, second = can.Millisecond, can.Second
	at, end    = 10 * second, 25 * second
)

var (
	// Without the model every frame of an unknown ID is flagged, unless it is excused.
	rules    = engine.Options{Method: engine.MethodRules}
	workshop = engine.Options{Method: engine.MethodRules, WorkshopUntil: new(end)}
	car      = rig.Merge(
		rig.Every(10*ms, 0, end, "100#00"), rig.Every(20*ms, ms, end, "200#00"), rig.Every(20*ms, 2*ms, end, "300#00"),
		rig.Every(100*ms, 3*ms, end, "7A5#0211010000000000"), // an ordinary message that looks like a reset
	)
)

// talk pads frames to eight bytes, and sends them 5 ms apart.
func talk(texts ...string) rig.Events { return talkEvery(5*ms, texts...) }

func talkEvery(gap can.Micros, texts ...string) rig.Events {
	for i, text := range texts {
		_, data, _ := strings.Cut(text, "#")
		texts[i] += strings.Repeat("AA", max(8-len(data)/2, 0))
	}
	return rig.Frames(at, gap, texts...)
}

// count repeats frames, with each number in turn in place of a formatting verb.
func count(from, to int, formats ...string) (texts []string) {
	for i := from; i < to; i++ {
		for _, format := range formats {
			if strings.Contains(format, "%") {
				format = fmt.Sprintf(format, i)
			}
			texts = append(texts, format)
		}
	}
	return texts
}

func TestReadingIsANotice(t *testing.T) {
	profile := car.Learn(t, learn.Options{})
	for name, tool := range map[string]rig.Events{
		"dongle":             talk(count(0, 200, "7DF#02010C", "7E8#04410C1A%02X", "7E9#04410C1AF8")...),
		"dongle, 29 bits":    talk(count(0, 200, "18DB33F1#02010D", "18DAF110#03410D%02X")...),
		"every OBD value":    talk(count(0, 200, "7DF#0201%02X", "7E8#0341%02X00")...),
		"no padding":         rig.Frames(at, 20*ms, "7E0#02010C", "7E8#04410C1AF8"),
		"VIN":                talk("7DF#020902", "7E8#1014490201575657", "7E0#300000", "7E8#215A5A5A314A5A58", "7E8#2257303030303031"),
		"replies alone":      talk(count(0, 30, "7DC#100A6101FF00%02X00", "7DC#2101020304", "7D8#037F2112", "7CC#0459020800")...),
		"fault codes":        talk("714#021003", "77E#065003003201F4", "714#031902FF", "77E#037F1978", "77E#035902FF", "714#0414FFFFFF", "77E#0154"),
		"one missing value":  talk(count(0, 300, "7E0#03221234", "7E8#037F2231")...),
		"one unlocking":      talk("7E0#022701", "7E8#0467011234", "7E0#0427025678", "7E8#026702"),
		"back to normal":     talk("7E0#03280001", "7E8#026800", "7E0#042F123400", "7E8#046F123400"),
		"CAN FD":             talk("7E0#0322F190", "7E8#000A62F19001020304050607"),
		"fast logger":        talkEvery(2*ms, count(0, 1000, "7E0#03221234", "7E8#05621234%04X", "7E0#03221240", "7E8#0462124000")...),
		"with address bytes": talk("750#400322F190", "758#400462F19001"),
	} {
		t.Run(name, func(t *testing.T) {
			result := rig.Merge(car, tool).Judge(t, profile, rules)
			assert.Empty(t, result.Alerts)
			assert.Empty(t, result.Flagged)
			require.Len(t, result.Notices, 1)
			assert.Equal(t, diagnostics.Tool, result.Notices[0].Kind)
		})
	}
}

func TestAMakersOwnIDsAreBelievedOnceTheyPair(t *testing.T) {
	for _, tool := range []rig.Events{
		talk(count(0, 50, "241#021A90", "641#045A9001%02X")...),
		talk(count(0, 50, "6F1#120322F190", "612#F10462F190%02X")...),
		talk(count(0, 50, "17FC0076#0322F190", "17FE0076#0462F190%02X")...),
	} {
		result := rig.Merge(car, tool).Judge(t, car.Learn(t, learn.Options{}), rules)
		assert.Empty(t, result.Alerts)
		assert.Equal(t, []can.Frame{tool[0].Frame}, result.Flagged)
	}
	unanswered := rig.Merge(car, talk("241#021101")).Judge(t, car.Learn(t, learn.Options{}), rules)
	assert.Empty(t, unanswered.Alerts)
}

func TestALongReplyIsNoFlood(t *testing.T) {
	for _, ids := range [][2]string{{"7E0", "7E8"}, {"241", "641"}} {
		texts := []string{ids[0] + "#0322F1A0", ids[1] + "#1FFF62F1A0000000", ids[0] + "#300000"}
		random := rand.New(rand.NewPCG(3, 0))
		for number := 1; number <= 585; number++ {
			texts = append(texts, fmt.Sprintf("%s#2%X%014X", ids[1], number%16, random.Uint64()>>8))
		}
		events := rig.Merge(car, talkEvery(ms, texts...))
		for _, profile := range []*detect.Profile{car.Learn(t, learn.Options{}), events.Learn(t, learn.Options{Distrust: true})} {
			assert.Empty(t, events.Judge(t, profile, engine.Options{}).Alerts, ids[1])
		}
	}
}

func TestAttacks(t *testing.T) {
	shuffled := count(0, 100, "7E0#0322%04X")
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for i := len(shuffled); i > 0; i-- {
		shuffled = slices.Insert(shuffled, i, "7E8#037F2231")
	}
	profile := car.Learn(t, learn.Options{})
	for name, c := range map[string]struct {
		tool   rig.Events
		kind   detect.Kind
		reason string
	}{
		"reset":              {talk("7E0#021101"), diagnostics.Reset, "an ECU was told to reset, by ECUReset (0x11) on 0x7E0"},
		"reset, 29 bits":     {talk("18DA10F1#021181"), diagnostics.Reset, "0x18DA10F1"},
		"reset, maker's ID":  {talk("241#021101", "641#025101"), diagnostics.Reset, "on 0x241"},
		"reset, address":     {talk("6F1#12021101", "612#F1025101"), diagnostics.Reset, "on 0x6F1"},
		"mute":               {talk("700#03288301"), diagnostics.Mute, "stop sending"},
		"write":              {talk("7E0#10142EF190575657", "7E8#300000", "7E0#215A5A5A314A5A58"), diagnostics.Write, "change stored data"},
		"actuator":           {talk("7B0#052F12340301"), diagnostics.Control, "override"},
		"airbags":            {talk("7F1#021004"), diagnostics.Control, "airbags"},
		"programming":        {talk("7E0#021002"), diagnostics.Reflash, "programming session"},
		"download":           {talk("7E0#100B340044000100"), diagnostics.Reflash, "new software"},
		"upload":             {talk("7E0#100B350044000100"), diagnostics.Dump, "its memory"},
		"keys":               {talk(count(0, 6, "7E0#022701", "7E8#0467011234", "7E0#042702%04X", "7E8#037F2735")...), diagnostics.Guessing, "keys were tried"},
		"seeds":              {talk(count(0, 20, "7E0#022701", "7E8#046701%04X")...), diagnostics.Guessing, "seeds were collected"},
		"IDs":                {talk(count(0x700, 0x780, "%03X#021001")...), diagnostics.Scan, "IDs were tried"},
		"services":           {talk(count(0x01, 0x3F, "7E0#01%02X", "7E8#037F%02X11")...), diagnostics.Scan, "services were tried"},
		"values":             {talkEvery(20*ms, count(0xF1C0, 0xF240, "7E0#0322%04X")...), diagnostics.Scan, "values of ReadDataByIdentifier"},
		"values in no order": {talk(shuffled...), diagnostics.Scan, "refused as unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			events := rig.Merge(car, c.tool)
			for _, profile := range []*detect.Profile{profile, events.Learn(t, learn.Options{Distrust: true})} {
				alerts := events.Judge(t, profile, engine.Options{Method: "diagnostics"}).Alerts
				i := slices.IndexFunc(alerts, func(f detect.Finding) bool { return f.Kind == c.kind })
				require.GreaterOrEqual(t, i, 0, "%v", alerts)
				assert.Contains(t, alerts[i].Reason, c.reason)
			}
			quiet := events.Judge(t, profile, workshop)
			assert.Empty(t, quiet.Alerts)
			assert.True(t, slices.ContainsFunc(quiet.Notices, func(f detect.Finding) bool { return strings.Contains(f.Reason, c.reason) }))
		})
	}
}

func TestWorkshopModeEnds(t *testing.T) {
	events := rig.Merge(car, talkEvery(5*second, "7E0#021101", "7E0#021101"))
	alerts := events.Judge(t, car.Learn(t, learn.Options{}), engine.Options{WorkshopUntil: new(at + second)}).Alerts
	require.Len(t, alerts, 1)
	assert.Equal(t, at+5*second, alerts[0].Time)
}

func TestALearnedDongleMayBeUnpluggedButNotAbused(t *testing.T) {
	plugged := rig.Merge(car, rig.Every(100*ms, 5*ms, end, "7DF#02010C0000000000"), rig.Every(100*ms, 15*ms, end, "7E8#04410C1AF8000000"))
	profile := plugged.Learn(t, learn.Options{})
	unplugged := plugged.Without(at, end, func(f *can.Frame) bool { return f.ID >= 0x7DF })
	assert.Empty(t, unplugged.Judge(t, profile, rules).Alerts)
	alerts := rig.Merge(plugged, talk("7DF#021101")).Judge(t, profile, rules).Alerts
	require.Len(t, alerts, 1)
	assert.Equal(t, diagnostics.Reset, alerts[0].Kind)
	plugged.Damage(t, "diagnostics")
}

func fuzz(gap can.Micros, frames int, id func(*rand.Rand) int) rig.Events {
	random, texts := rand.New(rand.NewPCG(2, 0)), make([]string, frames)
	for i := range texts {
		texts[i] = fmt.Sprintf("%03X#%016X", id(random), random.Uint64())
	}
	return rig.Frames(at, gap, texts...)
}

func TestFuzzingAndFloodingAreNotExcused(t *testing.T) {
	for name, attack := range map[string]rig.Events{
		"fuzzing one ID":   fuzz(ms, 10_000, func(*rand.Rand) int { return 0x7E0 }),
		"fuzzing the top":  fuzz(ms, 10_000, func(r *rand.Rand) int { return 0x7B0 + r.IntN(0x50) }),
		"fuzzing slowly":   fuzz(200*ms, 70, func(r *rand.Rand) int { return 0x7B0 + r.IntN(0x50) }),
		"flood of reads":   rig.Every(ms/2, at, at+2*second, "7DF#02010C0000000000"),
		"flood of replies": rig.Every(ms, at, at+4*second, "7E8#04410C1AF8000000"),
		"flow control":     rig.Every(ms, at, at+4*second, "7E0#3000000000000000"),
		"zeros":            rig.Every(3*ms, at, end, "7E0#0000000000000000"),
	} {
		t.Run(name, func(t *testing.T) {
			result := rig.Merge(car, attack).Judge(t, car.Learn(t, learn.Options{}), rules)
			assert.GreaterOrEqual(t, len(result.Flagged), len(attack)*999/1000)
			require.NotEmpty(t, result.Alerts)
			for _, alert := range result.Alerts {
				assert.NotEqual(t, "diagnostics", alert.Detector, alert.Reason)
			}
		})
	}
}

func TestRepliesAreExcusedAmidAnAttack(t *testing.T) {
	replies := talkEvery(100*ms, count(0, 10, "7DC#037F2112", "7DC#100A6101FF00%02X00", "7DC#2101020304")...)
	attack := fuzz(ms, 4000, func(r *rand.Rand) int { return 0x400 + r.IntN(0x3A0) })
	flagged := rig.Merge(car, attack, replies).Judge(t, car.Learn(t, learn.Options{}), rules).Flagged
	assert.Len(t, flagged, len(attack))
}

var storms = map[string]rig.Storm{
	"one endless message": func(i int, f *can.Frame) {
		if f.ID, f.Len, f.Data[0] = 0x7E8, 8, 0x20|uint8(i&15); i == 0 {
			copy(f.Data[:], []byte{0x10, 0, 0xFF, 0xFF, 0xFF, 0xFF, 0x62, 0})
		}
	},
	"sessions on every ID": func(i int, f *can.Frame) {
		f.ID, f.Flags, f.Len = 0x18DA0000|uint32(i&0xFFFF), can.Extended, 8
		copy(f.Data[:], []byte{0x1F, 0xFF, 0x2E, uint8(i >> 8), uint8(i)})
	},
	"refusals": func(i int, f *can.Frame) {
		f.ID, f.Len = uint32(0x7E0+i%2*8), 8
		copy(f.Data[:], [][]byte{{3, 0x22, uint8(i >> 9), uint8(i >> 1)}, {3, 0x7F, 0x22, 0x31}}[i%2])
	},
}

func TestStorms(t *testing.T) {
	for name, storm := range storms {
		t.Run(name, func(t *testing.T) { storm.Endure(t, car, "diagnostics") })
	}
}

func BenchmarkStorms(b *testing.B) {
	for name, storm := range storms {
		b.Run(name, func(b *testing.B) { storm.Time(b, car, "diagnostics") })
	}
}

func TestAnEndlessReadIsAFlood(t *testing.T) {
	read := rig.Frames(at, ms/4, append([]string{"7E8#1000FFFFFFFF6200"}, slices.Repeat(count(0x21, 0x31, "7E8#%02X00000000000000"), 200)...)...)
	for i := 16; i < len(read); i += 16 {
		read[i].Data[0] = 0x20
	}
	alerts := rig.Merge(car, read).Judge(t, car.Learn(t, learn.Options{}), engine.Options{Method: "diagnostics"}).Alerts
	require.NotEmpty(t, alerts)
	assert.Equal(t, detect.Flooding, alerts[0].Kind)
}

func TestARealReflashing(t *testing.T) {
	reader, err := tracefile.Open("../../../shared/samples/scapy/ecu_trace.pcap.gz", tracefile.Options{})
	if errors.Is(err, os.ErrNotExist) {
		t.Skip("the public samples are not here")
	}
	require.NoError(t, err)
	defer reader.Close()
	session := rig.Read(t, reader)
	for i, start := 0, session[0].Time; i < len(session); i++ {
		session[i].Time += at - start
	}
	events, profile := rig.Merge(car, session), car.Learn(t, learn.Options{})
	var kinds []detect.Kind
	for _, alert := range events.Judge(t, profile, rules).Alerts {
		kinds = append(kinds, alert.Kind)
	}
	assert.Subset(t, kinds, []detect.Kind{diagnostics.Mute, diagnostics.Reflash, diagnostics.Write, diagnostics.Control})
	quiet := events.Judge(t, profile, engine.Options{Method: engine.MethodRules, WorkshopUntil: new(at + 3600*second)})
	assert.Empty(t, quiet.Alerts)
}
