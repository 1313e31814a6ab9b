// Package csvlog reads and writes CAN traffic as CSV.
package csvlog

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"canids/can"
	"canids/trace/internal/text"
)

// Options say what a CSV file leaves open. The zero value leaves everything to the file.
type Options struct {
	Columns  map[string]string // for "time", "id", "data" and so on, a heading or a number from 1
	IDBase   string            // "hex" or "dec"
	DataBase string            // "hex" or "dec"
	TimeUnit string            // "s", "ms", "us" or "ns"
}

var (
	bases = map[string]byte{"hex": 16, "dec": 10}
	units = map[string]text.Unit{
		"s": text.Seconds, "sec": text.Seconds, "seconds": text.Seconds, "ms": text.Milliseconds,
		"us": text.Microseconds, "µs": text.Microseconds, "μs": text.Microseconds, "ns": text.Nanoseconds,
	}
)

// Check refuses options that make no sense for any file.
func (o Options) Check() error {
	var names []string
	for _, heading := range headings {
		names = append(names, heading[0])
	}
	for name, where := range o.Columns {
		if !slices.Contains(names, name) {
			return fmt.Errorf("--columns cannot name %q, only %s", name, strings.Join(names, ", "))
		}
		if where == "" || where == "0" || name != "data" && strings.Contains(where, "..") {
			return fmt.Errorf("--columns needs one heading, or a number from 1, for %s", name)
		}
	}
	for _, base := range []string{o.IDBase, o.DataBase} {
		if _, known := bases[base]; !known && base != "" {
			return fmt.Errorf("a base is hex or dec, not %q", base)
		}
	}
	if _, known := units[o.TimeUnit]; !known && o.TimeUnit != "" {
		return fmt.Errorf("a time unit is s, ms, us or ns, not %q", o.TimeUnit)
	}
	return nil
}

// Recognise returns a parser if line is a header or a row of HCRL's headerless layout, and otherwise nil.
func (o Options) Recognise(line []byte, file *text.File) (text.Parser, error) {
	for _, delimiter := range []byte(",;\t|") {
		if bytes.IndexByte(line, delimiter) < 0 {
			continue
		}
		p := &parser{file: file, headerLine: file.Number, cells: cells{delimiter: delimiter}}
		p.split(line)
		found, err := p.findColumns(o.Columns)
		if err != nil {
			return nil, err
		}
		if found {
			err = p.settleNotation(o)
			p.chooseShortCut()
			file.OneChannel = !p.has(channelRole)
			return p, err
		}
	}
	return nil, nil
}

func (p *parser) findColumns(chosen map[string]string) (bool, error) {
	var doubled []role
	p.layout, doubled = readHeader(&p.cells)
	p.width = p.count()
	if !p.assign(chosen) {
		return false, nil
	}
	if len(chosen) == 0 && !p.has(idRole) && (!p.has(timeRole) || !p.hasPayload()) {
		return p.findHCRLColumns(), nil
	}
	if !p.has(timeRole) && !p.hasPayload() || max(p.column[timeRole], p.column[idRole]) >= p.count() {
		return false, nil
	}
	if _, err := text.Time(p.at(p.column[timeRole]), text.Microseconds); err == nil {
		p.names, p.width = nil, text.MaxLine
	}
	return true, p.check(doubled, chosen)
}

var hcrlRow = regexp.MustCompile(`^-?\d[\d.,E+]*\n(0x)?[[:xdigit:].+]{1,8}\n\d\n([[:alpha:]]*|((0x)?[[:xdigit:]]+ ?)+)$`)

// findHCRLColumns accepts a time, an ID and a DLC, then that many bytes in a cell each or all in one, then any label.
func (p *parser) findHCRLColumns() bool {
	const firstByte = 3
	if !hcrlRow.Match(bytes.Join([][]byte{p.at(0), p.at(1), p.at(2), p.at(firstByte)}, []byte("\n"))) {
		return false
	}
	p.layout = newLayout()
	p.column[timeRole], p.column[idRole], p.column[dlcRole] = 0, 1, 2
	for line := range p.file.Ahead() {
		if p.split(line); len(p.at(firstByte)) > len("0x00") {
			p.column[dataRole], p.column[labelRole], p.column[subclassRole] = firstByte, firstByte+1, firstByte+2
			p.width = firstByte + 3
			return true
		}
	}
	for i := range can.MaxClassicLen {
		p.bytes = append(p.bytes, firstByte+i)
	}
	p.column[labelRole], p.width = firstByte+can.MaxClassicLen, firstByte+can.MaxClassicLen+1
	return true
}
