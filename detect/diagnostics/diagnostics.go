// Package diagnostics follows OBD-II and UDS over ISO-TP. It vouches for tools that only read, and
// reports those that search for a way in or change the vehicle.
package diagnostics

import (
	"fmt"

	"canids/can"
	"canids/detect"
)

const name = "diagnostics"

// Detector is the diagnostics monitor.
var Detector = detect.Detector{Name: name, Learn: learn, Open: open}

// The kinds that it reports, besides detect.Flooding.
const (
	Scan     detect.Kind = "diagnostic-scan"
	Guessing detect.Kind = "key-guessing"
	Reset    detect.Kind = "ecu-reset"
	Mute     detect.Kind = "communication-control"
	Write    detect.Kind = "diagnostic-write"
	Control  detect.Kind = "diagnostic-control"
	Reflash  detect.Kind = "reflashing"
	Dump     detect.Kind = "memory-dump"
	// Tool is the notice of diagnostics that are harmless, or allowed by workshop mode.
	Tool detect.Kind = "diagnostic-tool"
)

const (
	// noiseLife is how long a frame that breaks the protocol casts doubt on others.
	noiseLife = 2 * can.Second
	// A tool waits for each reply, so it sends few messages that nothing pairs with.
	loneInterval, loneBurst = 10 * can.Millisecond, 32
	// Reading stays under a frame a millisecond, but for two messages of the largest classic size.
	frameInterval, frameBurst = can.Millisecond, 1200
	// A tool is given notice of again after it has been away for noticeAgain.
	noticeAgain = 600 * can.Second
)

// channel is the diagnostic traffic of one ID.
type channel struct {
	transfer
	// paired says that it has asked or answered another ID.
	paired bool
	// spoke says that it has sent a message, and vouched that the last one was excused.
	spoke, vouched bool
	convicted      detect.Kind // the last message's
	garbled        detect.Moment
	lone           detect.Bucket
	answered       uint64 // the number of the last request that it answered in full
	sweep          sweep
	keys, seeds    detect.Bucket
}

// topic is what reports are paced by. There are only as many as twice the kinds.
type topic struct {
	kind     detect.Kind
	workshop bool
}

type watcher struct {
	setup    detect.Setup
	channels []channel
	listed   []bool // for each known stream, whether it carried diagnostics while learning
	segment  segment
	requests requests
	probes   probes

	noise, tool detect.Moment
	flowing     detect.Moment // the last frame of a long message that was believed
	frames      detect.Bucket
	reported    map[topic]detect.Moment
}

func open(setup detect.Setup) (detect.Watcher, error) {
	var learned section
	if err := setup.Bus.Section(name, &learned); err != nil {
		return nil, err
	}
	w := &watcher{setup: setup, channels: make([]channel, setup.Streams()), reported: map[topic]detect.Moment{}}
	w.listed = make([]bool, len(setup.Bus.Streams))
	for _, key := range learned.IDs {
		if stream, found := setup.Bus.Find(key); found {
			w.listed[stream] = true
		}
	}
	return w, nil
}

func (w *watcher) Observe(s *detect.Sighting, _ []uint8) detect.Suspicion {
	if !s.Known || w.listed[s.Stream] {
		w.follow(s, &w.channels[s.Stream])
	}
	return 0
}

func (w *watcher) follow(s *detect.Sighting, c *channel) {
	if s.First && !s.Known {
		*c = channel{}
	}
	frame, seg := s.Frame, &w.segment
	if frame.Is(can.Remote) || !c.take(frame.Payload(), mayHaveAddress(frame.Key()), seg) {
		w.garble(s, c)
		return
	}
	believed := w.believes(s, c)
	switch seg.kind {
	case consecutive:
		s.Excused, s.Convicted = c.vouched, c.convicted
	case flowControl:
		s.Excused = believed && (w.flowing.Within(can.Second, frame.Time) || w.isUnhurried(s, c))
		w.flowing = detect.Moment{}
	default:
		if isReply(seg.data[0]) {
			w.reply(s, c, believed)
		} else {
			w.request(s, c, believed)
		}
		c.spoke, c.vouched, c.convicted = true, s.Excused, s.Convicted
	}
	if c.left > 0 && seg.kind != flowControl && (s.Excused || s.Convicted != "") {
		w.flowing = detect.At(frame.Time)
	}
	if s.Excused && !s.Workshop {
		w.vouch(s)
	}
}

