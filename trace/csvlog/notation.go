package csvlog

import (
	"bytes"
	"cmp"
	"errors"

	"canids/can"
	"canids/trace/internal/text"
)

// numerals is how the numbers of one column are written, in the first rows of a file.
type numerals struct {
	hex      bool // one has a letter or "0x"
	padded   bool // one has a leading zero
	byLength [11]int
}

func (n *numerals) add(number []byte) {
	if bytes.ContainsAny(number, ".+") {
		return
	}
	n.hex = n.hex || bytes.ContainsAny(number, "abcdefxABCDEFX")
	n.padded = n.padded || len(number) > 1 && number[0] == '0'
	n.byLength[min(len(number), len(n.byLength)-1)]++
}

// survey is what the first rows of a file show of its notation.
type survey struct {
	ids, bytes  numerals
	distinctIDs map[string]bool
	rows        int
	first, last can.Micros // as if in milliseconds
	decimals    int
	fractions   bool // a time is no whole number
	dates       bool
	flaggedRT   bool // a row ends as HCRL's do
}

func (p *parser) survey() survey {
	s := survey{distinctIDs: map[string]bool{}}
	for line := range p.file.Ahead() {
		p.split(line)
		stamp := p.at(p.column[timeRole])
		time, err := text.Time(stamp, text.Milliseconds)
		if _, inMicros := text.Time(stamp, text.Microseconds); err != nil && inMicros != nil {
			continue
		}
		if s.rows++; s.rows == 1 {
			s.first = time
		}
		s.last, s.dates = time, s.dates || bytes.ContainsRune(stamp, ':')
		whole, _ := text.Time(stamp, text.Microseconds)
		inSeconds, _ := text.Time(stamp, text.Seconds)
		s.fractions = s.fractions || inSeconds != 0 && inSeconds != whole*can.Second
		if point := bytes.IndexAny(stamp, ".,"); point >= 0 && !bytes.Contains(bytes.ToUpper(stamp), []byte("E+")) {
			s.decimals = max(s.decimals, len(stamp)-point-1)
		}
		s.ids.add(p.at(p.column[idRole]))
		s.distinctIDs[string(p.at(p.column[idRole]))] = true
		for word := range bytes.FieldsFuncSeq(p.at(p.column[dataRole]), isByteSeparator) {
			s.bytes.add(word)
		}
		for _, column := range p.bytes {
			if digits, _ := text.CutHexPrefix(p.at(column)); len(bytes.Trim(digits, "0123456789abcdefABCDEF")) == 0 { // not HCRL's label
				s.bytes.add(p.at(column))
			}
		}
		s.flaggedRT = s.flaggedRT || endsInFlag(line)
	}
	return s
}

// endsInFlag reports whether a row's last cell is R or T.
func endsInFlag(line []byte) bool {
	const borders = ",;\t\""
	line = bytes.TrimRight(line, borders)
	return len(line) >= 2 && bytes.ContainsAny(line[len(line)-1:], "RTrt") && bytes.ContainsAny(line[len(line)-2:len(line)-1], borders)
}

// settleNotation fixes the bases and the time unit: by the options, by the headings, by the convention
// of the tool or dataset whose layout this is, or by rows that can be read in only one way.
func (p *parser) settleNotation(o Options) (err error) {
	s := p.survey()
	savvyCAN := p.named(timeRole, "timestamp") && p.named(extendedRole, "extended") && p.named(lengthRole, "len")
	published := savvyCAN || p.named(idRole, "arbitrationid") || s.flaggedRT && p.has(dlcRole) || p.names == nil && len(o.Columns) == 0 && s.ids.padded
	p.base64 = p.named(idRole, "arbitrationid") && p.has(remoteRole) && p.has(errorRole) && p.has(extendedRole) && o.DataBase == ""
	p.idWidthByDigits = !p.has(extendedRole)
	p.paddedIDs, p.paddedBytes = s.ids.byLength[1]+s.ids.byLength[2] <= 1, s.bytes.byLength[1] <= 1
	p.labels.strict = p.has(subclassRole) && p.named(labelRole, "class") || p.named(idRole, "arbitrationid") && p.named(labelRole, "class") || p.names == nil && len(o.Columns) == 0
	if p.named(channelRole, "buschannel") {
		p.firstBus = 1
	}
	var given bool
	if p.unit, given = units[cmp.Or(o.TimeUnit, p.notations[timeRole])]; !given {
		if p.unit, err = s.timeUnit(savvyCAN, published); err != nil {
			return err
		}
	}
	if p.idBase, given = bases[cmp.Or(o.IDBase, p.notations[idRole])]; !given {
		if p.idBase = 16; s.rows > 0 && !s.idsAreHex(published) {
			return errors.New("the IDs could be decimal or hexadecimal, as none of the first has a letter or 0x: say which with --id-base dec or --id-base hex")
		}
	}
	if p.dataBase, given = bases[cmp.Or(o.DataBase, p.notations[dataRole])]; !given {
		p.dataBase, err = s.dataBase(published)
	}
	return err
}

func (s *survey) timeUnit(savvyCAN, published bool) (text.Unit, error) {
	const year2001, year2096 = 1e9 * can.Millisecond, 4e9 * can.Millisecond
	// No bus keeps up 10 frames a millisecond, so such times can only be seconds.
	tooFastForMilliseconds := s.rows > 1 && s.last-s.first < can.Micros(s.rows-1)*100
	switch {
	case savvyCAN && !s.fractions && !s.dates:
		return text.Microseconds, nil
	case s.rows == 0 || s.dates || published && !savvyCAN:
		return text.Seconds, nil
	case s.decimals > 4 || s.decimals > 0 && (tooFastForMilliseconds || s.first >= year2001 && s.first < year2096):
		return text.Seconds, nil
	}
	return 0, errors.New("the times have no unit, and could be in several: say which with --time-unit s, ms, us or ns")
}

func (s *survey) idsAreHex(published bool) bool {
	if s.ids.hex || !published {
		return s.ids.hex
	}
	// These layouts are hexadecimal, unless someone rewrote the column. Three in five real IDs have a letter.
	const tooManyForChance = 24
	count := s.ids.byLength
	return s.ids.padded || len(s.distinctIDs) < tooManyForChance && count[4]+count[9] == 0
}

func (s *survey) dataBase(published bool) (byte, error) {
	count := s.bytes.byLength
	switch {
	case s.bytes.hex || s.bytes.padded || count[1]+count[2]+count[3] == 0:
		return 16, nil
	case count[3] > 0 && !published:
		return 10, nil
	case count[3] == 0 && (published || count[4]+count[6]+count[8]+count[10] > 0):
		return 16, nil
	}
	return 0, errors.New("the data bytes could be decimal or hexadecimal: say which with --data-base dec or --data-base hex")
}
