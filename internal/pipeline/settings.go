package pipeline

import (
	"math"

	"canids/can"
	"canids/detect"
	"canids/detect/engine"
	"canids/internal/dbc"
	"canids/internal/rules"
	"canids/internal/safefile"
	"canids/model"
)

// Settings say what traffic is judged with. Its JSON form is part of a stored incident.
type Settings struct {
	Profile     string             `json:"profile,omitempty"`
	Model       string             `json:"model,omitempty"`
	Rules       string             `json:"rules,omitempty"`
	DBC         string             `json:"dbc,omitempty"`
	Method      string             `json:"method,omitempty"`
	Sensitivity detect.Sensitivity `json:"sensitivity"`
	Enable      []string           `json:"enable,omitempty"`
	Disable     []string           `json:"disable,omitempty"`
	Workshop    bool               `json:"workshop,omitempty"`
}

// Load reads the files that the settings name, for a replay that still lacks its trace.
func (s Settings) Load() (replay Replay, err error) {
	replay.Options = engine.Options{Method: s.Method, Sensitivity: s.Sensitivity, Enable: s.Enable, Disable: s.Disable}
	if s.Workshop {
		replay.Options.WorkshopUntil = new(can.Micros(math.MaxInt64))
	}
	if s.Profile != "" && s.Model == "" {
		go model.Embedded() // to decode it while the profile is read
	}
	if replay.Profile, err = readProfile(s.Profile); err != nil {
		return replay, err
	}
	if replay.Names, err = safefile.Load(s.DBC, dbc.Read); err != nil {
		return replay, err
	}
	if replay.Rules, err = safefile.Load(s.Rules, rules.Reader(replay.Names)); err != nil {
		return replay, err
	}
	replay.Options.Model, err = safefile.Load(s.Model, model.Read)
	return replay, err
}

// LoadProfile reads a profile, or returns nil if path is empty. It opens the detectors on it, with
// those to enable, so that a damaged section is refused at once.
func LoadProfile(path string, enable ...string) (*detect.Profile, error) {
	profile, err := readProfile(path)
	if err == nil {
		err = Replay{Profile: profile, Options: engine.Options{Enable: enable}}.Check()
	}
	if err != nil {
		return nil, err
	}
	return profile, nil
}

func readProfile(path string) (*detect.Profile, error) {
	profile, err := safefile.Load(path, detect.ReadProfile)
	if profile != nil {
		profile.Path = path
	}
	return profile, err
}
