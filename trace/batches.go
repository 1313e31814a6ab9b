package trace

import (
	"errors"
	"io"
	"iter"
)

// Batches yields the rest of source's records, some at a time, and then any error but io.EOF.
// A batch is never empty, and lasts until the next. Source is read on another core until the loop ends.
func Batches(source Source) iter.Seq2[[]Record, error] { return LastingBatches(source, 0) }

// LastingBatches is Batches for a user that keeps each batch while it takes kept more.
func LastingBatches(source Source, kept int) iter.Seq2[[]Record, error] {
	const batchSize, waiting = 1024, 6
	batches := 1 + waiting + 1 + kept
	return func(yield func([]Record, error) bool) {
		// One batch is being filled, and one is being used.
		filled, stop := make(chan []Record, waiting), make(chan struct{})
		var err error
		go func() {
			defer close(filled)
			buffers := make([][batchSize]Record, batches)
			for i := 0; err == nil; i = (i + 1) % batches {
				// Before filling, since once the loop has ended this buffer may be one that is still kept.
				select {
				case <-stop:
					return
				default:
					var count int
					count, err = fill(source, buffers[i][:])
					filled <- buffers[i][:count]
				}
			}
		}()
		wanted := true
		for batch := range filled {
			if wanted && len(batch) > 0 && !yield(batch, nil) {
				wanted = false
				close(stop)
			}
		}
		if wanted && !errors.Is(err, io.EOF) {
			yield(nil, err)
		}
	}
}

func fill(source Source, batch []Record) (int, error) {
	clear(batch) // Another core has read it. Taking it back in one sweep is quicker than record by record.
	for i := range batch {
		if err := source.Read(&batch[i]); err != nil {
			return i, err
		}
	}
	return len(batch), nil
}
