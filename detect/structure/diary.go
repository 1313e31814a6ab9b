package structure

import (
	"canids/can"
	"canids/detect/relation"
)

const (
	// diaryTicks covers the longest that a sign is kept.
	diaryTicks = 512
	// upheaval is the points of a stream stopping or starting, and the most that any stir is worth.
	upheaval = 32
	// ripple is what streams do all the time. Only the points beyond it count.
	ripple = 6
	// One event shows in several streams together, but ECUs follow a key's turn in stages.
	together, inStages = 150 * can.Millisecond, 3 * can.Second
)

// diary records, for each tick, the streams that did something unusual. A real event, such as the
// engine stopping, shows in several IDs at once, and a takeover in one. Its length is a power of two.
type diary []struct {
	tick can.Micros
	stirs
}

// stirs are the few streams that stirred most, the greatest first.
type stirs [5]struct {
	key    can.Key
	points int32
}

func (s *stirs) add(key can.Key, points int32) {
	at := 0
	for at < len(s)-1 && (s[at].key != key || s[at].points == 0) {
		at++
	}
	if points <= s[at].points {
		return
	}
	for ; at > 0 && s[at-1].points < points; at-- {
		s[at] = s[at-1]
	}
	s[at].key, s[at].points = key, points
}

func (s stirs) total() (points int32) {
	for _, stir := range s {
		points += stir.points
	}
	return points
}

func (d diary) note(key can.Key, at can.Micros, points int32) {
	if points <= ripple {
		return
	}
	tick := at / relation.Tick
	entry := &d[int(tick)&(len(d)-1)]
	if entry.tick != tick {
		entry.tick, entry.stirs = tick, stirs{}
	}
	entry.add(key, min(points, upheaval)-ripple)
}

// others are the streams besides one that stirred within reach of a time.
func (d diary) others(key can.Key, at, reach can.Micros) (found stirs) {
	for tick := (at - reach) / relation.Tick; tick <= (at+reach)/relation.Tick; tick++ {
		if entry := &d[int(tick)&(len(d)-1)]; entry.tick == tick {
			for _, stir := range entry.stirs {
				if stir.key != key {
					found.add(stir.key, stir.points)
				}
			}
		}
	}
	return found
}

// alongside are the others that stirred together with a stream of some period.
func (d diary) alongside(key can.Key, period, at can.Micros) stirs {
	return d.others(key, at, together+min(period, slowestPage))
}

// excuse is the points that the rest of the bus takes off a stream's sign that began at onset.
func (d diary) excuse(key can.Key, period, onset can.Micros) (points int32) {
	points = d.alongside(key, period, onset).total()
	around := d.others(key, onset, inStages)
	for _, stir := range around[1:] {
		points += max(stir.points-upheaval/4, 0)
	}
	return points
}
