package output

import (
	"fmt"
	"io"
	"slices"

	"canids/can"
	"canids/detect"
	"canids/detect/incident"
	"canids/internal/pipeline"
	"canids/internal/plain"
)

const (
	// shownNotices is how many notices are spelled out.
	shownNotices = 5
	// maxWaiting bounds the closed incidents that wait for an earlier one, so as to be printed in order.
	maxWaiting = 64
)

// Terminal prints each incident once, when it has closed, and the notices at the end.
type Terminal struct {
	Style
	Out io.Writer
	// Prompt adds a line for each alert as it comes, for input that arrives in real time.
	Prompt bool

	open    []int
	waiting []*incident.Incident
	notices []string
	unshown int64
}

// Output returns the output that prints.
func (t *Terminal) Output() pipeline.Output {
	return pipeline.Output{
		Start: func(origin can.Micros) { t.Origin = origin },
		Alert: t.alert, Incident: t.closed, Notice: t.notice, End: t.end,
	}
}

func (t *Terminal) alert(a incident.Alert) {
	if t.Prompt {
		fmt.Fprintln(t.Out, t.Alert(a))
	} else if a.Change == incident.Opened {
		t.open = append(t.open, a.Incident.ID)
	}
}

func (t *Terminal) closed(closed *incident.Incident) {
	t.open = slices.DeleteFunc(t.open, func(id int) bool { return id == closed.ID })
	t.waiting = append(t.waiting, closed.Clone())
	slices.SortFunc(t.waiting, func(a, b *incident.Incident) int { return a.ID - b.ID })
	for len(t.waiting) > maxWaiting || len(t.waiting) > 0 && (len(t.open) == 0 || t.waiting[0].ID < t.open[0]) {
		if t.Prompt {
			fmt.Fprintln(t.Out)
		}
		t.Incident(t.Out, t.waiting[0])
		fmt.Fprintln(t.Out)
		t.waiting = t.waiting[1:]
	}
}

func (t *Terminal) notice(f *detect.Finding) {
	if len(t.notices) == shownNotices {
		t.unshown++
		return
	}
	t.notices = append(t.notices, t.place(f.Time, f.Line)+": "+plain.Text(f.Reason))
}

func (t *Terminal) end() {
	if t.notices == nil {
		return
	}
	fmt.Fprintln(t.Out, "Unusual, but not taken for an attack:")
	for _, notice := range t.notices {
		fmt.Fprintln(t.Out, " ", notice)
	}
	if t.unshown > 0 {
		fmt.Fprintf(t.Out, "  and %s (see --alerts)\n", Count(t.unshown, "more notice"))
	}
	fmt.Fprintln(t.Out)
}
