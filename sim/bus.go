package sim

import (
	"io"
	"slices"

	"canids/can"
	"canids/internal/wire"
	"canids/sim/internal/dice"
	"canids/sim/internal/world"
	"canids/trace"
)

// bus yields a drive's frames at the exact times that they end on the wire.
type bus struct {
	bitrate  int64
	end      can.Micros
	dice     *dice.Dice
	world    *world.World
	ecus     []ecuState
	senders  []sender
	watchers []int
	keyOn    bool

	agenda agenda
	ready  []uint64 // the priorities of the frames in mailboxes, each with its sender's index in the low byte
	mail   []mailbox
	freeAt can.Micros
}

type mailbox struct {
	frame    can.Frame
	duration can.Micros
	full     bool
}

func newBus(v *Vehicle, drive Drive) *bus {
	b := &bus{
		bitrate: v.bitrate,
		end:     drive.Duration,
		dice:    dice.New(v.seed, drive.Seed, 'b'),
		world:   world.New(v.seed, drive.Seed, drive.Ignition, drive.Duration),
		keyOn:   !drive.Ignition,
		mail:    make([]mailbox, len(v.messages)),
	}
	for i := range v.ecus {
		e := &v.ecus[i]
		rate := 1<<clockShift + can.Micros(e.drift+b.dice.Noise(3+max(e.drift, -e.drift)/30)) // it varies with temperature
		b.ecus = append(b.ecus, ecuState{ecu: e, salt: b.dice.Bits(), rate: rate, switchAt: never})
	}
	for i := range v.messages {
		m := &v.messages[i]
		b.senders = append(b.senders, sender{message: m, clock: &b.ecus[m.ecu], seen: b.world.Values[m.watches] >> m.coarse})
		b.senders[i].stop()
		b.senders[i].data.sent = int64(b.dice.Below(1 << 16))
		b.mail[i].frame = m.blank
		if slices.Contains([]pattern{mixed, twoRate, conditional, onChange}, m.pattern) {
			b.watchers = append(b.watchers, i)
		}
	}
	for i := range b.ecus {
		if b.keyOn {
			b.boot(&b.ecus[i], -dice.Between(b.dice, 10*can.Second, 100*can.Second), 0)
		}
	}
	return b
}

func (b *bus) Read(record *trace.Record) error {
	// Whatever is handed over before the bus is free takes part in the arbitration.
	for {
		next, step := b.agenda.first(), b.world.Now+world.Step
		now := min(next, step)
		if len(b.ready) > 0 && now > b.freeAt {
			break
		}
		if now >= b.end {
			return io.EOF
		}
		b.freeAt = max(b.freeAt, now)
		if next < step {
			b.release(b.agenda.pop(), now)
		} else {
			b.advance()
		}
	}
	// One pass with no branch on the data takes the winner out, and keeps the rest.
	last := len(b.ready) - 1
	winner := b.ready[last]
	b.ready = b.ready[:last]
	for i, rival := range b.ready {
		winner, b.ready[i] = min(winner, rival), max(winner, rival)
	}
	box := &b.mail[winner&0xFF]
	record.Frame, box.full = box.frame, false
	b.freeAt += box.duration
	record.Time, record.Kind, record.Amount, record.Label = b.freeAt, can.Received, 0, trace.Normal
	return nil
}

// release puts a sender's frame in its mailbox.
func (b *bus) release(index int, now can.Micros) {
	s := &b.senders[index]
	if s.next() != now {
		return // it was rescheduled
	}
	if box := &b.mail[index]; s.fire(now, b.dice) && !box.full {
		s.payload.write(&box.frame, &s.data, &b.world.Values, now < s.clock.boot+s.clock.warmUp, b.dice)
		box.full, box.duration = true, wire.Duration(&box.frame, b.bitrate)
		b.ready = append(b.ready, uint64(wire.Priority(&box.frame))<<8|uint64(index))
	}
	b.agenda.push(s.next(), index)
}

// advance steps the world, and lets the ECUs react.
func (b *bus) advance() {
	b.world.Advance()
	now, keyOn := b.world.Now, b.world.Values[world.Ignition] != world.Off
	for i := range b.ecus {
		e := &b.ecus[i]
		switch {
		case keyOn != b.keyOn && keyOn == e.awake:
			e.switchAt = never
		case keyOn != b.keyOn && keyOn:
			e.switchAt = now + e.wake + dice.Between(b.dice, 0, e.wake/8)
		case keyOn != b.keyOn:
			e.switchAt = now + e.sleep
		case now >= e.switchAt && keyOn:
			boot := now + dice.Between(b.dice, 0, world.Step)
			b.boot(e, boot, boot)
		case now >= e.switchAt:
			b.shutDown(e)
		case e.awake && now >= e.rephaseAt:
			b.boot(e, e.boot-dice.Between(b.dice, 0, can.Second), now)
		}
	}
	b.keyOn = keyOn
	for _, index := range b.watchers {
		if s := &b.senders[index]; s.watch(b.world, b.dice) {
			b.agenda.push(s.next(), index)
		}
	}
}

// boot starts an ECU's schedule from now, as if its clock had started at origin.
func (b *bus) boot(e *ecuState, origin, now can.Micros) {
	e.awake, e.boot, e.switchAt, e.rephaseAt = true, origin, never, never
	if e.rephase > 0 {
		e.rephaseAt = now + dice.Between(b.dice, can.Second, e.rephase)
	}
	for i := range b.senders {
		if s := &b.senders[i]; s.clock == e {
			s.start(now, b.dice)
			b.agenda.push(s.next(), i)
		}
	}
}

func (b *bus) shutDown(e *ecuState) {
	e.awake, e.switchAt = false, never
	for i := range b.senders {
		if b.senders[i].clock == e {
			b.senders[i].stop()
		}
	}
}
