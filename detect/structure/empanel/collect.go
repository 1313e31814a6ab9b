package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"canids/can"
	"canids/detect"
	"canids/detect/engine"
	"canids/detect/jury"
	"canids/detect/learn"
	"canids/detect/structure"
	"canids/detect/timing"
	"canids/internal/pipeline"
	"canids/internal/score"
	"canids/sim"
	"canids/sim/attack"
	"canids/trace"
)

const (
	// firstVehicle is far from the seeds that people type, and from those of the model and the benchmarks.
	firstVehicle = 1 << 41
	driveLength  = 8 * 60 * can.Second
)

// drive is what was heard in one simulated vehicle.
type drive struct {
	Attacks  int
	Hearings []hearing
}

type hearing struct {
	jury.Case
	Now can.Micros
	// Attack is the one that an alert now would catch, or -1.
	Attack int
}

// listeners has the function that takes the hearings of each *detect.Bus.
var listeners sync.Map

// listen leaves the engine only the detectors that hearings need, with no jury.
func listen() {
	listening := structure.Detector
	listening.Open = func(setup detect.Setup) (detect.Watcher, error) {
		return structure.OpenWith(setup, func(h *structure.Hearing) int32 {
			if listener, found := listeners.Load(setup.Bus); found {
				listener.(func(*structure.Hearing))(h)
			}
			return 0
		})
	}
	engine.Detectors = []detect.Detector{timing.Detector, listening}
}

// collect learns a vehicle, and then drives it with a masquerade every 20 s or so.
func collect(seed uint64) (d drive, err error) {
	random, vehicle := rand.New(rand.NewPCG(seed, 1)), sim.NewVehicle(seed)
	lesson := []can.Micros{30, 60, 75, 120, 120, 120, 120, 120, 180, 360}[random.IntN(10)] * can.Second
	learner := learn.New(learn.Options{})
	source := vehicle.Drive(sim.Drive{Seed: 1, Duration: lesson, Ignition: random.IntN(10) < 3 && lesson >= 120*can.Second})
	if err := trace.Each(source, func(r *trace.Record) { learner.Add(&r.Event) }); err != nil {
		return d, err
	}
	profile, _, err := learner.Profile()
	if err != nil {
		return d, err
	}
	var heard []structure.Hearing
	bus := profile.Buses[0]
	listeners.Store(bus, func(h *structure.Hearing) {
		heard = append(heard, *h)
		heard[len(heard)-1].Facts = slices.Clone(h.Facts)
	})
	defer listeners.Delete(bus)

	kinds, err := attack.Kinds([]string{"masquerade"}, nil)
	if err != nil {
		return d, err
	}
	p := pipeline.New(pipeline.Output{})
	if err := p.Guard(profile, engine.Options{Method: structure.Detector.Name}); err != nil {
		return d, err
	}
	plan := attack.Plan(seed, attack.Schedule{From: 6 * can.Second, Until: driveLength - can.Second, Kinds: kinds, Gap: 8 * can.Second})
	source = vehicle.Drive(sim.Drive{Seed: 2, Duration: driveLength, Ignition: random.IntN(4) > 0, Attacks: plan})
	err = trace.Each(source, p.Process)
	p.Close()
	return label(heard, source.Episodes(), bus), err
}

// label finds the deeds that mark an attack's start or end guilty, and leaves out the others that an attack touched.
func label(heard []structure.Hearing, attacks []attack.Episode, bus *detect.Bus) drive {
	d, marks := drive{Attacks: len(attacks)}, make([]int, len(attacks))
	for _, h := range heard {
		this, touched := hearing{Case: jury.Case{Facts: h.Facts, Weight: 1}, Now: h.Now, Attack: -1}, false
		for i, a := range attacks {
			if bus.StreamKey(a.IDs[0]) != h.Key || h.Now < a.Start || h.Now > a.End+score.Aftermath && h.Halted > a.End+can.Second {
				continue
			}
			if touched = true; h.Now+min(h.Period, 100*can.Millisecond) <= a.End+can.Second && isMark(h, a) {
				this.Guilty, this.Attack = true, i
				marks[i]++
			}
		}
		if this.Guilty || !touched {
			d.Hearings = append(d.Hearings, this)
		}
	}
	for i := range d.Hearings {
		// Otherwise the attacks that leave the most marks, which are the easiest, would count the most.
		if h := &d.Hearings[i]; h.Guilty {
			h.Weight = float32(1 / math.Sqrt(float64(marks[h.Attack])))
		}
	}
	return d
}

func isMark(h structure.Hearing, a attack.Episode) bool {
	slack := 150*can.Millisecond + 2*h.Period
	isAt := func(time can.Micros) bool { return (h.Until - time).Abs() <= slack }
	haltedAtStart := h.Halted <= a.Start+slack && h.Halted >= a.Start-slack-3*h.Pace && h.Until > a.Start+300*can.Millisecond
	return h.Stepped && (isAt(a.Start) || isAt(a.End)) || h.Lulled && haltedAtStart
}
