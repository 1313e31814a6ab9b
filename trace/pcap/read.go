// Package pcap reads pcap and pcapng captures of SocketCAN, and writes pcapng.
//
// It does without gopacket, whose tables of protocols cost every command megabytes of memory. The tests use it as a peer.
package pcap

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"strconv"

	"canids/can"
	"canids/trace"
	"canids/trace/internal/stream"
	"canids/trace/internal/wire"
)

const ngMagic = "\x0a\x0d\x0d\x0a"

// Magics start the captures that are read: pcapng, then pcap in both byte orders, in micro- and nanoseconds.
var Magics = []string{ngMagic, "\xd4\xc3\xb2\xa1", "\xa1\xb2\xc3\xd4", "\x4d\x3c\xb2\xa1", "\xa1\xb2\x3c\x4d"}

// capturer is an interface through which packets came.
type capturer struct {
	index     uint32
	name      []byte
	link      uint16
	perSecond uint64 // ticks of its clock
	offset    int64  // in seconds
}

type packet struct {
	*capturer
	data     []byte
	ticks    uint64
	timeless bool
}

type source struct {
	input
	file    interface{ next() (packet, error) }
	reading *trace.Reading
	number  int64
	others  int64 // packets that hold no CAN frame
}

// Open reads a capture's header.
func Open(_ context.Context, in *stream.Input, reading *trace.Reading) (trace.Source, error) {
	s := &source{reading: reading, input: input{reader: in.Reader, order: binary.LittleEndian, budget: maxPacket}}
	var err error
	if in.StartsWith(ngMagic) {
		s.file = &ngFile{input: &s.input}
	} else {
		s.file, err = openClassic(&s.input)
	}
	return s, err
}

func (s *source) Read(record *trace.Record) error {
	for {
		s.budget = maxPacket
		p, err := s.file.next()
		if err != nil {
			return s.end(err)
		}
		s.number++
		*record = trace.Record{Line: s.number}
		switch err := s.parse(&p, &record.Frame); {
		case err == nil:
			return nil
		case errors.Is(err, errNotCAN):
			s.others++
		default:
			return &trace.RowError{Line: s.number, Binary: true, Cause: err}
		}
	}
}

func (s *source) end(err error) error {
	switch {
	case errors.Is(err, errTooLong):
		return fmt.Errorf("packet %d is past the limit of %d MiB", s.number+1, maxPacket>>20)
	case !errors.Is(err, io.EOF):
		return fmt.Errorf("packet %d: %w", s.number+1, err)
	case s.others > 0 && s.others == s.number:
		return fmt.Errorf("none of the capture's %d packets is a classic CAN or CAN FD frame of SocketCAN", s.number)
	case s.others > 0:
		s.reading.Warnf("packets that hold no classic CAN or CAN FD frame were left out: %d", s.others)
	}
	return io.EOF
}

func (s *source) parse(p *packet, frame *can.Frame) error {
	inner, err := s.unwrap(p.link, p.data)
	if err != nil {
		return err
	}
	if err := inner.parse(frame); err != nil {
		return err
	}
	if frame.Time, err = p.time(); err != nil {
		return err
	}
	if inner.outgoing {
		s.reading.Warnf("the capture holds frames that its own machine sent, and Linux may have recorded each of them twice")
	}
	frame.Channel, err = s.channel(p.capturer, inner.device)
	return err
}

// time rounds to the nearest microsecond.
func (p *packet) time() (can.Micros, error) {
	seconds := p.ticks/p.perSecond + uint64(p.offset)
	if p.timeless || seconds >= uint64(wire.MaxTime/can.Second) {
		return 0, errors.New("the packet has no time, or one that is too large")
	}
	high, low := bits.Mul64(p.ticks%p.perSecond, 2*uint64(can.Second))
	halves, _ := bits.Div64(high, low, p.perSecond)
	return can.Micros(seconds)*can.Second + can.Micros(halves+1)/2, nil
}

// channel names a bus as its interface is named, or else by the number of that interface.
func (s *source) channel(c *capturer, device uint32) (uint8, error) {
	switch {
	case device != 0:
		var name [16]byte
		return s.reading.Named(strconv.AppendUint(append(name[:0], "if"...), uint64(device), 10))
	case len(c.name) == 0:
		return s.reading.Numbered(c.index, 0)
	}
	return s.reading.Named(c.name)
}
