package structure_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"canids/can"
	"canids/detect"
	"canids/detect/internal/rig"
	"canids/detect/learn"
	"canids/detect/structure"
	"canids/sim"
)

// BenchmarkWatch times one frame of each of several vehicles, with its share of the polling.
func BenchmarkWatch(b *testing.B) {
	type drive struct {
		bus       *detect.Bus
		sightings []detect.Sighting
	}
	var drives []drive
	frames := 0
	for seed := range uint64(6) {
		vehicle := sim.NewVehicle(seed)
		events := rig.Read(b, vehicle.Drive(sim.Drive{Seed: 1, Duration: 30 * can.Second, Exact: true}))
		d := drive{bus: events.Learn(b, learn.Options{}).Buses[0]}
		last := map[int]*can.Frame{}
		for i := range events {
			frame := &events[i].Frame
			if stream, known := d.bus.Find(frame.Key()); known {
				d.sightings = append(d.sightings, detect.Sighting{Frame: frame, Accepted: last[stream], Standing: detect.Standing{Stream: stream, Known: true, Genuine: true}})
				last[stream] = frame
			}
		}
		drives, frames = append(drives, d), frames+len(d.sightings)
	}
	evidence := make([]uint8, len(structure.Detector.Inputs))
	for b.Loop() {
		for _, d := range drives {
			b.StopTimer()
			watcher, err := structure.Detector.Open(detect.Setup{Bus: d.bus, Report: func(detect.Finding) {}})
			require.NoError(b, err)
			b.StartTimer()
			var nextPoll can.Micros
			for i := range d.sightings {
				s := &d.sightings[i]
				if s.Frame.Time >= nextPoll {
					nextPoll = s.Frame.Time + detect.PollInterval
					watcher.(detect.Poller).Poll(s)
				}
				watcher.Observe(s, evidence)
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*frames), "ns/frame")
}

func BenchmarkLearn(b *testing.B) {
	events := rig.Read(b, sim.NewVehicle(3).Drive(sim.Drive{Seed: 1, Duration: 240 * can.Second, Exact: true}))
	for b.Loop() {
		events.Learn(b, learn.Options{})
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(events)), "ns/frame")
}