// believes reports whether a well-formed frame is diagnostics on its own showing. A fuzzer makes one now and then.
func (w *watcher) believes(s *detect.Sighting, c *channel) bool {
	now := s.Frame.Time
	if !c.paired && !isCustomary(s.Frame.Key()) {
		return false
	}
	if w.segment.padded {
		return true
	}
	return !c.garbled.Within(noiseLife, now) && (c.vouched || !w.noise.Within(noiseLife, now) && (!s.Turmoil || s.Frame.Data[0] == first<<4))
}

// garble takes a frame that is no diagnostics, or that asks for a service that does not exist.
func (w *watcher) garble(s *detect.Sighting, c *channel) {
	frame, seg := s.Frame, &w.segment
	if c.garbled = detect.At(frame.Time); !c.paired && !isCustomary(frame.Key()) {
		return
	}
	w.noise = c.garbled
	if !frame.Is(can.Remote) && seg.parse(frame.Payload()) && seg.kind == single && !isReply(seg.data[0]) && (seg.padded || int(seg.length) == len(frame.Payload())-1) {
		w.requests.add(s, seg, nil)
		w.probe(s, c)
		s.Excused = s.Workshop && seg.padded
	}
}

// isUnhurried counts a frame that nothing pairs with, and reports whether such frames are too few for a flood.
func (w *watcher) isUnhurried(s *detect.Sighting, c *channel) bool {
	return !c.lone.Pour(s.Frame.Time, loneInterval, loneBurst) && !isRepeated(s)
}

// isRepeated reports whether the same frame follows faster than any tool polls.
func isRepeated(s *detect.Sighting) bool {
	return len(s.Rivals) >= 3 && s.Rivals[2].Data == s.Frame.Data && s.Rivals[0].Data == s.Frame.Data
}

// vouch gives notice of a tool, and withdraws the excuse of one that takes over the bus.
func (w *watcher) vouch(s *detect.Sighting) {
	now := s.Frame.Time
	if w.frames.Pour(now, frameInterval, frameBurst) {
		if w.convict(s, detect.Flooding) {
			w.report(s, s.Frame, detect.Finding{
				Kind: detect.Flooding, Stage: detect.Denial,
				Reason: fmt.Sprintf("diagnostic messages took more than %d frames a second, the last on %s", can.Second/frameInterval, s.Frame.Key()),
			})
		}
		return
	}
	if !w.segment.begins() || s.Known {
		return
	}
	if code := w.segment.data[0]; !w.tool.Within(noticeAgain, now) {
		if code == refusal {
			code = w.segment.data[1]
		}
		w.report(s, s.Frame, detect.Finding{Kind: Tool, Reason: fmt.Sprintf("a diagnostic tool is at work: %s on %s", describe(code), s.Frame.Key())})
	}
	w.tool = detect.At(now)
}

func describe(code uint8) string {
	if code &^= positive; services[code].name != "" {
		return fmt.Sprintf("%s (0x%02X)", services[code].name, code)
	}
	return fmt.Sprintf("service 0x%02X", code)
}

// convict flags the frame, unless workshop mode allows it, and says whether a finding is due.
func (w *watcher) convict(s *detect.Sighting, kind detect.Kind) (due bool) {
	if s.Excused = s.Workshop; !s.Workshop {
		s.Convicted = kind
	}
	return w.isDue(s, kind)
}

func (w *watcher) isDue(s *detect.Sighting, kind detect.Kind) bool {
	now := s.Frame.Time
	topic := topic{kind, s.Workshop}
	last := w.reported[topic]
	if s.Workshop && last.Within(noticeAgain, now) || !last.Due(now) {
		return false
	}
	w.reported[topic] = last
	return true
}

func (w *watcher) report(s *detect.Sighting, frame *can.Frame, finding detect.Finding) {
	if s.Workshop {
		finding = detect.Finding{Kind: Tool, Reason: finding.Reason + ", in workshop mode"}
	}
	finding.Keys, finding.Forged = []can.Key{frame.Key()}, frame
	w.setup.Report(finding)
}
