// Package outlier holds what detectors share that score a bus's traffic a window at a time, and
// compare the score with the highest that ordinary traffic reached.
package outlier

import (
	"iter"

	"canids/can"
	"canids/detect"
)

// Window is the stretch of traffic that gets one score.
const Window = 250 * can.Millisecond

// MinWindows are needed to learn anything.
const MinWindows = 16

// MaxScore keeps arithmetic on scores from overflowing.
const MaxScore = 1 << 30

// After so many windows in a row that stand out, frames are suspected, and then it is reported.
const streakToSuspect, streakToReport = 2, 3

// Windows yields the frames of each whole window of the traffic. Each lasts until the next.
func Windows(traffic *detect.Traffic) iter.Seq[[]detect.Sample] {
	return func(yield func([]detect.Sample) bool) {
		var window []detect.Sample
		for span := range traffic.Whole {
			window = window[:0]
			for sample := range traffic.Stretch(span) {
				if len(window) > 0 && sample.Time-window[0].Time >= Window {
					if !yield(window) {
						return
					}
					window = window[:0]
				}
				window = append(window, sample)
			}
		}
	}
}

// Norm is what windows of ordinary traffic were like.
type Norm struct {
	// Score is the highest of those that the detector was not fitted on, and 0 if nothing was learned.
	Score int64 `json:"score"`
	// Frames is the usual number in a window.
	Frames int64 `json:"frames"`
}

// IsSound checks a Norm that was read from a profile.
func (n Norm) IsSound() bool {
	return min(n.Score, n.Frames) >= 0 && max(n.Score, n.Frames) <= MaxScore
}

// Watch cuts live traffic into windows, and keeps the streak of those that stand out.
type Watch struct {
	limit, fewest  int64
	start          detect.Moment
	frames, streak int64
}

// NewWatch allows scores to pass the norm by a margin, in percent.
func NewWatch(norm Norm, margin int64, sensitivity detect.Sensitivity) Watch {
	if norm.Score == 0 {
		return Watch{limit: MaxScore}
	}
	return Watch{limit: norm.Score + norm.Score*sensitivity.Scale(margin)/100, fewest: norm.Frames * 19 / 20}
}

// Count takes a frame, and reports whether the window is over and Close is due first.
func (w *Watch) Count(s *detect.Sighting) (over bool) {
	w.frames++
	return !w.start.Within(Window, s.Frame.Time)
}

// Close takes the window's score, and reports whether it completes or continues a streak. A window
// that is short of frames counts for nothing: ECUs are asleep, which is for the silence detector to judge.
func (w *Watch) Close(s *detect.Sighting, score int64) (alarmed bool) {
	if w.streak++; score <= w.limit || w.frames < w.fewest || w.start.Time <= s.Resumed {
		w.streak = 0
	}
	w.start, w.frames = detect.At(s.Frame.Time), 0
	return w.streak >= streakToReport
}

// StandsOut reports whether the last windows did.
func (w *Watch) StandsOut() bool { return w.streak >= streakToSuspect }
