package csvlog

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"canids/can"
	"canids/trace"
	"canids/trace/internal/text"
	"canids/trace/internal/wire"
)

// ending is all that follows the data in a row that was read in full, and the label that it gave.
type ending struct {
	text  string
	label trace.Label
}

const maxEndings = 16

// chooseShortCut looks for the two layouts that long files usually have: the Challenge's, with any labels, and python-can's.
func (p *parser) chooseShortCut() {
	challenge := newLayout().column
	challenge[timeRole], challenge[idRole] = 0, 1
	pythonCAN := challenge
	challenge[dlcRole], challenge[dataRole], challenge[labelRole], challenge[subclassRole] = 2, 3, p.column[labelRole], p.column[subclassRole]
	pythonCAN[extendedRole], pythonCAN[remoteRole], pythonCAN[errorRole], pythonCAN[dlcRole], pythonCAN[dataRole] = 2, 3, 4, 5, 6
	switch {
	case p.idBase != 16 || p.dataBase != 16:
	case p.column == challenge:
		p.shortCut = p.cutChallengeFrame
	case p.column == pythonCAN && p.base64:
		p.shortCut = p.cutPythonCANFrame
	}
}

// Parse first tries the short cut, which takes only rows that are written just as their tools write them.
func (p *parser) Parse(line []byte, record *trace.Record) error {
	time, rest, ok := text.CutTime(line, p.unit)
	if !ok || p.shortCut == nil || p.file.Unterminated || len(rest) == 0 || rest[0] != p.delimiter {
		return p.parseRow(line, record)
	}
	rest, ok = p.shortCut(rest[1:], &record.Frame)
	for i := 0; ok && i < len(p.endings); i++ {
		if known := &p.endings[i]; known.text == string(rest) {
			record.Time, record.Label = time, known.label
			return nil
		}
	}
	record.Frame = can.Frame{}
	err := p.parseRow(line, record)
	if ok && err == nil && len(p.endings) < maxEndings {
		p.endings = append(p.endings, ending{string(rest), record.Label})
	}
	return err
}

// cutChallengeFrame reads "07F,2,05 1A", and returns what follows.
func (p *parser) cutChallengeFrame(rest []byte, frame *can.Frame) ([]byte, bool) {
	const head, end8 = len("07F,8,"), len("07F,8,") + 23
	if len(rest) > end8 && rest[4] == '8' && rest[3] == p.delimiter && rest[5] == p.delimiter && rest[end8] == p.delimiter {
		frame.Len = 8 // Most rows are so, and fixed places are quicker.
		return rest[end8:], text.ID(rest[:3], 16, frame) == nil && text.EightBytes((*[23]byte)(rest[head:]), (*[8]byte)(frame.Data[:]))
	}
	digits := 3
	if len(rest) > digits && rest[digits] != p.delimiter {
		digits = 8
	}
	if len(rest) < digits+3 || rest[digits] != p.delimiter || rest[digits+2] != p.delimiter || text.ID(rest[:digits], 16, frame) != nil {
		return nil, false
	}
	frame.Len, rest = rest[digits+1]-'0', rest[digits+3:]
	end := max(0, 3*int(frame.Len)-1)
	if frame.Len > can.MaxClassicLen || len(rest) < end || len(rest) > end && rest[end] != p.delimiter {
		return nil, false
	}
	count, _ := text.UsualBytes(rest[:end], frame.Payload())
	return rest[end:], count == int(frame.Len)
}

// cutPythonCANFrame reads the data frame "0x7f,0,0,0,2,BRo=".
func (p *parser) cutPythonCANFrame(rest []byte, frame *can.Frame) ([]byte, bool) {
	const cellsLen = len(",0,0,0,2,")
	end := slices.Index(rest, ',')
	if end < 0 || len(rest) < end+cellsLen || rest[0] != '0' || text.ID(rest[:end], 16, frame) != nil {
		return nil, false
	}
	cells, data := rest[end:end+cellsLen], rest[end+cellsLen:]
	frame.Flags = wire.If(cells[1] == '1' || frame.ID > wire.MaxShortID, can.Extended)
	frame.Len = cells[7] - '0'
	if cells[1]&^1 != '0' || string(cells[2:7]) != ",0,0," || cells[8] != ',' || frame.Len > can.MaxClassicLen || len(data) != base64.StdEncoding.EncodedLen(int(frame.Len)) {
		return nil, false
	}
	// The library's decoder would take a fifth of the row's time.
	used := base64.RawStdEncoding.EncodedLen(int(frame.Len))
	var payload uint64
	var seen byte
	for i, c := range data[:used] {
		seen |= base64Value[c]
		payload |= uint64(base64Value[c]) << 58 >> (6 * uint(i) & 63)
	}
	binary.BigEndian.PutUint64(frame.Data[:], payload&^(math.MaxUint64>>(8*frame.Len)))
	return nil, seen != notBase64 && string(data[used:]) == "=="[:len(data)-used]
}

const notBase64 = 0xFF

var base64Value = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(strings.IndexByte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", byte(c)))
	}
	return table
}()
