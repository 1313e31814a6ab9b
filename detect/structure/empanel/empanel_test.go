package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"canids/can"
	"canids/detect"
	"canids/detect/jury"
	"canids/detect/structure"
	"canids/sim/attack"
)

func TestOnlyTheEdgesOfAnAttackAreGuilty(t *testing.T) {
	const second = can.Second
	// A J1939 stream is tracked without its priority.
	victim := (&can.Frame{ID: 0x0CF00400, Flags: can.Extended}).Key()
	bus := &detect.Bus{J1939: true}
	step := func(key can.Key, at can.Micros) structure.Hearing {
		return structure.Hearing{Key: bus.StreamKey(key), Halted: at, Until: at, Now: at + second/2, Stepped: true, Period: second / 100}
	}
	d := label([]structure.Hearing{
		step(victim, 5*second), step(victim, 10*second), step(0x123, 10*second), step(victim, 12*second), step(victim, 15*second), step(victim, 25*second),
	}, []attack.Episode{{IDs: []can.Key{victim}, Start: 10 * second, End: 15 * second}}, bus)

	var guilty []bool
	for _, h := range d.Hearings {
		guilty = append(guilty, h.Guilty)
	}
	assert.Equal(t, []bool{false, true, false, true, false}, guilty, "the step within the attack is left out")
}

func TestAFewVehiclesGiveAJuryThatTellsGuiltFromInnocence(t *testing.T) {
	drives, err := simulate(4)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "jury.json")
	require.NoError(t, empanel(drives, path))
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	j, err := jury.Read(file, structure.Facts())
	require.NoError(t, err)

	odds, counts := map[bool]int{}, map[bool]int{}
	for _, h := range drives[3].Hearings {
		odds[h.Guilty] += int(j.Weigh(h.Facts))
		counts[h.Guilty]++
	}
	assert.Greater(t, odds[true]/counts[true], odds[false]/counts[false]+8)
}
