//go:build vcan && linux

package guest

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func (p *process) peakMegabytes() float64 {
	return float64(statusField(p.t, fmt.Sprintf("/proc/%d/status", p.Process.Pid), "VmHWM")) * 1024 / 1e6
}

// BenchmarkFootprint has the agent learn a simulated vehicle with a busy bus, and then guard it with what it learned.
func BenchmarkFootprint(b *testing.B) {
	const drive = "sim --play vcan0 --vehicle 9 --exact "
	workDir(b)
	b.Setenv("GOMAXPROCS", "4") // as on a Pi
	require.NoError(b, os.WriteFile("canids.toml", []byte("state_dir = 'state'"), 0o644))
	agent := command(b, "run --config canids.toml vcan0").start().await("learning")
	b.Log(succeeds(b, drive+"--duration 125s --benign"))
	agent.await("on probation")
	b.ReportMetric(agent.peakMegabytes(), "peak-MB-learning")
	agent.stop()

	require.NoError(b, os.Rename("state/probation.json", "state/profile.json"))
	start := time.Now()
	agent = command(b, "run --config canids.toml vcan0").start()
	for !strings.Contains(agent.said(), "guarding") && time.Since(start) < patience {
		time.Sleep(time.Millisecond)
	}
	b.ReportMetric(float64(time.Since(start).Milliseconds()), "ms-to-guard")
	succeeds(b, drive+"--seed 2 --duration 15s --attack flooding/zero,at=5s,for=1s,rate=2000")
	agent.await("flooding")
	b.ReportMetric(agent.peakMegabytes(), "peak-MB-guarding")
	b.ReportMetric(agent.switchesAsleep(), "switches/s-asleep")
}
