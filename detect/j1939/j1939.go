// Package j1939 follows the protocols of lorries, buses and machines: who holds which address, who
// gives commands, and whether requests and transfers keep to the rules.
package j1939

import (
	"fmt"

	"canids/can"
	"canids/detect"
)

const name = "j1939"

// Detector is the J1939 monitor. It does nothing on other buses.
var Detector = detect.Detector{Name: name, Learn: learn, Open: open}

// The kinds that it reports.
const (
	AddressTheft   detect.Kind = "address-theft"
	RogueCommand   detect.Kind = "rogue-command"
	RequestFlood   detect.Kind = "request-flood"
	TransportAbuse detect.Kind = "transport-abuse"
	// News is the notice of something that the protocol allows and learning never saw.
	News detect.Kind = "j1939-news"
)

// Parameter groups of the protocol itself.
const (
	pgnAcknowledge = 0xE800
	pgnRequest     = 0xEA00
	pgnData        = 0xEB00
	pgnConnection  = 0xEC00
	pgnClaim       = 0xEE00
)

const (
	secondEngine  = 0x01
	brakes        = 0x0B
	nullAddress   = 0xFE
	globalAddress = 0xFF
	// timeout is the longest that J1939-21 waits for an answer.
	timeout = 1250 * can.Millisecond
	// maxNotices bounds what one run reports.
	maxNotices = 64
)

// header is what a 29-bit identifier says.
type header struct {
	pgn                 uint32
	source, destination uint8
}

func headerOf(id uint32) header {
	const firstBroadcast = 0xF0
	h := header{pgn: id >> 8 & 0x3FFFF, source: uint8(id), destination: globalAddress}
	if uint8(h.pgn>>8) < firstBroadcast {
		h.pgn, h.destination = h.pgn&^0xFF, uint8(h.pgn)
	}
	return h
}

func pgnAt(data []byte) uint32 { return uint32(data[0]) | uint32(data[1])<<8 | uint32(data[2])<<16 }

// node is the ECU at one address.
type node struct {
	member bool // it kept a schedule while learning
	heard  detect.Moment
	since  can.Micros // it has been heard without a pause from then on
	holder
	testimony
	requests detect.Bucket // those sent to it
}

type watcher struct {
	setup   detect.Setup
	nodes   [256]node
	orders  []order // by stream
	doubted claim
	asked   [16]request
	asks    uint
	transport

	thefts, commands, floods detect.Moment
	notices                  int
}

func open(setup detect.Setup) (detect.Watcher, error) {
	if !setup.Bus.J1939 {
		return nil, nil
	}
	names, err := readSection(setup.Bus)
	if err != nil {
		return nil, err
	}
	w := &watcher{setup: setup, orders: make([]order, setup.Streams())}
	for _, stream := range setup.Bus.Streams {
		if stream.Key.Extended() {
			n := &w.nodes[uint8(stream.Key)]
			n.member, n.learned = n.member || stream.Period > 0, append(n.learned, names[stream.Key]...)
		}
	}
	return w, nil
}

func (w *watcher) Observe(s *detect.Sighting, _ []uint8) detect.Suspicion {
	frame := s.Frame
	if frame.Flags&(can.Extended|can.Remote) != can.Extended {
		return 0
	}
	h := headerOf(frame.ID)
	switch {
	case h.pgn == pgnClaim && frame.Len == 8:
		w.claim(s, h)
		return 0
	case h.pgn == pgnRequest && frame.Len >= 3:
		w.request(s, h)
	case h.pgn == pgnConnection && frame.Len == 8:
		w.manage(s, h)
	case h.pgn == pgnData && frame.Len > 1:
		w.carry(s, h)
	default:
		w.testify(s, h)
		if !s.Known {
			w.command(s, h)
		}
		if w.asks > 0 && s.Convicted == "" && (!s.Known || !s.Genuine) && w.answers(frame.Time, h) {
			excuse(s)
		}
	}
	n := &w.nodes[h.source]
	if !n.heard.Within(timeout, frame.Time) {
		n.since = frame.Time
	}
	n.heard = detect.At(frame.Time)
	return 0
}

// excuse vouches for a frame that keeps to the protocol, unless it may be one of a fuzzer's.
func excuse(s *detect.Sighting) { s.Excused = s.Excused || !s.Turmoil }

func (w *watcher) report(frame *can.Frame, finding detect.Finding) {
	finding.Keys, finding.Forged = []can.Key{frame.Key()}, frame
	w.setup.Report(finding)
}

// mayNotice reports whether there is room for one more notice, and takes it.
func (w *watcher) mayNotice(s *detect.Sighting) bool {
	if s.Turmoil || w.notices == maxNotices {
		return false
	}
	w.notices++
	return true
}

// address prints with the role that J1939 reserves it for.
type address uint8

var roles = map[address]string{
	0x00: "engine", 0x01: "second engine", 0x03: "transmission", 0x05: "shift console", 0x0B: "brakes", 0x0F: "engine retarder",
	0x10: "driveline retarder", 0x11: "cruise control", 0x13: "steering", 0x17: "instrument cluster", 0x21: "body controller",
	0x27: "management computer", 0x2A: "headway controller", 0x2F: "suspension", 0x31: "cab controller",
	0xF9: "service tool", 0xFA: "second service tool", globalAddress: "everyone",
}

func (a address) String() string {
	if role, found := roles[a]; found {
		return fmt.Sprintf("0x%02X (%s)", uint8(a), role)
	}
	return fmt.Sprintf("0x%02X", uint8(a))
}
