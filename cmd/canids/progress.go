package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"canids/internal/pipeline"
	"canids/internal/plain"
	"canids/trace/tracefile"
)

// progress shows how far a trace has been read, when standard error is a terminal. What is written
// through it appears above the bar.
type progress struct {
	out    io.Writer
	hidden bool
	mutex  sync.Mutex
	drawn  int // the length of the bar on the screen
}

func (p *progress) Write(text []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.draw("")
	return p.out.Write(text)
}

// draw replaces the bar, and leaves the cursor before it.
func (p *progress) draw(bar string) {
	if p.drawn > 0 || bar != "" {
		fmt.Fprintf(os.Stderr, "\r%*s\r%s\r", p.drawn, "", bar)
	}
	p.drawn = len(bar)
}

// progressBar is at most width long. The usual library for it links an HTTP server, which costs every command a megabyte.
func progressBar(name string, read, total int64, spent time.Duration, width int) string {
	const cells = 20
	share := float64(min(max(read, 1), total)) / float64(total)
	left := time.Duration(float64(spent) * (1 - share) / share).Round(time.Second)
	bar := fmt.Sprintf("%3d%% [%-*s] %v left  %s", int(100*share), cells, strings.Repeat("#", int(cells*share)), left, plain.Text(name))
	return strings.ToValidUTF8(bar[:min(len(bar), max(width, 0))], "")
}

// opener returns a function that opens the trace, with a bar that lasts until the trace is closed.
func (p *progress) opener(input *traceFlags, path string) func() (pipeline.Trace, error) {
	return func() (pipeline.Trace, error) {
		reader, err := input.open(path)
		if err != nil {
			return nil, err
		}
		if p.hidden || !reader.Reopenable() || !term.IsTerminal(int(os.Stderr.Fd())) {
			return reader, nil
		}
		shown := &shownTrace{Reader: reader, stop: make(chan struct{}), stopped: make(chan struct{})}
		go p.follow(shown)
		return shown, nil
	}
}

func (p *progress) follow(shown *shownTrace) {
	defer close(shown.stopped)
	began, ticks := time.Now(), time.NewTicker(100*time.Millisecond)
	defer ticks.Stop()
	for running := true; running; {
		var bar string
		select {
		case <-ticks.C:
			read, total := shown.Progress()
			width, _, _ := term.GetSize(int(os.Stderr.Fd()))
			bar = progressBar(shown.Name(), read, total, time.Since(began), cmp.Or(width, 80)-1)
		case <-shown.stop:
			running = false
		}
		p.mutex.Lock()
		p.draw(bar)
		p.mutex.Unlock()
	}
}

type shownTrace struct {
	*tracefile.Reader
	stop, stopped chan struct{}
}

func (t *shownTrace) Close() error {
	close(t.stop)
	<-t.stopped
	return t.Reader.Close()
}
