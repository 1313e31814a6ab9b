package pipeline

import (
	"context"

	"canids/detect/engine"
	"canids/trace"
)

// batchesAhead keep either core busy while the other makes way for the reader.
const batchesAhead = 4

type batch struct {
	records []trace.Record
	docket  engine.Docket
}

// processAll is Process for every record of a trace. For a file, the detectors run ahead on a core of
// their own. Outputs hear the same in the same order, on the caller's goroutine.
func (p *Pipeline) processAll(ctx context.Context, source Trace) error {
	if p.engine == nil || !source.Reopenable() {
		return Each(ctx, source, p.Process)
	}
	free, examined := make(chan *batch, batchesAhead), make(chan *batch, batchesAhead)
	for range batchesAhead {
		free <- new(batch)
	}
	var err error
	go func() {
		defer close(examined)
		err = eachBatch(ctx, source, batchesAhead, func(records []trace.Record) {
			b := <-free
			b.examine(p.engine, records)
			examined <- b
		})
	}()
	for b := range examined {
		p.rule(b)
		free <- b
	}
	return err
}

func (b *batch) examine(e *engine.Engine, records []trace.Record) {
	b.records = records
	e.FileIn(&b.docket)
	for i := range records {
		e.Process(&records[i].Event, records[i].Line)
	}
	e.FileIn(nil)
}

func (p *Pipeline) rule(b *batch) {
	b.docket.Consult()
	for i := range b.records {
		record := &b.records[i]
		// Verdicts can wait, and go out in a run, as long as no output would see them come late and their labels have room.
		if p.admit(record); len(p.onRecord) > 0 || record.Time >= p.nextPulse || p.added-p.taken == uint(len(p.labels)) {
			b.docket.Deliver(i + 1)
			p.keepTime(record.Time)
		}
	}
	b.docket.Deliver(len(b.records))
}
