package pcap

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"canids/can"
	"canids/trace"
)

// Writer writes the frames of a trace as pcapng, with an interface for each channel.
type Writer struct {
	out          *bufio.Writer
	channels     []string
	body, framed []byte
}

var le = binary.LittleEndian

// NewWriter writes to out, through a buffer that Flush empties.
func NewWriter(out io.Writer) *Writer {
	const version, unknownLength, applicationOption = 1, math.MaxUint64, 4
	w := &Writer{out: bufio.NewWriterSize(out, 128<<10)}
	body := le.AppendUint64(le.AppendUint32(le.AppendUint32(nil, orderMagic), version), unknownLength)
	_ = w.block(sectionBlock, appendOption(appendOption(body, applicationOption, "canids"), endOption, "")) // It fits the buffer.
	return w
}

// Write adds a frame's packet. The format has no place for other events.
func (w *Writer) Write(record *trace.Record, channel string) error {
	if record.Kind != can.Received {
		return nil
	}
	if record.Time < 0 || record.Time > math.MaxInt64/1000 {
		return errors.New("pcapng holds times from 1970 to 2262 only, and none below zero")
	}
	index := slices.Index(w.channels, channel)
	if index < 0 {
		if err := w.addInterface(channel); err != nil {
			return err
		}
		index = len(w.channels) - 1
	}
	nanoseconds, length := uint64(record.Time)*1000, uint32(classicMTU)
	if record.Is(can.FD) {
		length = fdMTU
	}
	w.body = w.body[:0]
	for _, field := range [...]uint32{uint32(index), uint32(nanoseconds >> 32), uint32(nanoseconds), length, length} {
		w.body = le.AppendUint32(w.body, field)
	}
	w.body = appendFrame(w.body, &record.Frame)
	return w.block(packetBlock, w.body)
}

func (w *Writer) addInterface(channel string) error {
	const nanoseconds = "\x09"
	w.channels = append(w.channels, channel)
	body := appendOption(le.AppendUint32(le.AppendUint32(nil, linkSocketCAN), fdMTU), nameOption, channel)
	return w.block(interfaceBlock, appendOption(appendOption(body, resolutionOption, nanoseconds), endOption, ""))
}

func appendOption(body []byte, code uint16, value string) []byte {
	body = append(le.AppendUint16(le.AppendUint16(body, code), uint16(len(value))), value...)
	return append(body, make([]byte, padded(len(value))-len(value))...)
}

func (w *Writer) block(kind uint32, body []byte) error {
	length := uint32(frameLen + len(body))
	w.framed = le.AppendUint32(append(le.AppendUint32(le.AppendUint32(w.framed[:0], kind), length), body...), length)
	_, err := w.out.Write(w.framed)
	return err
}

// Flush passes on what is buffered.
func (w *Writer) Flush() error {
	if len(w.channels) == 0 {
		if err := w.addInterface(trace.DefaultChannel); err != nil {
			return err
		}
	}
	return w.out.Flush()
}
