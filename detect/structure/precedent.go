package structure

import (
	"cmp"
	"math/bits"
	"slices"

	"canids/can"
	"canids/detect"
	"canids/detect/relation"
)

// record is the greatest few of one measure, the greatest first, in eighths of a bit.
type record [last + 1]uint8

// Places in a record.
const first, second, third, fourth, last = 0, 1, 2, 3, 5

func (r *record) add(measure int32) {
	next := uint8(min(max(measure, 0), 255))
	for i := range r {
		r[i], next = max(r[i], next), min(r[i], next)
	}
}

// The kinds of measure of which a signal has records.
const (
	leaps = iota // the sharpness of jumps
	drops        // the same, for those to or from a default
	sizes        // the size of jumps
	halts        // the abruptness of lulls away from defaults
	measures
)

type precedents [measures]record

// measureJump passes on the measures of a jump that stood alone.
func (m *motion) measureJump(d *deed, use func(kind int, measure int32)) {
	use(m.kindOf(d), m.sharpness(d))
	if !isBlank(m.bits, d.from) && !isBlank(m.bits, d.to) {
		use(sizes, detect.Log2(int64(d.size)))
	}
}

func (m *motion) kindOf(jump *deed) int {
	if m.isDefault(jump.from) || m.isDefault(jump.to) {
		return drops
	}
	return leaps
}

// measureLull passes on the measures of a lull.
func (m *motion) measureLull(d *deed, t tempo, use func(kind int, measure int32)) {
	if !m.isDefault(d.from) {
		use(halts, m.abruptness(d, t))
	}
}

// feat is a jump or a lull that was seen while learning.
type feat struct {
	measure int32
	at      can.Micros
}

// feats are the greatest of one kind that one signal or page performed, from which its records are set.
type feats struct {
	key    can.Key
	period can.Micros
	record *record
	least  int32  // below which they are no stir
	best   []feat // the greatest first
}

func (f *feats) add(next feat) {
	const kept = 16
	at, _ := slices.BinarySearchFunc(f.best, next, func(a, b feat) int { return cmp.Compare(b.measure, a.measure) })
	if at < kept {
		f.best = slices.Insert(f.best[:min(len(f.best), kept-1)], at, next)
	}
}

// diaryFor has a page for each tick from the first feat to the last, up to about half an hour.
func diaryFor(all []*feats) diary {
	var times []can.Micros
	for _, f := range all {
		for _, feat := range f.best {
			times = append(times, feat.at)
		}
	}
	if len(times) == 0 {
		return nil
	}
	ticks := min((slices.Max(times)-slices.Min(times))/relation.Tick+1, 32*diaryTicks-1)
	return make(diary, 1<<bits.Len(uint(ticks)))
}

// setRecords enters each feat less what the rest of the bus excused. Otherwise one start of the
// engine would leave every signal free to do anything at any time.
func setRecords(all []*feats) {
	d := diaryFor(all)
	for _, f := range all {
		usual := max(f.least, int32(f.record[fourth]))
		if len(f.best) > fourth {
			usual = max(usual, f.best[fourth].measure)
		}
		for _, feat := range f.best {
			d.note(f.key, feat.at, feat.measure-usual)
		}
	}
	for _, f := range all {
		for _, feat := range f.best {
			f.record.add(feat.measure - d.excuse(f.key, f.period, feat.at)*2/3)
		}
	}
}
