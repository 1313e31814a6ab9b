// Package bench times the pipeline and the model on this machine, with simulated traffic held in memory.
package bench

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"canids/detect"
	"canids/detect/engine"
	"canids/internal/output"
	"canids/internal/pipeline"
	"canids/model"
	"canids/trace"
)

// FullBus is how many frames of eight bytes a 1 Mbit/s bus carries in a second.
const FullBus = 9000

// Result is the cost of a workload, from frame to verdict and incident.
type Result struct {
	Name   string `json:"name"`
	Frames int    `json:"frames"`
	// FramesPerSecond is that of the fastest pass, and CoreShare what a FullBus of such frames takes.
	FramesPerSecond float64 `json:"frames_per_second"`
	CoreShare       float64 `json:"core_share"`
	// These are the times that single frames took in one further pass, each with one reading of the clock.
	Median time.Duration `json:"p50_ns"`
	P99    time.Duration `json:"p99_ns"`
	P999   time.Duration `json:"p999_ns"`
	Worst  time.Duration `json:"max_ns"`
	// Allocations and HeapGrowth, in bytes, are those of the second half of that pass.
	Allocations uint64 `json:"allocations"`
	HeapGrowth  int64  `json:"heap_growth"`
}

// Measure repeats the workload for about as long as budget, and at least once.
func (w Workload) Measure(budget time.Duration) (Result, error) {
	profile, err := w.profile()
	if err != nil {
		return Result{}, err
	}
	records, err := w.records()
	if err != nil {
		return Result{}, err
	}
	warm := slices.IndexFunc(records, func(r trace.Record) bool { return r.Time >= warmUp })
	timed := records[warm:]
	result := Result{Name: w.Name, Frames: len(timed)}
	for began := time.Now(); result.FramesPerSecond == 0 || time.Since(began) < budget; {
		if err := pass(profile, records[:warm], func(p *pipeline.Pipeline) { result.timeWhole(p, timed) }); err != nil {
			return Result{}, err
		}
	}
	err = pass(profile, records[:warm], func(p *pipeline.Pipeline) { result.timeEach(p, timed) })
	return result, err
}

// pass hands a new, warm pipeline to measure. Frames that it left unjudged would flatter the figures.
func pass(profile *detect.Profile, opening []trace.Record, measure func(*pipeline.Pipeline)) error {
	var summary output.Summary
	p := pipeline.New(summary.Output())
	if err := p.Guard(profile, engine.Options{}); err != nil {
		return err
	}
	process(p, opening)
	before := summary
	runtime.GC()
	measure(p)
	p.Close()
	if unjudged := summary.Frames - summary.Judged - (before.Frames - before.Judged); unjudged > 0 {
		return fmt.Errorf("%s went unjudged", output.Count(unjudged, "frame"))
	}
	return nil
}

func process(p *pipeline.Pipeline, records []trace.Record) {
	for i := range records {
		p.Process(&records[i])
	}
}

func (r *Result) timeWhole(p *pipeline.Pipeline, records []trace.Record) {
	began := time.Now()
	process(p, records)
	r.FramesPerSecond = max(r.FramesPerSecond, float64(len(records))/time.Since(began).Seconds())
	r.CoreShare = FullBus / r.FramesPerSecond
}

func (r *Result) timeEach(p *pipeline.Pipeline, records []trace.Record) {
	times, half := make([]time.Duration, len(records)), len(records)/2
	run := func(from, to int) (allocations uint64, live int64) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		began, last := time.Now(), time.Duration(0)
		for i := from; i < to; i++ {
			p.Process(&records[i])
			now := time.Since(began)
			times[i], last = now-last, now
		}
		// Counted before collecting, which allocates too.
		runtime.ReadMemStats(&after)
		allocations = after.Mallocs - before.Mallocs
		runtime.GC()
		runtime.ReadMemStats(&after)
		return allocations, int64(after.HeapAlloc)
	}
	_, midway := run(0, half)
	allocations, end := run(half, len(records))
	r.Allocations, r.HeapGrowth = allocations, end-midway
	slices.Sort(times)
	n := len(times)
	r.Median, r.P99, r.P999, r.Worst = times[n/2], times[n*99/100], times[n*999/1000], times[n-1]
	runtime.KeepAlive(records)
}

// ModelStep is the time of one step of the embedded model in nanoseconds, in the fastest batch of steps.
// Each step waits for the one before, as on a single stream.
func ModelStep(budget time.Duration) (float64, error) {
	const steps = 5000
	network, err := model.Embedded().Bind(model.Embedded().Inputs)
	if err != nil {
		return 0, err
	}
	step := &model.Step{State: new(model.State), Evidence: make([]uint8, len(model.Embedded().Inputs), model.MaxInputs)}
	for began, best := time.Now(), time.Duration(math.MaxInt64); ; {
		start := time.Now()
		for range steps {
			network.Run(step)
		}
		if best = min(best, time.Since(start)); time.Since(began) >= budget {
			return float64(best) / steps, nil
		}
	}
}
