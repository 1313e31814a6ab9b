package text

import (
	"fmt"
	"math"

	"canids/can"
	"canids/trace/internal/wire"
)

const notHex = 0xFF

var hexValue = func() (table [256]byte) {
	for i := range table {
		table[i] = notHex
	}
	for i := range byte(16) {
		table[hexDigits[i]] = i
		table[hexDigits[i]|0x20] = i
	}
	return table
}()

// Trim drops the spaces and tabs around a field.
func Trim(field []byte) []byte {
	for len(field) > 0 && isBlank(field[0]) {
		field = field[1:]
	}
	for len(field) > 0 && isBlank(field[len(field)-1]) {
		field = field[:len(field)-1]
	}
	return field
}

// Word splits off the first run of characters between spaces or control characters. It is empty at the end of the line.
func Word(line []byte) (word, rest []byte) {
	start := 0
	for start < len(line) && line[start] <= ' ' {
		start++
	}
	end := start
	for end < len(line) && line[end] > ' ' {
		end++
	}
	return line[start:end], line[end:]
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool { return c-'0' <= 9 }

// Number reads an unsigned number of up to 32 bits in base 10 or 16.
func Number(digits []byte, base byte) (uint32, bool) {
	var value uint64
	for _, c := range digits {
		digit := hexValue[c]
		value = value*uint64(base) + uint64(digit)
		if digit >= base || value>>32 != 0 {
			return 0, false
		}
	}
	return uint32(value), len(digits) > 0
}

// CutHexPrefix drops a leading "0x".
func CutHexPrefix(field []byte) (digits []byte, found bool) {
	if len(field) > 2 && field[0] == '0' && field[1]|0x20 == 'x' {
		return field[2:], true
	}
	return field, false
}

// Packed reads pairs of hexadecimal digits with nothing between them into data, and says how many bytes they made.
func Packed(digits, data []byte) (int, bool) {
	count := len(digits) / 2
	if len(digits)%2 != 0 || count > len(data) {
		return 0, false
	}
	var seen byte
	for i := range data[:count] {
		high, low := hexValue[digits[2*i]], hexValue[digits[2*i+1]]
		seen |= high | low
		data[i] = high<<4 | low
	}
	return count, seen != notHex
}

// Bytes reads blank-separated bytes into data until it is full or a word is no byte. It says how many it read.
// With lenient, a hexadecimal byte may have one digit.
func Bytes(line, data []byte, base byte, lenient bool) (count int, rest []byte) {
	if base == 16 {
		count, line = UsualBytes(line, data)
	}
	for ; count < len(data) && len(line) > 0; count++ {
		word, after := Word(line)
		value, ok := Byte(word, base)
		if !ok || base == 16 && len(word) == 1 && !lenient {
			break
		}
		data[count], line = value, after
	}
	return count, Trim(line)
}

// UsualBytes is Bytes for as long as each has two digits and one space before the next.
func UsualBytes(line, data []byte) (count int, rest []byte) {
	for len(line) > 0 && line[0] == ' ' {
		line = line[1:]
	}
	table, at := &spacedByte, 0
	if len(data) >= 8 && (len(line) == 23 || len(line) > 23 && line[23] == ' ') && EightBytes((*[23]byte)(line), (*[8]byte)(data)) {
		count, at = 8, min(24, len(line))
	}
	for ; count < len(data) && at < len(line)-2; count, at = count+1, at+3 {
		value := table[0][line[at]] | table[1][line[at+1]] | table[2][line[at+2]]
		if value > math.MaxUint8 {
			return count, line[at:]
		}
		data[count] = byte(value)
	}
	if rest = line[at:]; count < len(data) && len(rest) == 2 {
		if value := table[0][rest[0]] | table[1][rest[1]]; value <= math.MaxUint8 {
			data[count] = byte(value)
			return count + 1, rest[2:]
		}
	}
	return count, rest
}

// EightBytes is UsualBytes for the commonest length, with no loop. It leaves data alone if it fails.
func EightBytes(c *[23]byte, data *[8]byte) bool {
	high, low, space := &spacedByte[0], &spacedByte[1], &spacedByte[2]
	b0, b1, b2, b3 := high[c[0]]|low[c[1]]|space[c[2]], high[c[3]]|low[c[4]]|space[c[5]], high[c[6]]|low[c[7]]|space[c[8]], high[c[9]]|low[c[10]]|space[c[11]]
	b4, b5, b6, b7 := high[c[12]]|low[c[13]]|space[c[14]], high[c[15]]|low[c[16]]|space[c[17]], high[c[18]]|low[c[19]]|space[c[20]], high[c[21]]|low[c[22]]
	if b0|b1|b2|b3|b4|b5|b6|b7 > math.MaxUint8 {
		return false
	}
	data[0], data[1], data[2], data[3] = byte(b0), byte(b1), byte(b2), byte(b3)
	data[4], data[5], data[6], data[7] = byte(b4), byte(b5), byte(b6), byte(b7)
	return true
}

// spacedByte has what each character adds to a byte as its first digit, its second, and the space after.
// One that is out of place adds more than a byte holds.
var spacedByte = func() (table [3][256]uint16) {
	const wrong = 1 << 8
	for c, value := range hexValue {
		table[0][c], table[1][c], table[2][c] = uint16(value)<<4, uint16(value), wrong
		if value == notHex {
			table[1][c] = wrong
		}
	}
	table[2][' '] = 0
	return table
}()

// Byte reads one byte in base, or in hexadecimal after "0x".
func Byte(field []byte, base byte) (byte, bool) {
	digits, prefixed := CutHexPrefix(field)
	if prefixed {
		base = 16
	}
	value, ok := Number(digits, base)
	return byte(value), ok && value <= 0xFF && (base == 10 || len(digits) <= 2)
}

// ID reads an identifier. It has 29 bits if its value needs them, or if it is written with over four hexadecimal digits.
func ID(field []byte, base byte, frame *can.Frame) error {
	if base == 16 && len(field) == 3 { // Most are, and a character that is no digit makes them too large.
		if id := int(int8(hexValue[field[0]]))<<8 | int(int8(hexValue[field[1]]))<<4 | int(int8(hexValue[field[2]])); uint(id) <= can.MaxStandardID {
			frame.ID = uint32(id)
			return nil
		}
	}
	digits, prefixed := CutHexPrefix(field)
	if prefixed {
		base = 16
	}
	id, ok := Number(digits, base)
	if !ok || id > can.MaxExtendedID {
		return fmt.Errorf("%s is not a CAN ID", Quote(field))
	}
	frame.ID = id
	if id > wire.MaxShortID || base == 16 && len(digits) > 4 {
		frame.Flags |= can.Extended
	}
	return nil
}

// Payload reads length bytes, each of two hexadecimal digits or in decimal, and refuses more or fewer.
func Payload(line []byte, length uint32, base byte, frame *can.Frame) (rest []byte, err error) {
	count, rest := Bytes(line, frame.Data[:], base, false)
	if uint32(count) != length {
		return nil, LengthError(length, count, rest)
	}
	frame.Len = uint8(count)
	return rest, nil
}

// LengthError explains why count bytes were read, up to rest, where length were announced.
func LengthError(length uint32, count int, rest []byte) error {
	if word, _ := Word(rest); len(word) > 0 && uint32(count) < length && count < can.MaxLen {
		return fmt.Errorf("%s is not a data byte", Quote(word))
	}
	return fmt.Errorf("the length is given as %d, but there are %d data bytes", length, count)
}

// Quote shows a field in a message, shortened if need be.
func Quote(field []byte) string {
	const longest = 40
	if len(field) > longest {
		return fmt.Sprintf("%q...", field[:longest])
	}
	return fmt.Sprintf("%q", field)
}
