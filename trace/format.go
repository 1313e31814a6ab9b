package trace

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// RowError is a line, or a record of a binary format, that cannot be used. Reading can go on after it.
type RowError struct {
	Line   int64
	Binary bool // Line counts records
	Cause  error
}

func (e *RowError) Error() string {
	if e.Binary {
		return fmt.Sprintf("record %d: %v", e.Line, e.Cause)
	}
	return fmt.Sprintf("line %d: %v", e.Line, e.Cause)
}

func (e *RowError) Unwrap() error { return e.Cause }

// Sink takes records in time order.
type Sink interface {
	// Write adds a record whose channel is called channel.
	Write(record *Record, channel string) error
	// Flush passes on what is buffered.
	Flush() error
}

// DefaultChannel names the bus of a file that names none.
const DefaultChannel = "can0"

// MaxChannels is how many buses one trace may hold.
const MaxChannels = 256

const maxChannelName = 64

// Reading is what a format's decoder learns of a trace beside its records.
type Reading struct {
	Channels []string // as they first appear
	Warnings []string
	// OneChannel is set if the format has no way to name a second.
	OneChannel bool

	numbered [MaxChannels]uint16 // for each bus number, 1 more than its channel
}

// Warnf notes something that the user should know, once.
func (r *Reading) Warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

// Named finds or adds the channel called name.
func (r *Reading) Named(name []byte) (uint8, error) {
	for i, known := range r.Channels {
		if known == string(name) {
			return uint8(i), nil
		}
	}
	switch {
	case len(name) == 0:
		return 0, errors.New("the channel is missing")
	case len(name) > maxChannelName:
		return 0, fmt.Errorf("the channel's name is longer than the limit of %d bytes", maxChannelName)
	case len(r.Channels) == MaxChannels:
		return 0, fmt.Errorf("the trace has more than the limit of %d channels", MaxChannels)
	}
	r.Channels = append(r.Channels, string(name))
	return uint8(len(r.Channels) - 1), nil
}

// Numbered finds or adds the channel of a format that counts its buses from first. It calls them can0, can1 and so on.
func (r *Reading) Numbered(bus, first uint32) (uint8, error) {
	if bus < first {
		return r.Named([]byte("unnumbered"))
	}
	if bus -= first; bus < MaxChannels && r.numbered[bus] != 0 {
		return uint8(r.numbered[bus] - 1), nil
	}
	var name [16]byte
	channel, err := r.Named(strconv.AppendUint(append(name[:0], "can"...), uint64(bus), 10))
	if bus < MaxChannels && err == nil {
		r.numbered[bus] = uint16(channel) + 1
	}
	return channel, err
}
