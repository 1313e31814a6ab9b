package structure

import (
	"canids/can"
	"canids/detect"
	"canids/detect/jury"
)

// facts describe a deed by ratios and counts, never by a vehicle's own values. Ratios are in eighths
// of a bit, and a fact that does not apply is 0. After any change to them, run `make jury`.
type facts struct {
	values []int8
	listed *[]jury.Fact // if set, it is told of each
}

func (f *facts) add(name string, trend jury.Trend, value int32) {
	if f.values = append(f.values, int8(min(max(value, -128), 127))); f.listed != nil {
		*f.listed = append(*f.listed, jury.Fact{Name: name, Trend: trend})
	}
}

func (f *facts) accuse(name string, value int32) { f.add(name, jury.Rising, value) }
func (f *facts) excuse(name string, value int32) { f.add(name, jury.Falling, value) }
func (f *facts) state(name string, value int32)  { f.add(name, jury.Free, value) }

func log[T ~int32 | ~int64](x T) int32 { return detect.Log2(int64(max(x, -x))) }

func when(applies bool, value int32) int32 {
	if applies {
		return value
	}
	return 0
}

func count(yes bool) int32 { return when(yes, 1) }

// Facts lists what the jury is told of each deed.
func Facts() (listed []jury.Fact) {
	blank := &message{Pages: []*page{{Every: 1, Signals: []*signal{{Grain: 1}}}}}
	st := new(stream)
	st.open(detect.Stream{Period: can.Second}, blank, map[address]*witness{}, new(echoes))
	c := court{journal: newJournal(), facts: facts{listed: &listed}}
	c.gather(&st.panels[0].witnesses[0], &deed{}, 0)
	return listed
}

func (c *court) gather(w *witness, d *deed, now can.Micros) {
	const settled = 32 * can.Second
	f, lulled := &c.facts, w.panel.isLull(d)
	f.values = f.values[:0]
	f.accuse("learned", log(c.learned/can.Second))
	f.accuse("awake", log(min(now-c.woke, settled)/can.Second))
	f.ofSignal(w)
	f.ofStep(w, d)
	f.ofWait(w, d, lulled)
	f.ofPage(w, d, lulled)
	f.ofPartners(w, d, lulled, uint8(c.ticks), now)
	f.ofBus(&c.journal, w, d, lulled)
}
