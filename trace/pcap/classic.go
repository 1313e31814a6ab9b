package pcap

import (
	"encoding/binary"

	"canids/trace/internal/stream"
)

// classicFile is the pcap format: a header, and then packets that all came through one interface.
type classicFile struct {
	*input
	only *capturer
}

func openClassic(in *input) (*classicFile, error) {
	const headerLen, nanosecondMagic = 24, 0xA1B23C4D
	header, err := in.take(headerLen)
	if err != nil {
		return nil, stream.Unexpected(err)
	}
	if header[0] == 0xA1 {
		in.order = binary.BigEndian
	}
	// The upper half of the link type tells of checksums.
	f := &classicFile{in, &capturer{link: uint16(in.order.Uint32(header[20:])), perSecond: 1e6}}
	if in.order.Uint32(header) == nanosecondMagic {
		f.only.perSecond = 1e9
	}
	return f, nil
}

func (f *classicFile) next() (p packet, err error) {
	header, err := f.take(16)
	if err != nil {
		return p, err
	}
	p.capturer, p.ticks = f.only, uint64(f.order.Uint32(header))*f.only.perSecond+uint64(f.order.Uint32(header[4:]))
	p.data, err = f.take(f.order.Uint32(header[8:]))
	return p, stream.Unexpected(err)
}
