package text

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"time"

	"canids/can"
)

// Unit is a unit of time, as the power of ten that turns it into microseconds.
type Unit int

// The units that files give times in.
const (
	Seconds      Unit = 6
	Milliseconds Unit = 3
	Microseconds Unit = 0
	Nanoseconds  Unit = -3
)

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// Time reads a decimal number of units, with a point or a comma and any exponent, to the nearest microsecond.
// It also reads a time of day, alone or after a date in ISO order.
func Time(field []byte, unit Unit) (can.Micros, error) {
	rest, negative := cutSign(field)
	mantissa, decimals, after := cutDecimal(rest, ',')
	exponent, ok := exponentOf(after)
	if len(after) == len(rest) || !ok {
		return dateTime(field)
	}
	time, ok := scale(mantissa, int(unit)+exponent-decimals)
	if !ok {
		return 0, fmt.Errorf("the time %s is too large", Quote(field))
	}
	if negative {
		return -time, nil
	}
	return time, nil
}

// CutTime is Time for digits and a point at the start of a line. It saves looking for their end first.
func CutTime(line []byte, unit Unit) (time can.Micros, rest []byte, ok bool) {
	// A Unix time to the microsecond has sixteen digits, which fill two words.
	const point, end = 10, 17
	if unit == Seconds && len(line) > end && line[point] == '.' && !IsDigit(line[end]) {
		high := binary.LittleEndian.Uint64(line) ^ zeros
		low := (binary.LittleEndian.Uint64(line[point-1:])&^0xFFFF | uint64(binary.LittleEndian.Uint16(line[8:]))) ^ zeros
		if nonDigits(high)|nonDigits(low) == 0 {
			return can.Micros(numberOf(high)*1e8 + numberOf(low)), line[end:], true
		}
	}
	mantissa, decimals, rest := cutDecimal(line, '.')
	time, ok = scale(mantissa, int(unit)-decimals)
	return time, rest, ok && len(rest) < len(line)
}

// cutDecimal takes comma for a decimal point too. Without a digit, it takes nothing.
func cutDecimal(text []byte, comma byte) (mantissa uint64, decimals int, rest []byte) {
	mantissa, digits := appendDigits(0, text)
	if rest = text[digits:]; len(rest) == 0 || rest[0] != '.' && rest[0] != comma {
		return mantissa, 0, rest
	}
	if mantissa, decimals = appendDigits(mantissa, rest[1:]); digits+decimals == 0 {
		return 0, 0, text
	}
	for rest = rest[1+decimals:]; len(rest) > 0 && IsDigit(rest[0]); { // too fine to matter
		rest = rest[1:]
	}
	return mantissa, decimals, rest
}

// scale multiplies by a power of ten, and fails past wire.MaxTime.
func scale(mantissa uint64, exponent int) (can.Micros, bool) {
	switch {
	case exponent <= -len(powersOfTen):
		return 0, true
	case exponent < 0:
		return can.Micros((mantissa + powersOfTen[-exponent]/2) / powersOfTen[-exponent]), true
	case exponent > 18 || mantissa > powersOfTen[18-exponent]:
		return 0, false
	}
	return can.Micros(mantissa * powersOfTen[exponent]), true
}

// nonDigits takes eight characters less zeros. It sets the top bit of the first that is above 9, and perhaps of later ones.
func nonDigits(values uint64) uint64 {
	return (values + 0x7676767676767676 | values) & 0x8080808080808080
}

// numberOf adds up pairs, then pairs of pairs.
func numberOf(values uint64) uint64 {
	values = (values*10 + values>>8) & 0x00FF00FF00FF00FF
	values = (values*100 + values>>16) & 0x0000FFFF0000FFFF
	return (values*10000 + values>>32) & 0xFFFFFFFF
}

// appendDigits continues a number with the digits that text starts with, until it has 19, and says how many it took.
func appendDigits(number uint64, text []byte) (uint64, int) {
	i := 0
	// Eight bytes at once, where the line's buffer has them: shift out all from the first that is no digit.
	for number < 1e10 && cap(text)-i >= 8 {
		values := binary.LittleEndian.Uint64(text[i:i+8]) ^ zeros
		count := min(bits.TrailingZeros64(nonDigits(values))/8, len(text)-i)
		number, i = number*powersOfTen[count]+numberOf(values<<(64-8*uint(count))), i+count
		if count < 8 {
			return number, i
		}
	}
	for ; i < len(text) && IsDigit(text[i]) && number < 1e18; i++ {
		number = number*10 + uint64(text[i]-'0')
	}
	return number, i
}

func dateTime(field []byte) (can.Micros, error) {
	if isDate(field) {
		for _, layout := range [...]string{time.DateTime, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00"} {
			if when, err := time.Parse(layout, string(field)); err == nil {
				return can.Micros(when.Round(time.Microsecond).UnixMicro()), nil
			}
		}
	} else if when, err := time.Parse(time.TimeOnly, string(field)); err == nil {
		return can.Micros(when.AddDate(1970, 0, 0).Round(time.Microsecond).UnixMicro()), nil
	}
	return 0, fmt.Errorf("%s is not a time", Quote(field))
}

// isDate reports whether a field starts as 2020-08-18 does.
func isDate(field []byte) bool { return len(field) > 10 && field[4] == '-' && field[7] == '-' }

func cutSign(field []byte) (rest []byte, negative bool) {
	if len(field) > 0 && (field[0] == '-' || field[0] == '+') {
		return field[1:], field[0] == '-'
	}
	return field, false
}

func exponentOf(suffix []byte) (int, bool) {
	if len(suffix) == 0 {
		return 0, true
	}
	digits, negative := cutSign(suffix[1:])
	value, ok := Number(digits, 10)
	ok = ok && suffix[0]|0x20 == 'e' && value < 1000
	if negative {
		return -int(value), ok
	}
	return int(value), ok
}
