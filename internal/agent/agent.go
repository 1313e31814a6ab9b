// Package agent guards a live bus unattended: it runs the pipeline on a capture, learns the vehicle
// on first start, watches its own health, and keeps the board and the logs up to date.
//
// One goroutine, Run's, owns all of its state, and never waits for a disk or an output.
package agent

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"canids/board"
	"canids/can"
	"canids/detect/learn"
	"canids/internal/config"
	"canids/internal/eve"
	"canids/internal/fleet"
	"canids/internal/logfile"
	"canids/internal/output"
	"canids/internal/pipeline"
	"canids/internal/safefile"
	"canids/internal/store"
	"canids/trace"
)

// Source is a live stream, as socketcan.Capture gives.
type Source interface {
	can.Source
	// Problem says why a channel is down.
	Problem(channel uint8) error
	// Wake makes ReadEvent return soon. It is called from other goroutines.
	Wake()
}

// Setup is what an Agent works with. The caller closes Source and Board after Run.
type Setup struct {
	Config  config.Config
	Source  Source
	Board   *board.Board
	Console io.Writer
	// Events replaces the log in the state folder. Recording, if set, names a candump log to write.
	Events, Recording string
	// Journal sends records to journald, in place of their lines on the Console.
	Journal bool
	// View, if set, is kept up to date.
	View *output.Live
	// Alive is called about once a second while frames flow, and at each tick of a silent bus.
	Alive func()
}

// Agent is one run of the guard.
type Agent struct {
	Setup
	pipeline *pipeline.Pipeline
	outputs  []pipeline.Output
	log      *eve.Log
	events   *logfile.Log
	console  *logfile.Log
	recorder *Recorder
	saver    *saver
	store    *store.Writer
	fleet    *fleet.Fleet

	state     State
	guard     guard
	student   *student // nil unless learning or on probation
	channels  []channel
	faults    map[faultKey]string
	mode      board.Mode
	fleetNews fleetNews

	now, nextCheck can.Micros
	workshopUntil  can.Micros // 0 unless workshop mode is on

	tasks    chan func()
	hasTasks atomic.Bool
	finished chan struct{}
}

// New prepares an agent. Trouble with the disk or the profile is no error: the agent runs, and shows a fault.
func New(setup Setup) (*Agent, error) {
	learn.SpareMemory() // Frames make no garbage, so it costs a guard nothing.
	dir := setup.Config.StateDir
	if _, err := Ask(dir, AskStatus); !errors.Is(err, ErrNotRunning) && !errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("canids is already running with %s: stop it, or set another state_dir", dir)
	}
	if err := checkOwner(dir); err != nil {
		return nil, err
	}
	_ = os.MkdirAll(dir, 0o750) // a failure shows as soon as something is written
	state, stateErr := ReadState(dir)
	if errors.Is(stateErr, safefile.ErrNewer) {
		return nil, stateErr
	}
	a := &Agent{
		Setup: setup, state: state, saver: newSaver(dir),
		channels: make([]channel, len(setup.Config.Interfaces)), faults: map[faultKey]string{},
		tasks: make(chan func(), 16), finished: make(chan struct{}),
	}
	a.attachOutputs()
	a.Board.Raise(a.state.Unacknowledged)
	a.Board.OnPress(func() { a.do(a.acknowledge) })
	// What follows is reported, and reports bear the stream's time, so it waits for the first event.
	a.do(func() {
		for _, note := range a.Board.Notes() {
			a.say(note)
		}
		if stateErr != nil {
			a.report(StateDamaged, wholeAgent, stateErr.Error())
		}
		a.loadAtStart()
		a.resumeWorkshop()
	})
	return a, nil
}

// Run guards until the source ends, and then puts everything on disk.
func (a *Agent) Run() error {
	var record trace.Record
	for {
		if err := a.Source.ReadEvent(&record.Event); errors.Is(err, io.EOF) {
			return a.close()
		} else if err != nil {
			return errors.Join(err, a.close())
		}
		a.now = record.Time
		if a.hasTasks.Load() {
			a.runTasks()
		}
		if a.recorder != nil {
			a.recorder.Add(&record.Event)
		}
		a.pipeline.Process(&record)
		a.watch(&record.Event)
		if a.now >= a.nextCheck {
			a.nextCheck = a.now + can.Second
			a.check()
		}
	}
}

// do hands a task to Run's goroutine.
func (a *Agent) do(task func()) {
	select {
	case a.tasks <- task:
		a.hasTasks.Store(true)
		a.Source.Wake()
	case <-a.finished:
	}
}

func (a *Agent) runTasks() {
	a.hasTasks.Store(false)
	for len(a.tasks) > 0 {
		(<-a.tasks)()
	}
	a.nextCheck = a.now
}

func (a *Agent) check() {
	a.checkWorkshop()
	a.study()
	a.checkHealth()
	a.showMode()
	a.tellFleetNews()
	a.Alive()
}

func (a *Agent) close() error {
	close(a.finished)
	a.pipeline.Close()
	a.finishStudy()
	return errors.Join(a.saver.close(), a.closeOutputs())
}
