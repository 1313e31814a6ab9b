package store

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"
	"time"

	"canids/detect"
	"canids/internal/safefile"
)

const (
	// maxQueued bounds the bytes that wait for the disk, beyond which one more job may come.
	maxQueued = 1 << 20
	// maxFailed bounds the incidents that wait for a failing disk to recover.
	maxFailed  = 16
	retryPause = 5 * time.Second
	closeWait  = 5 * time.Second
)

type job struct {
	record  Record
	profile *detect.Profile // nil if there is none
	events  pieces
	missed  Ledger
}

// disk does a Writer's writing, on a goroutine of its own.
type disk struct {
	shelf
	lastID  int
	jobs    chan job
	queued  atomic.Int64
	failure atomic.Pointer[error]
	stopped chan struct{}
}

func openDisk(dir string, limit int64, before func()) *disk {
	d := &disk{shelf: shelf{dir: dir, limit: limit}, jobs: make(chan job, 16), stopped: make(chan struct{})}
	ids, refusal := IDs(dir)
	if errors.Is(refusal, fs.ErrNotExist) {
		refusal = nil
	}
	var err error
	// A damaged ledger is begun again, as it only counts.
	if d.ledger, err = ReadLedger(dir); errors.Is(err, safefile.ErrNewer) {
		refusal = err
	}
	d.lastID = slices.Max(append(ids, d.ledger.LastID))
	d.note(refusal)
	go func() {
		defer close(d.stopped)
		if refusal == nil {
			d.survey(ids)
			d.run(before)
		}
		for j := range d.jobs {
			d.queued.Add(-j.events.size())
		}
	}()
	return d
}

// LastID is that of the latest incident that the store had when it was opened.
func (d *disk) LastID() int { return d.lastID }

// Problem says why the last write failed, or is nil.
func (d *disk) Problem() error { return *d.failure.Load() }

func (d *disk) close() error {
	close(d.jobs)
	for {
		waiting := len(d.jobs)
		select {
		case <-d.stopped:
			return d.Problem()
		case <-time.After(closeWait):
			if len(d.jobs) == waiting {
				return fmt.Errorf("writing to %s is blocked", d.dir)
			}
		}
	}
}

func (d *disk) note(err error) {
	if err != nil {
		err = fmt.Errorf("incidents are not stored: %w", safefile.Cause(d.dir, err))
	}
	d.failure.Store(&err)
}

func (d *disk) isBusy() bool { return len(d.jobs) == cap(d.jobs) || d.queued.Load() > maxQueued }

func (d *disk) submit(j job) {
	d.queued.Add(j.events.size())
	d.jobs <- j
}

// run writes each job, and then again the records that failed. Their evidence is counted as omitted.
func (d *disk) run(before func()) {
	var failed []job
	var retry <-chan time.Time
	for running := true; running; {
		var j job
		select {
		case j, running = <-d.jobs:
		case <-retry:
		}
		due := failed
		if j.record.Incident != nil {
			due = append(slices.DeleteFunc(due, func(old job) bool { return old.record.Incident.ID == j.record.Incident.ID }), j)
			before()
		}
		var failure error
		failed, retry = nil, nil
		for _, next := range due[max(len(due)-maxFailed, 0):] {
			if err := d.write(next); err != nil {
				next.events, next.missed = nil, Ledger{}
				failure, failed, retry = err, append(failed, next), time.After(retryPause)
			}
		}
		d.note(failure)
		d.queued.Add(-j.events.size())
	}
}
