package agent

import (
	"errors"
	"runtime/debug"

	"canids/can"
	"canids/detect"
	"canids/detect/learn"
	"canids/internal/pipeline"
	"canids/trace"
)

// Learning goes in lessons, each saved as it ends, because the ignition cuts the power unannounced.
const (
	firstLesson = 30 * can.Second // of a trip
	laterLesson = 60 * can.Second
	// shortestLesson is what is still worth keeping when the bus falls silent or the agent stops.
	shortestLesson = 10 * can.Second
	// lessonMemory holds a minute of 2,900 classic frames a second.
	lessonMemory = 2_270_000
	// lessonGarbage is by how many percent the heap may outgrow its use while a lesson is worked in, which is its peak.
	lessonGarbage = 10
)

// student feeds a learner all that raises no alert.
type student struct {
	learner   *learn.Learner
	screened  pipeline.Output
	tripHeard can.Micros
	surprised bool
	// pending is the lesson that is being worked into the profile. Traffic meanwhile is not learned.
	pending *lesson
}

type lesson struct {
	heard      can.Micros
	endsTrip   bool
	surprising bool
	done       chan struct{}
	profile    *detect.Profile
	encoded    []byte
	err        error
}

func newLearner(base *detect.Profile) *learn.Learner {
	return learn.New(learn.Options{Base: base, Memory: lessonMemory, Expected: laterLesson + 2*can.Second})
}

func newStudent(base *detect.Profile) *student {
	learner := newLearner(base)
	return &student{learner: learner, screened: pipeline.Screened(learner)}
}

// studyOutput passes the pipeline's results to whichever student there is.
func (a *Agent) studyOutput() pipeline.Output {
	return pipeline.Output{
		Record: func(record *trace.Record) {
			if a.student != nil {
				a.student.screened.Record(record)
			}
		},
		Verdict: func(verdict *detect.Verdict, label trace.Label) {
			if a.student != nil && a.workshopUntil == 0 {
				a.student.screened.Verdict(verdict, label)
			}
		},
		Finding: func(finding *detect.Finding) {
			if a.student != nil {
				a.student.screened.Finding(finding)
			}
		},
		Notice: func(finding *detect.Finding) {
			if a.student != nil && finding.Stage != detect.Harmless {
				a.student.surprised = true
			}
		},
	}
}

// study starts work on a lesson that is over, away from Run's goroutine.
func (a *Agent) study() {
	s := a.student
	if s == nil || s.pending != nil {
		return
	}
	asleep := true
	for _, c := range a.channels {
		asleep = asleep && a.now-c.lastFrame >= silentAfter
	}
	switch heard := s.learner.Heard(); {
	case heard >= laterLesson, heard >= firstLesson && s.tripHeard == 0, heard >= shortestLesson && asleep:
		done := s.endLesson(asleep)
		go func() {
			<-done
			a.do(func() { a.takeLesson(s) })
		}()
	case asleep:
		s.tripHeard = 0
	}
}

func (s *student) endLesson(endsTrip bool) <-chan struct{} {
	// The screen keeps its learner's address, and with it the memory of an attack that is under way.
	learner := *s.learner
	*s.learner = *newLearner(nil)
	l := &lesson{heard: learner.Heard(), endsTrip: endsTrip, surprising: s.surprised, done: make(chan struct{})}
	s.pending, s.surprised = l, false
	go func() {
		defer close(l.done)
		defer debug.SetGCPercent(debug.SetGCPercent(lessonGarbage))
		var reports []learn.Report
		if l.profile, reports, l.err = learner.Profile(); l.err == nil {
			l.encoded, l.err = l.profile.Encode()
		}
		for _, report := range reports {
			l.surprising = l.surprising || report.New > 0
		}
		learner = learn.Learner{}
		debug.FreeOSMemory()
	}()
	return l.done
}

// takeLesson puts a finished lesson in force and on disk, and ends probation if it is time.
func (a *Agent) takeLesson(s *student) {
	if s != a.student {
		return // a reload has brought a profile
	}
	l := s.pending
	progress, tripHeard := a.state.Progress.after(l, s.tripHeard)
	s.pending, s.tripHeard = nil, tripHeard

	err := l.err
	if err == nil {
		err = a.use(guard{l.profile, progress.reaches(Goal(a.Config.Learning)), a.guard.options})
	}
	*s.learner = *newLearner(a.guard.profile)
	if errors.Is(err, learn.ErrTooLittle) {
		return
	}
	if a.setFault(ProfileFault, wholeAgent, err); err == nil {
		a.state.Progress, a.state.Stage = progress, a.guard.stage()
		a.saver.save(change{profile: l.encoded, final: a.guard.final, state: a.state})
	}
}

// finishStudy keeps what has been heard when the agent stops.
func (a *Agent) finishStudy() {
	s := a.student
	if s != nil && s.pending == nil && s.learner.Heard() >= shortestLesson {
		s.endLesson(true)
	}
	if s != nil && s.pending != nil {
		<-s.pending.done
		a.takeLesson(s)
	}
}
