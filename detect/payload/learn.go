package payload

import (
	"fmt"
	"strconv"
	"strings"

	"canids/can"
	"canids/detect"
)

// tally counts the sixteen values of a nibble, or its sixteen steps.
type tally [16]int64

// MarshalText lists what was seen, as in "0:912 1:40 F:38".
func (t tally) MarshalText() ([]byte, error) {
	var text []byte
	for value, count := range t {
		if count > 0 {
			text = fmt.Appendf(text, " %X:%d", value, count)
		}
	}
	return text[min(1, len(text)):], nil
}

func (t *tally) UnmarshalText(text []byte) error {
	for entry := range strings.FieldsSeq(string(text)) {
		digit, number, _ := strings.Cut(entry, ":")
		value, badValue := strconv.ParseUint(digit, 16, 4)
		count, badCount := strconv.ParseUint(number, 10, 40)
		if badValue != nil || badCount != nil {
			return fmt.Errorf("%q is not a nibble and its count", entry)
		}
		t[value] = int64(count)
	}
	return nil
}

func (t *tally) total() (total int64, kinds int64) {
	for _, count := range t {
		total, kinds = total+count, kinds+min(count, 1)
	}
	return total, kinds
}

// habit is what one stream's payloads do, nibble by nibble, the high one of each byte first.
type habit struct {
	// Usual and High are the median and the 99th percentile of a frame's cost, in eighths of a bit.
	Usual  int32   `json:"usual"`
	High   int32   `json:"high"`
	Values []tally `json:"values"`
	Steps  []tally `json:"steps"`
}

type section map[can.Key]*habit

func readSection(bus *detect.Bus) (section, error) {
	habits := section{}
	if err := bus.Section(name, &habits); err != nil {
		return nil, err
	}
	for key, h := range habits {
		if h == nil || len(h.Values) != len(h.Steps) || len(h.Values)%2 != 0 || len(h.Values) > 2*can.MaxLen ||
			min(h.Usual, h.High) < 0 || max(h.Usual, h.High) > 1<<20 {
			return nil, fmt.Errorf("the profile is damaged: the payload of %s is impossible", key)
		}
	}
	return habits, nil
}

func learn(traffic *detect.Traffic, bus *detect.Bus) (any, error) {
	habits, err := readSection(bus)
	if err != nil {
		return nil, err
	}
	for _, series := range traffic.Series {
		if habits[series.Key] == nil {
			habits[series.Key] = new(habit)
		}
		h := habits[series.Key]
		h.count(series)
		h.calibrate(series)
	}
	return habits, nil
}

func (h *habit) count(series *detect.Series) {
	var previous []byte
	for i := range series.Len() {
		payload := series.Payload(i)
		if series.Breaks(i) {
			previous = nil
		}
		for len(h.Values) < 2*len(payload) {
			h.Values, h.Steps = append(h.Values, tally{}), append(h.Steps, tally{})
		}
		for at, b := range payload {
			h.Values[2*at][b>>4]++
			h.Values[2*at+1][b&15]++
			if at < len(previous) {
				h.Steps[2*at][(b>>4-previous[at]>>4)&15]++
				h.Steps[2*at+1][(b-previous[at])&15]++
			}
		}
		previous = payload
	}
}

// calibrate finds what the stream's own frames cost. An earlier figure only rises.
func (h *habit) calibrate(series *detect.Series) {
	const enough = 4096
	table := h.table()
	var costs []int32
	var frame, before can.Frame
	for i := 1; i < series.Len(); i += 1 + series.Len()/enough&^1 {
		if !series.Breaks(i) {
			series.Load(i, &frame)
			series.Load(i-1, &before)
			costs = append(costs, table.steps.ofSteps(&frame.Data, &before.Data, min(frame.Len, before.Len)))
		}
	}
	if len(costs) > 0 {
		detect.Sort(costs)
		h.Usual, h.High = max(h.Usual, costs[len(costs)/2]), max(h.High, costs[len(costs)*99/100])
	}
}
