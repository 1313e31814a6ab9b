package j1939

import (
	"fmt"
	"slices"
	"strconv"

	"canids/can"
	"canids/detect"
)

// maxNames is how many ECUs may be known to claim one address.
const maxNames = 4

// ecuName is the 64-bit NAME with which an ECU claims an address.
type ecuName uint64

// isBlank reports whether the NAME gives no manufacturer, function or industry: only a serial number.
func (n ecuName) isBlank() bool { return n < 1<<21 }

func (n ecuName) String() string { return fmt.Sprintf("%016X", uint64(n)) }

func (n ecuName) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

func (n *ecuName) UnmarshalText(text []byte) error {
	value, err := strconv.ParseUint(string(text), 16, 64)
	*n = ecuName(value)
	return err
}

// section holds the NAMEs of each stream of claims.
type section map[can.Key][]ecuName

func readSection(bus *detect.Bus) (section, error) {
	var stored section
	if err := bus.Section(name, &stored); err != nil {
		return nil, err
	}
	names := section{}
	for key, claimed := range stored {
		if len(claimed) > maxNames {
			return nil, fmt.Errorf("the profile is damaged: %s has more than %d NAMEs", key, maxNames)
		}
		names[key] = claimed
	}
	return names, nil
}

// learn keeps the NAMEs that claimed an idle address, as an ECU does when it starts. A claim to a
// busy one may be a theft.
func learn(traffic *detect.Traffic, bus *detect.Bus) (any, error) {
	if !bus.J1939 {
		return nil, nil
	}
	names, err := readSection(bus)
	if err != nil {
		return nil, err
	}
	for _, claims := range traffic.Series {
		h := headerOf(claims.Key.ID())
		if h.pgn != pgnClaim || h.source == nullAddress {
			continue
		}
		for i, time := range claims.Times() {
			known, payload := names[claims.Key], claims.Payload(i)
			if len(payload) == 8 && len(known) < maxNames && !slices.Contains(known, nameIn(payload)) && !wasBusy(traffic, h.source, time) {
				names[claims.Key] = append(known, nameIn(payload))
			}
		}
	}
	return names, nil
}

// wasBusy reports whether a source was sending more than claims well before time.
func wasBusy(traffic *detect.Traffic, source uint8, time can.Micros) bool {
	return slices.ContainsFunc(traffic.Series, func(series *detect.Series) bool {
		h := headerOf(series.Key.ID())
		at := series.Before(time - settled - timeout)
		return series.Key.Extended() && h.source == source && h.pgn != pgnClaim && at < series.Len() && series.Time(at) <= time-timeout
	})
}
