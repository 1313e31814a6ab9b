package detect

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"canids/can"
)

// Limits of a profile.
const (
	MaxBuses       = 16
	MaxStreams     = 4096 // on one bus
	MaxPeriod      = 30 * can.Second
	maxProfileSize = 64 << 20
)

const (
	profileFormat  = "canids-profile"
	profileVersion = 1
)

type profileHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type profileFile struct {
	profileHeader
	*Profile
}

// ReadProfile decodes and checks a profile. Each detector checks its own section when it opens.
func ReadProfile(r io.Reader) (*Profile, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxProfileSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxProfileSize {
		return nil, fmt.Errorf("larger than a profile can be (%d MB)", maxProfileSize>>20)
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	whole := profileFile{Profile: new(Profile)}
	unfit := json.Unmarshal(text, &whole)
	header := whole.profileHeader
	if unfit != nil { // A newer version's body may not fit.
		err = json.Unmarshal(text, &header)
	}
	switch {
	case !bytes.Contains(text, []byte(profileFormat)):
		return nil, errors.New("not a profile: make one with 'canids learn'")
	case err != nil:
		return nil, fmt.Errorf("the profile is damaged: %w", err)
	case header.Format != profileFormat || header.Version < 1:
		return nil, errors.New("the profile is damaged: it lacks its format and version")
	case header.Version > profileVersion:
		return nil, fmt.Errorf("the profile has format version %d, and this canids reads up to %d: upgrade canids", header.Version, profileVersion)
	}
	if err = unfit; err == nil {
		err = whole.check()
	}
	if err != nil {
		return nil, fmt.Errorf("the profile is damaged: %w", err)
	}
	return whole.Profile, nil
}

func (p *Profile) check() error {
	if len(p.Buses) == 0 || len(p.Buses) > MaxBuses {
		return fmt.Errorf("it has %d buses, not 1 to %d", len(p.Buses), MaxBuses)
	}
	for _, bus := range p.Buses {
		if bus == nil || len(bus.Streams) == 0 || len(bus.Streams) > MaxStreams || bus.Duration <= 0 {
			return fmt.Errorf("a bus needs a duration and 1 to %d IDs", MaxStreams)
		}
		for i, stream := range bus.Streams {
			switch {
			case i > 0 && stream.Key <= bus.Streams[i-1].Key:
				return fmt.Errorf("ID %s is repeated or out of order", stream.Key)
			case stream.Frames <= 0 || stream.Frames > 1<<40 || stream.Period < 0 || stream.Period > MaxPeriod:
				return fmt.Errorf("ID %s has an impossible count or period", stream.Key)
			case slices.ContainsFunc(stream.Lengths, func(n int) bool { return n < 0 || n > can.MaxLen }):
				return fmt.Errorf("ID %s has an impossible length", stream.Key)
			}
		}
	}
	return nil
}

// Encode gives the profile as JSON with one line for each ID of each section, so that it diffs well.
func (p *Profile) Encode() ([]byte, error) {
	compact, err := json.Marshal(profileFile{profileHeader{profileFormat, profileVersion}, p})
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := unfold(&out, compact, "\n"); err != nil {
		return nil, err
	}
	return append(out.Bytes(), '\n'), nil
}

// unfold writes a JSON value with a line for each member, down to the values that belong to one ID.
func unfold(out *bytes.Buffer, value json.RawMessage, indent string) error {
	isObject := value[0] == '{'
	holdsRecords := bytes.HasPrefix(value, []byte("[{")) || isObject && len(value) > 2
	if !holdsRecords || bytes.HasPrefix(value, []byte(`{"id":`)) {
		out.Write(value)
		return nil
	}
	members := json.NewDecoder(bytes.NewReader(value))
	if _, err := members.Token(); err != nil {
		return err
	}
	for separator := value[:1]; members.More(); separator = []byte(",") {
		fmt.Fprintf(out, "%s%s ", separator, indent)
		name := ""
		if isObject {
			token, err := members.Token()
			if err != nil {
				return err
			}
			name = fmt.Sprint(token)
			quoted, _ := json.Marshal(name)
			fmt.Fprintf(out, "%s: ", quoted)
		}
		var member json.RawMessage
		if err := members.Decode(&member); err != nil {
			return err
		}
		if strings.HasPrefix(name, "0x") {
			out.Write(member)
		} else if err := unfold(out, member, indent+" "); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "%s%s", indent, value[len(value)-1:])
	return nil
}
