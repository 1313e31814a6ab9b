package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"canids/can"
	"canids/trace"
)

// Trace is a source that can say whether it is a file.
type Trace interface {
	trace.Source
	io.Closer
	Name() string
	Reopenable() bool
	Channels() []string
}

// Each passes every record of a trace to use, and refuses a trace that is too coarsely timed to judge.
// A file is parsed ahead on another core; a pipe is not, because its next record may be long in coming.
func Each(ctx context.Context, source Trace, use func(*trace.Record)) error {
	return eachBatch(ctx, source, 0, func(batch []trace.Record) {
		for i := range batch {
			use(&batch[i])
		}
	})
}

// eachBatch is Each by the batch. Those of a file last while kept more are used.
func eachBatch(ctx context.Context, source Trace, kept int, use func([]trace.Record)) error {
	batches := trace.LastingBatches(source, kept)
	if !source.Reopenable() {
		batches = singly(source)
	}
	var clock trace.Clock
	for batch, err := range batches {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for i := 0; i < len(batch) && clock.Frames < trace.ClockSample; i++ {
			if batch[i].Kind == can.Received {
				clock.Add(batch[i].Time)
			}
		}
		// A file's first batch is the whole sample, or all that there is.
		if (source.Reopenable() || clock.Frames == trace.ClockSample) && clock.TooCoarse() {
			break
		}
		use(batch)
	}
	if !clock.TooCoarse() {
		return nil
	}
	cause := fmt.Sprintf("its times are rounded to %v", clock.Step.Duration())
	if clock.Step == 0 {
		cause = fmt.Sprintf("its first %d frames all have the same time", clock.Frames)
	}
	return fmt.Errorf("%s is too coarsely timed to judge: %s. Record it again with times to the millisecond or finer; "+
		"if a spreadsheet rounded them, use the original file", source.Name(), cause)
}

func singly(source trace.Source) iter.Seq2[[]trace.Record, error] {
	return func(yield func([]trace.Record, error) bool) {
		for batch := make([]trace.Record, 1); ; {
			if err := source.Read(&batch[0]); errors.Is(err, io.EOF) || !yield(batch, err) {
				return
			}
		}
	}
}

// Paced returns an output that holds each record back until its time has come, at speed times real time.
func Paced(ctx context.Context, speed float64) Output {
	var began time.Time
	var first can.Micros
	return Output{Record: func(record *trace.Record) {
		if began.IsZero() {
			began, first = time.Now(), record.Time
		}
		due := began.Add(time.Duration(float64((record.Time - first).Duration()) / speed))
		if wait := time.Until(due); wait >= time.Millisecond {
			select {
			case <-time.After(wait):
			case <-ctx.Done():
			}
		}
	}}
}
