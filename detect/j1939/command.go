package j1939

import (
	"fmt"
	"slices"

	"canids/can"
	"canids/detect"
)

const (
	pgnTorque           = 0x0000
	pgnBrake            = 0x0400
	pgnCommandedAddress = 0xFED8

	// vouchedFor is how long commands may outlast the state that called for them.
	vouchedFor = 3 * can.Second
	// seasoned is the learning after which every ECU should have given each of its commands.
	seasoned = 3600 * can.Second
)

// control is a parameter group that makes an ECU do something.
type control struct {
	name  string
	stage detect.Stage
	// senders are the addresses whose role includes giving it. With none, it is a service tool's.
	senders []uint8
}

var (
	driveline = []uint8{0x00, 0x01, 0x03, 0x04, 0x07, 0x0B, 0x0F, 0x10, 0x11, 0x21, 0x24, 0x27, 0x2A, 0x31, 0x3D, 0x3E}
	cab       = []uint8{0x05, 0x06, 0x0B, 0x17, 0x1D, 0x21, 0x27, 0x31}

	controls = map[uint32]*control{
		pgnTorque: {"torque or speed command (TSC1)", detect.Manipulation, driveline},
		0x0100:    {"transmission command (TC1)", detect.Manipulation, slices.Concat(driveline, cab)},
		pgnBrake:  {"brake request (XBR)", detect.Manipulation, driveline},
		0xCF00:    {"torque and speed limit (CTL)", detect.Manipulation, driveline},
		0xD100:    {"suspension command (ASC6)", detect.Manipulation, cab},
		0xD200:    {"suspension command (ASC2)", detect.Manipulation, cab},
		0xDD00:    {"anti-theft request (ATR)", detect.Access, cab},
		0xD600:    {"block of boot loader data (DM17)", detect.Manipulation, nil},
		0xD900:    {"memory access request (DM14)", detect.Access, nil},
		0xDF00:    {"command to stop or start broadcasts (DM13)", detect.Suppression, nil},
	}
	// commandedAddress has nine bytes, so it only comes in a transfer.
	commandedAddress = &control{"command to change address", detect.Suppression, nil}
)

// testimony is what an ECU's own status messages say of its need to give commands.
type testimony struct {
	intervened detect.Moment
	braking    detect.Moment // its last brake status
	// pending is a command that the next brake status will bear out or belie.
	pending *order
}

// order is the state of a stream of commands that learning never saw.
type order struct {
	control *control
	frame   can.Frame
	rogue   detect.Moment
	noticed bool
}

// testify reads the status messages that tell when an ECU takes over from the driver.
func (w *watcher) testify(s *detect.Sighting, h header) {
	const on = 1
	n, data := &w.nodes[h.source], &s.Frame.Data
	var intervening bool
	switch h.pgn {
	case 0xF001: // EBC1: traction control by engine or brake, or anti-lock braking
		intervening = data[0]&3 == on || data[0]>>2&3 == on || data[0]>>4&3 == on
		n.braking = detect.At(s.Frame.Time)
	case 0xFE4F: // VDC1: roll-over or yaw control by the engine
		intervening = data[1]&3 == on || data[1]>>4&3 == on
	case 0xF002: // ETC1: a shift is in process
		intervening = data[0]>>4&3 == on
	case 0xFE6F: // ACC1: adaptive cruise control is in one of its active modes
		intervening = data[5]&7 >= 1 && data[5]&7 <= 5
	case 0xF02F: // AEBS1: a collision warning or emergency braking
		intervening = data[0]&15 >= 5 && data[0]&15 <= 7
	default:
		return
	}
	if intervening && s.Genuine {
		n.intervened, n.pending = detect.At(s.Frame.Time), nil
	}
	if o := n.pending; o != nil && h.pgn == 0xF001 {
		n.pending = nil
		w.denounce(o, s.Frame.Time, "whose own status shows no traction or stability control at work")
	}
}

// command judges a frame of a stream that learning never saw.
func (w *watcher) command(s *detect.Sighting, h header) {
	o, n, now := &w.orders[s.Stream], &w.nodes[h.source], s.Frame.Time
	if s.First {
		*o = order{control: controls[h.pgn]}
	}
	// Floods and fuzzing hit these groups by chance, and are better reported as what they are.
	byChance := h.source == h.destination || len(s.Rivals) > 4 || s.Turmoil && s.Previous == nil && len(s.Rivals) == 0
	if o.control == nil || byChance || s.Frame.Len != 8 {
		return
	}
	o.frame = *s.Frame
	entitled := n.member && slices.Contains(o.control.senders, h.source)
	switch {
	case s.Workshop && (o.control.senders == nil || h.source >= firstDynamic), entitled && n.intervened.Within(vouchedFor, now):
		s.Excused = true
		w.mention(s, o)
	case releases(h.pgn, &s.Frame.Data) && !o.rogue.Within(timeout, now):
		w.mention(s, o)
	case !entitled:
		s.Convicted = RogueCommand
		w.denounce(o, now, "which never sent one while learning and has no part in that")
	case h.pgn == pgnTorque && h.source == brakes && h.destination <= secondEngine && n.braking.Within(timeout, now):
		s.Convicted, n.pending = RogueCommand, o
	case int64(w.setup.Bus.Duration) >= w.setup.Sensitivity.Scale(int64(seasoned)):
		s.Convicted = RogueCommand
		w.denounce(o, now, "which never sent one in all the learning")
	default:
		w.mention(s, o)
	}
}

// releases reports whether a command's control mode is "override disabled".
func releases(pgn uint32, data *[can.MaxLen]byte) bool {
	return pgn == pgnTorque && data[0]&3 == 0 || pgn == pgnBrake && data[2]>>4&3 == 0
}

func (o *order) describe() string {
	h := headerOf(o.frame.ID)
	return fmt.Sprintf("a %s for %s came from %s", o.control.name, address(h.destination), address(h.source))
}

func (w *watcher) mention(s *detect.Sighting, o *order) {
	if !o.noticed && w.mayNotice(s) {
		o.noticed = true
		w.report(&o.frame, detect.Finding{Kind: News, Reason: o.describe() + " for the first time"})
	}
}

func (w *watcher) denounce(o *order, now can.Micros, why string) {
	if o.control == nil {
		return // its place in the pool has changed hands
	}
	if o.rogue = detect.At(now); w.commands.Due(now) {
		w.report(&o.frame, detect.Finding{Kind: RogueCommand, Stage: o.control.stage, Reason: o.describe() + ", " + why})
	}
}
