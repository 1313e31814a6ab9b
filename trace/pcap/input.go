package pcap

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// maxPacket bounds a packet, together with whatever blocks come before it.
const maxPacket = 16 << 20

var errTooLong = errors.New("past the limit")

// input hands out a file piece by piece. Each lasts until the next.
type input struct {
	reader *bufio.Reader
	order  binary.ByteOrder // of the machine that captured
	budget uint32           // what the packet in hand may still take
}

// peek returns io.EOF only if nothing at all is left.
func (in *input) peek(length int) ([]byte, error) {
	piece, err := in.reader.Peek(length)
	if len(piece) > 0 && errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return piece, err
}

func (in *input) take(length uint32) ([]byte, error) {
	if length > in.budget {
		return nil, errTooLong
	}
	if in.budget -= length; int(length) > in.reader.Size() {
		piece := make([]byte, length)
		_, err := io.ReadFull(in.reader, piece)
		return piece, err
	}
	piece, err := in.peek(int(length))
	_, _ = in.reader.Discard(len(piece))
	return piece, err
}
