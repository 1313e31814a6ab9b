package pcap

import (
	"bytes"
	"encoding/binary"
	"errors"

	"canids/can"
	"canids/trace/internal/wire"
)

const (
	linkCooked      = 113
	linkCooked2     = 276
	linkSocketCAN   = 227
	linkExportedPDU = 252 // what Wireshark saves a candump log as

	headerLen  = 8
	classicMTU = headerLen + can.MaxClassicLen
	fdMTU      = headerLen + can.MaxLen

	// Bits of the byte after the length.
	rateBit  = 1
	stateBit = 2
	fdBit    = 4
	xlBit    = 0x80 // of the length
)

var (
	errNotCAN = errors.New("not a CAN frame")
	be        = binary.BigEndian
)

// socketFrame is the kernel's struct can_frame or canfd_frame, and what the link layer says of it.
type socketFrame struct {
	data      []byte
	bigEndian bool
	fd        bool
	outgoing  bool
	device    uint32 // the kernel's number for the interface, if known
}

func (s *source) unwrap(link uint16, packet []byte) (socketFrame, error) {
	const cookedLen, cooked2Len, packetOutgoing, protocolCAN, protocolFD = 16, 20, 4, 0x0C, 0x0D
	inner := socketFrame{bigEndian: s.order == be}
	var protocol uint16
	switch {
	case link == linkSocketCAN:
		// Old kernels left rubbish in the padding of classic frames, and set no flag on CAN FD ones.
		flagged := len(packet) >= headerLen && packet[5]&^(rateBit|stateBit) == fdBit && packet[6]|packet[7] == 0
		return socketFrame{data: packet, bigEndian: true, fd: flagged || len(packet) == fdMTU}, nil
	case link == linkCooked && len(packet) >= cookedLen:
		protocol, inner.outgoing, inner.data = be.Uint16(packet[14:]), be.Uint16(packet) == packetOutgoing, packet[cookedLen:]
	case link == linkCooked2 && len(packet) >= cooked2Len:
		protocol, inner.outgoing, inner.data = be.Uint16(packet), packet[10] == packetOutgoing, packet[cooked2Len:]
		inner.device = be.Uint32(packet[4:])
	case link == linkExportedPDU:
		var dissector []byte
		switch dissector, inner.data = cutTags(packet); string(dissector) {
		case "can-hostendian":
			protocol = protocolCAN
		case "canfd":
			protocol = protocolFD
		}
	}
	if inner.fd = protocol == protocolFD; !inner.fd && protocol != protocolCAN {
		return inner, errNotCAN
	}
	return inner, nil
}

func cutTags(packet []byte) (dissector, rest []byte) {
	const endTag, dissectorTag = 0, 12
	for len(packet) >= 4 {
		tag, end := be.Uint16(packet), 4+int(be.Uint16(packet[2:]))
		if end > len(packet) {
			break
		}
		switch tag {
		case endTag:
			return dissector, packet[end:]
		case dissectorTag:
			dissector = bytes.TrimRight(packet[4:end], "\x00")
		}
		packet = packet[end:]
	}
	return nil, nil
}

func (s *socketFrame) parse(frame *can.Frame) error {
	if len(s.data) < headerLen {
		return errors.New("the packet is too short for a CAN frame")
	}
	id, length, flags := binary.LittleEndian.Uint32(s.data), uint32(s.data[4]), s.data[5]
	if s.bigEndian {
		id = be.Uint32(s.data)
	}
	wire.SetID(frame, id)
	switch {
	case length&xlBit != 0:
		return errNotCAN
	case id&wire.ErrorFlag != 0:
		frame.Flags = can.Error
	case s.fd:
		frame.Flags |= can.FD | wire.If(flags&rateBit != 0, can.BitRateSwitch) | wire.If(flags&stateBit != 0, can.ErrorPassive)
	case id&wire.RemoteFlag != 0:
		wire.SetRemote(frame, length)
		return nil
	}
	return wire.SetPayload(frame, s.data[headerLen:], length)
}

func appendFrame(packet []byte, frame *can.Frame) []byte {
	bit := func(flag can.Flags, value uint32) uint32 {
		if frame.Is(flag) {
			return value
		}
		return 0
	}
	packet = be.AppendUint32(packet, frame.ID|bit(can.Extended, wire.ExtendedFlag)|bit(can.Remote, wire.RemoteFlag)|bit(can.Error, wire.ErrorFlag))
	packet = append(packet, frame.Len, byte(bit(can.FD, fdBit)|bit(can.BitRateSwitch, rateBit)|bit(can.ErrorPassive, stateBit)), 0, 0)
	if frame.Is(can.FD) {
		return append(packet, frame.Data[:]...)
	}
	return append(packet, frame.Data[:classicMTU-headerLen]...)
}
