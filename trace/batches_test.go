package trace_test

import (
	"errors"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"canids/can"
	"canids/trace"
)

type counter struct {
	read, length int64
	end          error
}

func (c *counter) Read(record *trace.Record) error {
	if c.read == c.length {
		return c.end
	}
	c.read++
	record.Line = c.read
	return nil
}

func TestBatchesGiveEveryRecordAndThenTheError(t *testing.T) {
	failure := errors.New("failure")
	for end, want := range map[error]error{io.EOF: nil, failure: failure} {
		for _, length := range []int64{0, 1, 1024, 10_000} {
			var seen int64
			var last error
			for batch, err := range trace.Batches(&counter{length: length, end: end}) {
				require.NoError(t, last)
				for _, record := range batch {
					seen++
					require.Equal(t, seen, record.Line)
				}
				last = err
			}
			require.Equal(t, length, seen)
			require.Equal(t, want, last)
		}
	}
}

func TestLeavingBatchesStopsTheReading(t *testing.T) {
	endless := &counter{length: -1}
	for _, err := range trace.Batches(endless) {
		require.NoError(t, err)
		break
	}
	require.Less(t, endless.read, int64(10_000))
}

func TestLeavingBatchesSparesThoseKept(t *testing.T) {
	const kept = 3
	source := &counter{length: -1}
	var batches [][]trace.Record
	for batch, err := range trace.LastingBatches(source, kept) {
		require.NoError(t, err)
		if batches = append(batches, batch); len(batches) == 10 {
			time.Sleep(20 * time.Millisecond) // The reader gets as far ahead as it can.
			break
		}
	}
	for i := len(batches) - 1 - kept; i < len(batches); i++ {
		require.EqualValues(t, i*len(batches[i])+1, batches[i][0].Line)
	}
}

func TestClockFindsRoundedTimes(t *testing.T) {
	for resolution, coarse := range map[can.Micros]bool{1: false, can.Millisecond: false, 10 * can.Millisecond: true, can.Second: true} {
		var clock trace.Clock
		for i := range can.Micros(2000) {
			clock.Add(i * 300 / resolution * resolution)
		}
		require.Equal(t, coarse, clock.TooCoarse(), resolution)
	}
}
