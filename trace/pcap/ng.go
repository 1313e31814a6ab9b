package pcap

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"canids/trace/internal/stream"
)

// The blocks of pcapng, and the options of an interface.
const (
	sectionBlock   = 0x0A0D0D0A
	interfaceBlock = 1
	obsoleteBlock  = 2 // a packet, as the first writers had it
	simpleBlock    = 3 // a packet with no time
	packetBlock    = 6

	endOption        = 0
	nameOption       = 2
	resolutionOption = 9
	offsetOption     = 14

	orderMagic = 0x1A2B3C4D
	// frameLen is what surrounds the body of a block: its type, and its length twice.
	frameLen = 12
	// maxCapturers bounds the interfaces of one section.
	maxCapturers = 1 << 16
)

var errDamaged = errors.New("a block of the capture is damaged")

// ngFile is the pcapng format: sections, each with its own byte order and interfaces.
type ngFile struct {
	*input
	capturers []*capturer
}

func (f *ngFile) next() (packet, error) {
	for {
		kind, body, err := f.block()
		switch {
		case err != nil:
		case kind == packetBlock || kind == obsoleteBlock || kind == simpleBlock:
			return f.packet(kind, body)
		case kind == interfaceBlock:
			err = f.describe(body)
		case kind == sectionBlock:
			if f.capturers = nil; len(body) < 6 || f.order.Uint16(body[4:]) != 1 {
				err = errors.New("the section is not of pcapng's version 1")
			}
		}
		if err != nil {
			return packet{}, err
		}
	}
}

func (f *ngFile) block() (kind uint32, body []byte, err error) {
	start, err := f.peek(frameLen)
	if err != nil {
		return 0, nil, err
	}
	if kind = f.order.Uint32(start); kind == sectionBlock {
		if f.order = binary.LittleEndian; f.order.Uint32(start[8:]) != orderMagic {
			f.order = binary.BigEndian
		}
		if f.order.Uint32(start[8:]) != orderMagic {
			return 0, nil, errDamaged
		}
	}
	length := f.order.Uint32(start[4:])
	if length < frameLen {
		return 0, nil, errDamaged
	}
	block, err := f.take(length)
	if err != nil {
		return 0, nil, stream.Unexpected(err)
	}
	if f.order.Uint32(block[length-4:]) != length {
		return 0, nil, errDamaged
	}
	return kind, block[8 : length-4], nil
}

func (f *ngFile) packet(kind uint32, body []byte) (p packet, err error) {
	const simpleLen, headerLen = 4, 20
	var index uint32
	switch {
	case kind == simpleBlock && len(body) >= simpleLen:
		p.data, p.timeless = body[simpleLen:], true
	case kind == simpleBlock || len(body) < headerLen || f.order.Uint32(body[12:]) > uint32(len(body)-headerLen):
		return p, errDamaged
	default:
		if index = f.order.Uint32(body); kind == obsoleteBlock {
			index = uint32(f.order.Uint16(body))
		}
		p.ticks = uint64(f.order.Uint32(body[4:]))<<32 | uint64(f.order.Uint32(body[8:]))
		p.data = body[headerLen:][:f.order.Uint32(body[12:])]
	}
	if index >= uint32(len(f.capturers)) {
		return p, fmt.Errorf("it came through interface %d, which the capture does not describe", index)
	}
	p.capturer = f.capturers[index]
	return p, nil
}

func (f *ngFile) describe(body []byte) error {
	const headerLen, optionLen, longestName = 8, 4, 256
	if len(body) < headerLen || len(f.capturers) == maxCapturers {
		return errDamaged
	}
	c := &capturer{index: uint32(len(f.capturers)), link: f.order.Uint16(body), perSecond: 1e6}
	for rest := body[headerLen:]; len(rest) >= optionLen && f.order.Uint16(rest) != endOption; {
		code, end := f.order.Uint16(rest), optionLen+int(f.order.Uint16(rest[2:]))
		if end > len(rest) {
			return errDamaged
		}
		switch value := rest[optionLen:end]; {
		case code == nameOption:
			c.name = bytes.Clone(bytes.TrimRight(value[:min(len(value), longestName)], "\x00"))
		case code == offsetOption && len(value) == 8:
			c.offset = int64(f.order.Uint64(value))
		case code == resolutionOption && len(value) == 1:
			if c.perSecond = ticksPerSecond(value[0]); c.perSecond == 0 {
				return errDamaged
			}
		}
		rest = rest[min(padded(end), len(rest)):]
	}
	f.capturers = append(f.capturers, c)
	return nil
}

// ticksPerSecond reads a power of ten or, with the top bit set, of two. It is 0 if that is too large.
func ticksPerSecond(resolution byte) uint64 {
	const ofTwo, mostDigits = 0x80, 19
	switch {
	case resolution&ofTwo != 0:
		return 1 << (resolution &^ ofTwo)
	case resolution > mostDigits:
		return 0
	}
	return uint64(math.Pow10(int(resolution)))
}

func padded(length int) int { return (length + 3) &^ 3 }
