package pcap_test

import (
	"encoding/binary"
	"encoding/hex"
	"strings"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/pcapgo"
	"github.com/stretchr/testify/require"

	"canids/can"
	"canids/trace"
	"canids/trace/internal/tracetest"
	"canids/trace/pcap"
)

// capture makes a pcap file in which each packet, given in hexadecimal, comes at 1.5 s.
func capture(order binary.ByteOrder, link uint32, packets ...string) string {
	file, _ := binary.Append(nil, order, struct {
		Magic        uint32
		Major, Minor uint16
		Rest         [4]uint32
	}{0xA1B2C3D4, 2, 4, [4]uint32{0, 0, 1 << 16, link}})
	for _, packet := range packets {
		data, _ := hex.DecodeString(strings.ReplaceAll(packet, " ", ""))
		file, _ = binary.Append(file, order, [4]uint32{1, 500000, uint32(len(data)), uint32(len(data))})
		file = append(file, data...)
	}
	return string(file)
}

// block makes a block of pcapng from fields, each a number of a fixed size or bytes in hexadecimal.
func block(order binary.ByteOrder, kind uint32, fields ...any) string {
	var body []byte
	for _, field := range fields {
		if text, ok := field.(string); ok {
			field, _ = hex.DecodeString(strings.ReplaceAll(text, " ", ""))
		}
		body, _ = binary.Append(body, order, field)
	}
	length := uint32(12 + len(body))
	start, _ := binary.Append(nil, order, [2]uint32{kind, length})
	return string(start) + string(body) + string(start[4:])
}

// section has one interface, with these options.
func section(order binary.ByteOrder, options ...any) string {
	return block(order, 0x0A0D0D0A, uint32(0x1A2B3C4D), [2]uint16{1, 0}, int64(-1)) +
		block(order, 1, append([]any{[2]uint16{227}, uint32(0)}, options...)...)
}

func packetAt(order binary.ByteOrder, ticks uint32) string {
	return block(order, 6, [5]uint32{0, 0, ticks, 16, 16}, socketCAN)
}

var little, big = binary.LittleEndian, binary.BigEndian

const (
	socketCAN = "00000123 02 000000 1122000000000000"
	cooked    = "0001 0118 0000 0000000000000000 " // packet type, ARPHRD_CAN, no address; the protocol follows
	line      = "(1.500000) can0 123#1122"
)

