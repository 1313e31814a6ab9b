package tracefile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"canids/can"
	"canids/trace"
)

const (
	// Loggers empty each channel's buffer in turn, so the rows of one may come this long after those of another.
	channelLag = 500 * can.Millisecond
	// Within a channel, a step back this small is a wobble of the logger's clock, and the file has the true order.
	clockWobble = can.Millisecond
)

// Read overwrites record with the next one, or returns io.EOF at the end. Errors name the file and the line.
func (r *Reader) Read(record *trace.Record) error {
	for {
		first := r.held.first()
		if first == nil && r.err == nil && r.reading.OneChannel && r.options.Reorder == 0 { // Nothing can overtake it.
			if r.readOne(record) {
				r.held.newest = max(r.held.newest, record.Time)
				r.release(record)
				return nil
			}
			continue
		}
		if first != nil && (r.err != nil || r.held.newest-first.Time >= r.wait() || r.held.full()) {
			*record = *first
			r.held.remove(first)
			r.release(record)
			return nil
		}
		if r.err != nil {
			return r.err
		}
		if slot := r.held.slot(); r.readOne(slot) {
			r.held.add(slot)
		}
	}
}

// wait is how long a record is held back, in case an earlier one follows.
func (r *Reader) wait() can.Micros {
	// A pipe may be live, and then waiting is only worth it if a second channel is likely.
	if r.reading.OneChannel || r.size == 0 && len(r.reading.Channels) == 1 && len(r.channels) > 0 {
		return r.options.Reorder
	}
	return max(channelLag, r.options.Reorder)
}

func (r *Reader) release(record *trace.Record) {
	r.released = record.Time
	if r.renumbered[record.Channel] == 0 {
		r.channels = append(r.channels, r.reading.Channels[record.Channel])
		r.renumbered[record.Channel] = uint16(len(r.channels))
		r.published.Store(new(r.channels))
	}
	record.Channel = uint8(r.renumbered[record.Channel] - 1)
}

// readOne reports whether it has read a record to keep. It sets r.err at the end.
func (r *Reader) readOne(record *trace.Record) bool {
	err := r.decoder.Read(record)
	if err == nil {
		if !r.wants(record) {
			return false
		}
		if err = r.checkOrder(record); err == nil {
			return true
		}
	}
	if bad, ok := errors.AsType[*trace.RowError](err); !ok || !r.options.SkipBadRows {
		r.err = r.explain(err)
	} else if r.badRowCount++; len(r.badRows) < maxListed {
		r.badRows = append(r.badRows, bad)
	}
	return false
}

func (r *Reader) wants(record *trace.Record) bool {
	if len(r.options.Channels) == 0 || slices.Contains(r.options.Channels, r.reading.Channels[record.Channel]) {
		return true
	}
	// Time and the wall clock belong to every channel.
	chosen := slices.Index(r.reading.Channels, r.options.Channels[0])
	record.Channel = uint8(chosen)
	return chosen >= 0 && (record.Kind == can.Tick || record.Kind == can.ClockStep)
}

// checkOrder refuses a record that is too late to sort in, unless a small change of its time keeps it in place.
func (r *Reader) checkOrder(record *trace.Record) error {
	if r.rows++; !r.hasFractions && record.Time%can.Second != 0 {
		r.hasFractions = true
	}
	latest := &r.latest[record.Channel]
	if record.Time < *latest || record.Time < r.released || r.held.newest-record.Time > max(channelLag, r.options.Reorder) {
		back, behind := *latest-record.Time, r.held.newest-record.Time
		switch {
		case record.Time >= r.released && behind <= r.options.Reorder:
			r.sorted++
			return nil
		case back > clockWobble || behind > channelLag:
			return &trace.RowError{Line: record.Line, Binary: r.binary, Cause: r.disorder(back, behind)}
		}
		moved := max(*latest, r.released)
		r.moved, r.mostMoved = r.moved+1, max(r.mostMoved, moved-record.Time)
		record.Time = moved
	}
	*latest = record.Time
	return nil
}

func (r *Reader) disorder(back, behind can.Micros) error {
	remedy := "sort the file by time, or use --reorder with the longest step back"
	switch {
	case r.wholeSeconds():
		remedy = "its times are also rounded to whole seconds, so use the file that it was made from"
	case behind <= r.options.Reorder:
		remedy = fmt.Sprintf("that is past the limit of %d rows that --reorder can hold, so sort the file by time", maxHeld)
	case back <= 0:
		remedy = "read one channel with --channel, or sort the file by time"
	}
	return fmt.Errorf("rows are out of order: this one is %.6f s earlier than one before it; %s", behind.Seconds(), remedy)
}

func (r *Reader) wholeSeconds() bool {
	const tooManyForChance = 10
	return !r.hasFractions && r.rows >= tooManyForChance
}

// explain turns what ended the input into what Read returns.
func (r *Reader) explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) && r.rows > 0 {
		r.reading.Warnf("the file is cut off; everything before the cut was kept")
		err = io.EOF
	}
	if !errors.Is(err, io.EOF) {
		return r.describe(err)
	}
	for _, name := range r.options.Channels {
		if !slices.Contains(r.reading.Channels, name) {
			return fmt.Errorf("%s has no channel %q, only: %s", r.name, name, strings.Join(r.reading.Channels, ", "))
		}
	}
	return io.EOF
}

func (r *Reader) describe(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s is cut off before its first frame", r.name)
	}
	if _, ok := errors.AsType[*trace.RowError](err); ok {
		return fmt.Errorf("%s: %w\ncanids inspect lists bad rows, and --skip-bad-rows leaves them out", r.name, err)
	}
	return fmt.Errorf("%s: %w", r.name, err)
}
