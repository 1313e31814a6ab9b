package structure

import (
	"fmt"
	"strings"

	"canids/can"
	"canids/detect"
	"canids/detect/layout"
)

func (c *charge) finding(st *stream, frame *can.Frame) detect.Finding {
	var clauses []string
	say := func(points int32, format string, values ...any) {
		if points > 0 {
			clauses = append(clauses, fmt.Sprintf(format, values...))
		}
	}
	if c.garble > 0 {
		say(c.garble, "its checksum in %s has been wrong again and again", st.Checksum.Bits)
	}
	if c.stall+c.slip > 0 {
		say(c.stall, "its counter in %s has stood still for %d frames", st.Counters[0].Bits, st.stalled)
		say(c.slip, "its counter in %s left its sequence with no frame lost", st.Counters[0].Bits)
	}
	if c.echo > 0 {
		say(c.echo, "its signals are repeating exactly what they did %.1f s before", (can.Micros(c.echoing.echo.frames) * c.echoing.period).Seconds())
	}
	say(c.unsteady, "the gaps between its frames became unsteady just as its payload changed")
	var place layout.Bits
	switch {
	case c.signals > 0:
		clauses, place = append(clauses, st.verdict.account()), st.verdict.chief.bits
	case c.plateau > 0:
		say(c.plateau, "its signals jumped together and have all stood still for %.1f s", (frame.Time - c.onset).Seconds())
	case c.garble > 0:
		place = st.Checksum.Bits
	case c.stall+c.slip > 0:
		place = st.Counters[0].Bits
	}
	var offending can.Bits
	if place.Width > 0 {
		offending = place.DBC()
	}
	return detect.Finding{
		Kind: detect.Masquerade, Stage: detect.Manipulation, Keys: []can.Key{st.key}, Forged: frame, Bits: offending,
		Reason: fmt.Sprintf("%s keeps its rate, but %s", st.key, strings.Join(clauses, "; ")),
	}
}

// account says what the signal did, and what else told against it.
func (v *verdict) account() string {
	w, d := v.chief, &v.deed
	p, lulled := w.panel, w.panel.isLull(d)
	jumped := func(j *deed) string { return fmt.Sprintf("jumped from %d to %d", w.value(j.from), w.value(j.to)) }
	var deeds []string
	if entry := w.jumpNear(d.changed); lulled && entry != nil && entry.until != d.until {
		deeds = append(deeds, jumped(entry))
	}
	switch {
	case v.lasting:
		deeds = append(deeds, fmt.Sprintf("has stood at %d for %.1f s", w.value(d.from), (p.last-v.onset).Seconds()))
	case lulled:
		deeds = append(deeds, fmt.Sprintf("stood still for %.1f s", (can.Micros(d.frames())*p.period).Seconds()))
	}
	if !v.lasting && (d.size > w.Brisk || deeds == nil) {
		deeds = append(deeds, jumped(d))
	}
	text := fmt.Sprintf("the signal in %s %s, where its steps are of about %d", w.bits, strings.Join(deeds, " and "), w.Step)
	c := w.companyIn(d, lulled)
	if others := max(c.jumped.loud, c.jumpedIn.loud, c.halted.loud); others > 0 {
		text += fmt.Sprintf("; %d more of its signals broke off at the same moment", others)
	}
	if v.left != nil {
		text += fmt.Sprintf("; it parted from %s of %s, which it follows", v.left.bits, v.left.panel.stream.key)
	}
	return text
}
