package structure

import (
	"math"
	"math/bits"

	"canids/can"
)

const (
	// indexBits sizes the index of what signals did: a minute or two of a busy bus, in 256 kB.
	indexBits = 16
	// recollection is how far back a page's own record goes, if it changes in every frame.
	recollection = 60 * can.Second
	// The records of one page and of all have these limits, in changes.
	longestRecord, allRecords = 1 << 13, 1 << 19
	// shortestLag keeps vibration and dither from being taken for a recording.
	shortestLag = can.Second
)

// echoes remembers when each short run of a page's changes last occurred. An entry is 16 bits of
// the run's hash and the low 16 bits of the page's count of changes.
type echoes struct {
	index    [1 << indexBits]uint32
	recorded int
}

// echo measures how much a page repeats of its own past, value for value and frame for frame.
// Measurements are noisy, so they never do that for long.
type echo struct {
	context uint64 // a hash of the last four changes
	count   uint16 // of changes
	lag     uint16 // in changes; 0 while nothing is being repeated
	length  uint16 // of the repeat so far
	cycle   uint16 // the lag of a repeat at the last change, if that had no beginning in sight
	// news is how unforeseeable the repeated changes were, in eighths of a bit.
	news   int32
	at     int32 // when it last repeated one
	frames int32 // the lag, in frames
	record []change
	past   *echoes
	salt   uint64 // keeps the page apart from others in the index
	// anywhere counts a repeat with no cut before it too, as learning must.
	anywhere bool
	least    int32 // shortestLag, in frames
}

// change is a frame in which a signal changed. Its roughness is the sum of the logarithms of the steps.
type change struct{ hash, frame, roughness uint16 }

func (past *echoes) newEcho(salt uint64, period can.Micros) echo {
	period = max(period, can.Millisecond)
	size := min(1<<bits.Len(uint(recollection/period)), longestRecord)
	if past.recorded += size; past.recorded > allRecords {
		size = 1
	}
	return echo{record: make([]change, size), past: past, salt: salt, least: int32(max(shortestLag/period, 8))}
}

func (e *echo) lose() { e.lag, e.length, e.news = 0, 0, 0 }

// restart marks a gap in the record, which is rougher than any cut.
func (e *echo) restart() {
	e.lose()
	if e.count, e.cycle = e.count+1, 0; len(e.record) > 0 {
		e.record[int(e.count)&(len(e.record)-1)] = change{roughness: math.MaxUint16}
	}
}

// isLag refuses the cycles of counters, which an unknown checksum on an idle payload goes round with.
func (e *echo) isLag(frames int32) bool {
	const everyCycle = 256 * 255
	return frames >= e.least && (frames > 512 || everyCycle%frames != 0)
}

// hear takes the fingerprint of a frame in which a signal changed.
func (e *echo) hear(fingerprint uint64, news, roughness, now int32) {
	const golden = 0x9E3779B97F4A7C15
	this := change{uint16(fingerprint * golden >> 48), uint16(now), uint16(roughness)}
	if before := e.context; uint16(before>>16) == this.hash && uint16(before>>32) == uint16(before) {
		news = 0 // Two states in turn, as of an indicator, are the same whenever it is on.
	}
	cycle := e.cycle
	e.count, e.cycle = e.count+1, 0
	e.context = e.context<<16 | uint64(this.hash)
	hash := (e.context ^ e.context>>29 + e.salt) * golden
	entry, check := &e.past.index[hash>>(64-indexBits)], uint32(hash>>16)&0xFFFF0000
	known, lag := *entry&0xFFFF0000 == check, e.count-uint16(*entry)
	*entry = check | uint32(e.count)

	within := uint16(len(e.record) - 1)
	e.record[e.count&within] = this
	if e.lag != 0 && e.record[(e.count-e.lag)&within].hash != this.hash {
		e.lose()
	}
	switch {
	case e.lag != 0:
		if known && lag < e.lag {
			news /= 4 // It has done the same since, so this is a habit.
		}
		// A loop has nothing new to say the second time round.
		if e.at = now; e.length < e.lag {
			e.length, e.news = e.length+1, e.news+news
		}
	case known && lag <= within:
		if then := e.record[(e.count-lag)&within]; then.hash == this.hash && e.isLag(int32(this.frame-then.frame)) && (e.anywhere || e.isSpliced(lag, cycle)) {
			e.lag, e.frames, e.at = lag, int32(this.frame-then.frame), now
		}
	}
}

// isSpliced finds where the repeat began, and reports whether the signals jolted there more than
// they did the first time. If not, it is no recording that has been cut in.
func (e *echo) isSpliced(lag, cycle uint16) bool {
	const furthest = 64
	// A cycle asks at each change, and what matched all the way back at the last one still does.
	if lag == cycle && int(lag)+furthest <= len(e.record) {
		e.cycle = lag
		return false
	}
	at := func(back uint16) change { return e.record[int(e.count-back)&(len(e.record)-1)] }
	for back := uint16(1); back < furthest; back++ {
		if at(back).hash != at(back+lag).hash {
			// The cut itself may match or not, and may put the wait before the next change out too.
			seam := func(back uint16) uint16 { return max(at(back+1).roughness, at(back).roughness, at(back-1).roughness) }
			return seam(back) > seam(back+lag)
		}
	}
	e.cycle = lag
	return false
}