var cases = []tracetest.Case{
	{Name: "SocketCAN", Content: capture(little, 227, socketCAN, "C0000123 04 000000", "00000123 01 050000 11"),
		Want: []string{line, "(1.500000) can0 00000123#R4", "(1.500000) can0 123##111"}},
	{Name: "cooked", Content: capture(little, 113, cooked+"000C 23010000 02 000000 1122", cooked+"000D 23010000 01 020000 11"), Want: []string{line, "(1.500000) can0 123##211"}},
	{Name: "cooked, from a big-endian machine", Content: capture(big, 113, cooked+"000C"+socketCAN), Want: []string{line}},
	{Name: "cooked, version 2", Content: capture(little, 276, "000C 0000 00000007 0118 01 00 0000000000000000 23010000 00 000000"), Want: []string{"(1.500000) if7 123#"}},
	{Name: "saved by Wireshark from a candump log", Content: capture(little, 252, "000C 0008 63616E6664000000 0000 0000 23010000 01 000000 11"), Want: []string{"(1.500000) can0 123##011"}},
	{Name: "other traffic too", Content: capture(big, 113, cooked+"0800 4500", cooked+"000C"+socketCAN), Want: []string{line}, Warning: "were left out: 1"},
	{Name: "sent by the machine", Content: capture(big, 113, "0004"+cooked[4:]+"000C"+socketCAN), Want: []string{line}, Warning: "twice"},
	{Name: "cut after a packet's header", Content: capture(little, 227, socketCAN, socketCAN)[:24+32+16], Want: []string{line}, Warning: "cut off"},
	{Name: "Ethernet", Content: capture(little, 1, socketCAN), Err: "none of the capture's 1 packets"},
	{Name: "short snapshot", Content: capture(little, 227, "00000123 08 000000 1122"), Err: "record 1: the length is given as 8"},
	{Name: "sections in both byte orders", Content: section(big) + packetAt(big, 1500000) + section(little, [2]uint16{2, 5}, "766361 6E00 000000") + packetAt(little, 1500000),
		Want: []string{line, "(1.500000) vcan 123#1122"}},
	{Name: "a clock that counts halves from an offset", Content: section(big, [2]uint16{9, 1}, "81000000", [2]uint16{14, 8}, int64(-2)) + packetAt(big, 7), Want: []string{line}},
	{Name: "nanoseconds are rounded", Content: section(big, [2]uint16{9, 1}, "09000000") + packetAt(big, 1499999500) + packetAt(big, 1500000499), Want: []string{line, line}},
	{Name: "obsolete and unknown blocks", Content: section(big) + block(big, 99, make([]byte, 1<<17)) + block(big, 2, [2]uint16{0, 7}, [4]uint32{0, 1500000, 16, 16}, socketCAN), Want: []string{line}},
	{Name: "cut within a block", Content: section(big) + packetAt(big, 1500000) + packetAt(big, 0)[:5], Want: []string{line}, Warning: "cut off"},
	{Name: "no time", Content: section(big) + block(big, 3, uint32(16), socketCAN), Err: "has no time"},
	{Name: "unknown interface", Content: section(big) + block(big, 6, [5]uint32{1, 0, 0, 16, 16}, socketCAN), Err: "interface 1"},
	{Name: "packet longer than its block", Content: section(big) + block(big, 6, [5]uint32{0, 0, 0, 17, 17}, socketCAN), Err: "damaged"},
	{Name: "a length that swallows the next block", Content: section(big) + packetAt(big, 0)[:7] + "\x60" + packetAt(big, 0)[8:] + packetAt(big, 1), Err: "damaged"},
	{Name: "impossible clock", Content: section(big, [2]uint16{9, 1}, "C0000000"), Err: "damaged"},
	{Name: "huge packet", Content: capture(little, 227) + "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x70\x00\x00\x00\x70", Err: "limit of 16 MiB"},
}

func TestCases(t *testing.T) { tracetest.Run(t, cases) }

func FuzzPcap(f *testing.F) {
	var ng strings.Builder
	writer := pcap.NewWriter(&ng)
	require.NoError(f, writer.Write(&trace.Record{}, "can0"))
	require.NoError(f, writer.Flush())
	tracetest.Fuzz(f, append(cases, tracetest.Case{Content: ng.String()}))
}

func TestRoundTrip(t *testing.T) {
	tracetest.RoundTrip(t, tracetest.Everything, tracetest.Written(t, "pcapng"))
}

func TestGopacketWritesTheSameBytes(t *testing.T) {
	var ours, theirs strings.Builder
	writer := pcap.NewWriter(&ours)
	frame := can.Frame{Time: 1597762000_000106, ID: 0x123, Len: 2, Data: [can.MaxLen]byte{0x11, 0x22}}
	require.NoError(t, writer.Write(&trace.Record{Event: can.Event{Frame: frame}}, "vcan0"))
	require.NoError(t, writer.Flush())

	peer, err := pcapgo.NewNgWriterInterface(&theirs, pcapgo.NgInterface{Name: "vcan0", LinkType: 227, SnapLength: 72},
		pcapgo.NgWriterOptions{SectionInfo: pcapgo.NgSectionInfo{Application: "canids"}})
	require.NoError(t, err)
	data, _ := hex.DecodeString(strings.ReplaceAll(socketCAN, " ", ""))
	require.NoError(t, peer.WritePacket(gopacket.CaptureInfo{Timestamp: time.UnixMicro(int64(frame.Time)), CaptureLength: 16, Length: 16}, data))
	require.NoError(t, peer.Flush())
	require.Equal(t, theirs.String(), ours.String())
}

func TestNegativeTimesAreRefused(t *testing.T) {
	err := pcap.NewWriter(&strings.Builder{}).Write(&trace.Record{Event: can.Event{Frame: can.Frame{Time: -1}}}, "can0")
	require.ErrorContains(t, err, "none below zero")
}
