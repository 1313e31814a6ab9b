package pipeline

import (
	"context"

	"canids/detect/engine"
	"canids/trace"
)

// batchesAhead keep the detectors busy while this core waits for the reader.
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
	waiting, examined := make(chan *batch, batchesAhead), make(chan *batch, batchesAhead)
	go examine(p.engine, waiting, examined)
	filling, made := new(batch), 1
	err := eachBatch(ctx, source, batchesAhead-1, func(records []trace.Record) {
		filling.records = records
		if waiting <- filling; made < batchesAhead {
			filling, made = new(batch), made+1
			return
		}
		filling = <-examined
		p.rule(filling)
	})
	close(waiting)
	for b := range examined {
		p.rule(b)
	}
	return err
}

func examine(e *engine.Engine, waiting <-chan *batch, examined chan<- *batch) {
	defer close(examined)
	for b := range waiting {
		e.FileIn(&b.docket)
		for i := range b.records {
			e.Process(&b.records[i].Event, b.records[i].Line)
		}
		e.FileIn(nil)
		examined <- b
	}
}

func (p *Pipeline) rule(b *batch) {
	b.docket.Consult()
	for i := range b.records {
		record := &b.records[i]
		p.admit(record)
		b.docket.Deliver()
		p.keepTime(record.Time)
	}
}
