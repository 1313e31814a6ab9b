package store

import (
	"math"
	"path/filepath"
	"slices"
	"time"

	"canids/can"
	"canids/detect"
	"canids/detect/incident"
	"canids/internal/pipeline"
	"canids/trace"
)

const (
	// DefaultLimit is the bytes that a store may take.
	DefaultLimit = 256 << 20
	// margin is how much traffic is kept before an incident and after it.
	margin = 5 * can.Second
	// history takes its place before a finding that is not about forged frames, since a playback or
	// a silence shows only against what came long before.
	history = 30 * can.Second
	// saveEvery is how much of an open incident a power cut can take, though never an alert.
	saveEvery = 2 * can.Second
	// maxCaptures bounds the incidents that wait for a stuck disk.
	maxCaptures = 64
)

// Options say how a Writer works.
type Options struct {
	// Limit caps the store's bytes. One incident gets at most a sixteenth.
	Limit int64
	// Wait holds the pipeline up for a slow disk, as a replay can. Otherwise evidence gets gaps.
	Wait       bool
	Interfaces func() []string
	Wall       func(can.Micros) time.Time
	// Before is called ahead of each write, on the goroutine that writes.
	Before func()
}

// Writer stores a pipeline's incidents. Except for Problem, it is not safe for concurrent use.
type Writer struct {
	*disk
	options  Options
	settings pipeline.Settings
	profile  *detect.Profile
	names    []string
	ring     ring
	origin   can.Micros
	captures []*capture
	// missed counts the closed incidents that found no capture, until the disk hears of them.
	missed Ledger
}

// capture is an incident on its way to the disk.
type capture struct {
	record  Record
	profile *detect.Profile
	// Events have been written up to written, and go on from next, which is later after a gap.
	written, next position
	size          int64      // of its evidence, roughly
	until         can.Micros // traffic is wanted until then
	recording     bool
	saveAt        can.Micros
}

// Open starts on the store in dir. A failure to write shows as the Problem, and is tried again.
func Open(dir string, options Options) *Writer {
	return &Writer{disk: openDisk(dir, options.Limit, options.Before), options: options}
}

// Describe says what the incidents from now on are judged with.
func (w *Writer) Describe(settings pipeline.Settings) {
	for _, path := range []*string{&settings.Profile, &settings.Model, &settings.Rules, &settings.DBC} {
		if absolute, err := filepath.Abs(*path); err == nil && *path != "" {
			*path = absolute
		}
	}
	w.settings = settings
}

// Output returns the output that feeds the store.
func (w *Writer) Output() pipeline.Output {
	return pipeline.Output{
		Start:  func(origin can.Micros) { w.origin = origin },
		Record: w.record, Guard: func(profile *detect.Profile) { w.profile = profile },
		Alert: w.alert, Escalation: w.alert, Pulse: w.pulse, Incident: w.closed,
	}
}

func (w *Writer) record(record *trace.Record) {
	if record.Kind == can.Tick || int(record.Channel) >= detect.MaxBuses {
		return
	}
	if int(record.Channel) >= len(w.names) {
		w.names = w.options.Interfaces()
	}
	chunk := w.ring.end.chunk
	w.ring.add(&record.Event)
	// However fast frames come, the ring is emptied before it goes round.
	if w.ring.end.chunk != chunk && chunk%(chunks/4) == 0 {
		w.flush(record.Time, true)
	}
}

func (w *Writer) find(id int) *capture {
	if at := slices.IndexFunc(w.captures, func(c *capture) bool { return c.record.Incident.ID == id }); at >= 0 {
		return w.captures[at]
	}
	return nil
}

func (w *Writer) alert(a incident.Alert) {
	c, now := w.find(a.Incident.ID), a.Finding.KnownAt
	switch {
	case c == nil && len(w.captures) == maxCaptures:
		return
	case c == nil:
		start := w.leadIn(a.Incident.Start, a.Step)
		c = &capture{profile: w.profile, written: start, next: start, record: Record{Version: version, Origin: w.origin, Settings: w.settings}}
		w.captures = append(w.captures, c)
	case !c.recording && w.isHalfFull(c):
		if start := w.leadIn(now, a.Step); start.chunk > c.next.chunk {
			c.next = start
		}
	}
	c.record.Incident, c.until, c.recording, c.saveAt = a.Incident.Clone(), max(c.until, now+margin), true, math.MinInt64
	w.flush(now, false)
}

// leadIn is where the evidence of a step starts. What comes before the step gets a quarter of the room at most.
func (w *Writer) leadIn(start can.Micros, step *incident.Step) position {
	lead := history
	if step.Guessed {
		lead = margin
	}
	return w.ring.before(start-lead, w.limit/perIncident/4/(unpacking*chunkSize))
}

// isHalfFull says that the rest of an incident's room is kept for the traffic around its later alerts.
func (w *Writer) isHalfFull(c *capture) bool { return c.size >= w.limit/perIncident/2 }

func (w *Writer) pulse(now can.Micros, open []*incident.Incident) {
	for _, i := range open {
		c := w.find(i.ID)
		if c == nil || i.Extent == c.record.Incident.Extent {
			continue
		}
		c.record.Incident, c.saveAt = i.Clone(), min(c.saveAt, now+saveEvery)
		if !w.isHalfFull(c) {
			c.until, c.recording = max(c.until, i.End+margin), true
		}
	}
	w.flush(now, false)
}

func (w *Writer) closed(closed *incident.Incident) {
	if c := w.find(closed.ID); c != nil {
		c.record.Incident, c.record.Closed, c.saveAt = closed.Clone(), true, math.MinInt64
		w.flush(w.ring.now, false)
	} else {
		w.missed.count(closed.ID, closed.Severity)
	}
}

// Close waits for the disk, though not for ever, and returns the Problem.
func (w *Writer) Close() error {
	for deadline := time.Now().Add(closeWait); w.hasDue() && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		w.flush(w.ring.now, false)
	}
	return w.close()
}

func (w *Writer) hasDue() bool {
	return slices.ContainsFunc(w.captures, func(c *capture) bool { return c.record.Closed })
}

// flush hands the disk what is due. What it has no room for stays due.
func (w *Writer) flush(now can.Micros, hurry bool) {
	w.captures = slices.DeleteFunc(w.captures, func(c *capture) bool {
		due := now >= c.saveAt || c.recording && (hurry || now >= c.until)
		if !due || !w.options.Wait && w.isBusy() {
			return false
		}
		w.send(c, now)
		return c.record.Closed
	})
}

func (w *Writer) send(c *capture, now can.Micros) {
	var events pieces
	if c.recording {
		var skipped int64
		events, skipped = w.ring.since(c.written, c.next)
		c.written, c.next, c.size, c.record.Omitted = w.ring.end, w.ring.end, c.size+unpacking*events.size(), c.record.Omitted+skipped
	}
	if c.recording, c.saveAt = c.recording && now < c.until, math.MaxInt64; c.recording {
		c.saveAt = now + saveEvery
	}
	if c.record.Closed && c.record.Incident.End > c.until {
		end := w.ring.before(c.record.Incident.End, chunks)
		for channel, frames := range end.frames {
			c.record.Omitted += max(frames-c.written.frames[channel], 0)
		}
	}
	c.record.Time, c.record.Interfaces = w.options.Wall(c.record.Incident.Start), w.names
	w.submit(job{c.record, c.profile, events, w.missed})
	w.missed = Ledger{}
}
