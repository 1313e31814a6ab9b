// Package checksum computes the checksums that production vehicles put in their payloads.
//
// Whatever a maker mixes in besides the payload (the ID, the length, a start value, a data ID) only
// moves the result by a constant, which is called the secret here.
package checksum

// Family is a way to compute a checksum.
type Family uint8

// The families.
const (
	None          Family = iota
	ByteSum              // Toyota, Subaru, Tesla
	NegatedSum           // the bytes add up to a constant
	XOR                  // of the bytes
	CRC8J1850            // polynomial 0x1D: AUTOSAR E2E profile 1
	CRC8AUTOSAR          // polynomial 0x2F, then a byte that depends on the counter: E2E profile 2
	CRC16                // polynomial 0x1021, then a 16-bit data ID: E2E profile 5
	NibbleSumByte        // the sum of the nibbles, in a whole byte
	NibbleSum            // the nibbles add up to a constant: Honda, Hyundai, PSA
	NibbleXOR            // of the nibbles
	Families
)

// Bits is the width of the family's field.
func (f Family) Bits() int {
	switch f {
	case CRC16:
		return 16
	case NibbleSum, NibbleXOR:
		return 4
	}
	return 8
}

// Field is a checksum and its place in a payload.
type Field struct {
	Family Family
	Byte   int
	Shift  int // 4 for a high nibble
}

// Seal writes the checksum into payload.
func (f Field) Seal(payload []byte, secret uint16) {
	if f.additive() {
		f.put(payload, f.compute(payload)+secret)
	} else {
		f.put(payload, f.compute(payload)^secret)
	}
}

// Secret is the constant with which Seal would leave payload as it is.
func (f Field) Secret(payload []byte) uint16 {
	stored, computed := f.Value(payload), f.compute(payload)
	if f.additive() {
		return (stored - computed) & f.mask()
	}
	return (stored ^ computed) & f.mask()
}

// Value is what the field holds in payload.
func (f Field) Value(payload []byte) uint16 {
	if f.Family == CRC16 {
		return uint16(payload[f.Byte]) | uint16(payload[f.Byte+1])<<8
	}
	return uint16(payload[f.Byte]) >> f.Shift & f.mask()
}

func (f Field) mask() uint16 { return 1<<f.Family.Bits() - 1 }

func (f Field) additive() bool {
	return f.Family == ByteSum || f.Family == NegatedSum || f.Family == NibbleSumByte || f.Family == NibbleSum
}

func (f Field) put(payload []byte, value uint16) {
	payload[f.Byte] = payload[f.Byte]&^byte(f.mask()<<f.Shift) | byte(value&f.mask()<<f.Shift)
	if f.Family == CRC16 {
		payload[f.Byte+1] = byte(value >> 8)
	}
}

// compute takes the field for zero.
func (f Field) compute(payload []byte) uint16 {
	switch f.Family {
	case CRC8J1850:
		return f.crc(payload, crc1D, 0) >> 8
	case CRC8AUTOSAR:
		return f.crc(payload, crc2F, 1) >> 8
	case CRC16:
		return f.crc(payload, crc1021, 2)
	}
	field := uint16(payload[f.Byte]) & (f.mask() << f.Shift)
	sum, nibbles, xor := -field, -(field>>4 + field&15), field
	for _, value := range payload {
		sum += uint16(value)
		nibbles += uint16(value>>4 + value&15)
		xor ^= uint16(value)
	}
	switch f.Family {
	case ByteSum:
		return sum
	case NegatedSum:
		return -sum
	case NibbleSumByte:
		return nibbles
	case NibbleSum:
		return -nibbles
	case NibbleXOR:
		return xor ^ xor>>4
	}
	return xor
}

// An 8-bit CRC runs in the high byte of a 16-bit one.
var crc1D, crc2F, crc1021 = crcTable(0x1D00), crcTable(0x2F00), crcTable(0x1021)

func crcTable(polynomial uint16) *[256]uint16 {
	var table [256]uint16
	for i := range table {
		crc := uint16(i) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*polynomial
		}
		table[i] = crc
	}
	return &table
}

// crc covers the bytes outside the field, then as many zeros as the data ID has bytes.
func (f Field) crc(payload []byte, table *[256]uint16, trailing int) (crc uint16) {
	for _, value := range payload[:f.Byte] {
		crc = crc<<8 ^ table[byte(crc>>8)^value]
	}
	for _, value := range payload[f.Byte+f.Family.Bits()/8:] {
		crc = crc<<8 ^ table[byte(crc>>8)^value]
	}
	for range trailing {
		crc = crc<<8 ^ table[crc>>8]
	}
	return crc
}
