package j1939

import (
	"encoding/binary"
	"fmt"

	"canids/can"
	"canids/detect"
)

// The control bytes of TP.CM.
const (
	requestToSend = 0x10
	clearToSend   = 0x11
	endOfMessage  = 0x13
	announce      = 0x20 // BAM
	abort         = 0xFF
)

const (
	packetSize = 7
	// J1939-21 lets a receiver ask twice for packets again. It sets no limit to holding, which takes two CTS a second.
	maxRetries = 4
	maxHolds   = 20
	// Lost frames and sloppy ECUs upset a transfer now and then, but not faster than this.
	upsetInterval = can.Second
	upsetBurst    = 6
)

// session is one transfer, from a source to a destination or to everyone.
type session struct {
	detect.Moment       // of its last frame, while it is open
	source, destination uint8
	packets, delivered  int
	expected            int // the next packet's number
	retries, holds      int64
	overdrawn           bool // the receiver asked for more packets than there are
}

type transport struct {
	sessions [64]session
	upsets   [256]detect.Bucket // by the transfer's source
	abuses   detect.Moment
}

// find returns the open session between two addresses, or else the one to replace.
func (t *transport) find(s *detect.Sighting, source, destination uint8) (found *session, isOpen bool) {
	found = &t.sessions[0]
	for i := range t.sessions {
		c := &t.sessions[i]
		if c.source == source && c.destination == destination {
			return c, c.Within(timeout, s.Frame.Time) && c.Time >= s.Resumed
		}
		if found.Happened && (!c.Happened || c.Time < found.Time) {
			found = c
		}
	}
	return found, false
}

// manage takes a TP.CM frame.
func (w *watcher) manage(s *detect.Sighting, h header) {
	switch s.Frame.Data[0] {
	case requestToSend, announce:
		w.begin(s, h)
	case clearToSend:
		if c, isOpen := w.find(s, h.destination, h.source); isOpen {
			w.clear(s, c)
		}
	case endOfMessage, abort:
		c, isOpen := w.find(s, h.destination, h.source)
		if !isOpen {
			c, isOpen = w.find(s, h.source, h.destination)
		}
		if !isOpen {
			return
		}
		if c.Happened = false; s.Frame.Data[0] == abort {
			w.upset(s, c, "aborted")
		} else {
			excuse(s)
		}
	}
}

func (w *watcher) begin(s *detect.Sighting, h header) {
	data := s.Frame.Data[:]
	size, packets := int(binary.LittleEndian.Uint16(data[1:])), int(data[3])
	c, wasOpen := w.find(s, h.source, h.destination)
	*c = session{Moment: detect.At(s.Frame.Time), source: h.source, destination: h.destination, packets: packets, expected: 1}
	switch {
	case size > packets*packetSize || size < (packets-1)*packetSize:
		if c.Happened = false; !s.Turmoil {
			w.abuse(s, c, detect.Access, false, "was announced as %d bytes in %d packets of 7, which can overrun a buffer", size, packets)
		}
	case pgnAt(data[5:]) == pgnCommandedAddress && !s.Workshop:
		s.Convicted = RogueCommand
		w.denounce(&order{control: commandedAddress, frame: *s.Frame}, s.Frame.Time, "outside workshop mode")
	case wasOpen:
		w.upset(s, c, "cut short by new announcements")
	default:
		excuse(s)
	}
}

// clear takes a receiver's permission to send.
func (w *watcher) clear(s *detect.Sighting, c *session) {
	count, next := int(s.Frame.Data[1]), int(s.Frame.Data[2])
	c.Moment = detect.At(s.Frame.Time)
	switch {
	case count == 0:
		c.holds++
	case next == 0 || next > c.packets:
		w.abuse(s, c, detect.Access, true, "has %d packets, but its receiver asked for %d from number %d on, which can leak memory", c.packets, count, next)
		return
	case next <= c.delivered:
		c.retries++
	case next == c.expected && c.delivered == 0:
		c.holds++
	default:
		c.retries, c.holds = 0, 0
	}
	if count > 0 {
		c.expected, c.overdrawn = next, next+count-1 > c.packets
	}
	if c.retries >= w.setup.Sensitivity.Scale(maxRetries) || c.holds >= w.setup.Sensitivity.Scale(maxHolds) {
		w.abuse(s, c, detect.Denial, false, "was kept open by %d CTS that got no further, which blocks the sender's other transfers", int(c.retries+c.holds))
		return
	}
	excuse(s)
}

// carry takes a TP.DT frame.
func (w *watcher) carry(s *detect.Sighting, h header) {
	c, isOpen := w.find(s, h.source, h.destination)
	if !isOpen {
		return
	}
	switch number := int(s.Frame.Data[0]); {
	case number > c.packets && c.overdrawn:
		c.Moment = detect.At(s.Frame.Time)
		w.abuse(s, c, detect.Access, true, "has %d packets, but its receiver asked for more and got number %d", c.packets, number)
	case number < c.expected || number > c.packets:
		w.upset(s, c, "sent packets out of turn")
	default:
		excuse(s)
		c.Moment, c.expected, c.delivered = detect.At(s.Frame.Time), number+1, max(c.delivered, number)
		c.Happened = h.destination != globalAddress || number < c.packets
	}
}

func (w *watcher) upset(s *detect.Sighting, c *session, how string) {
	if w.upsets[c.source].Pour(s.Frame.Time, upsetInterval, w.setup.Sensitivity.Scale(upsetBurst)) && w.abuses.Due(s.Frame.Time) {
		w.report(s.Frame, detect.Finding{
			Kind: TransportAbuse, Stage: detect.Denial,
			Reason: fmt.Sprintf("transfers from %s to %s were %s, again and again", address(c.source), address(c.destination), how),
		})
	}
}

func (w *watcher) abuse(s *detect.Sighting, c *session, stage detect.Stage, certain bool, format string, numbers ...int) {
	s.Convicted = TransportAbuse
	if !w.abuses.Due(s.Frame.Time) {
		return
	}
	values := []any{address(c.source), address(c.destination)}
	for _, number := range numbers {
		values = append(values, number)
	}
	w.report(s.Frame, detect.Finding{
		Kind: TransportAbuse, Stage: stage, Certain: certain, Reason: fmt.Sprintf("a transfer from %s to %s "+format, values...),
	})
}
