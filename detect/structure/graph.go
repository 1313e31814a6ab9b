package structure

import (
	"cmp"
	"math"
	"slices"

	"canids/can"
	"canids/detect"
	"canids/detect/relation"
)

const (
	// These bound the work and the memory of finding relations: ten minutes, and more signals than a bus has.
	maxTicks = 6000
	maxNodes = 1024
	// Signals with this likeness are partners, and with that one they are one witness.
	partnerLikeness = 0.6
	familyLikeness  = 0.8
	// leastTurns keeps two signals that each rose once from being taken for partners.
	leastTurns = 4
)

// graph gathers every signal's track, to find which follow which.
type graph struct {
	ticks []can.Micros // with a tick that no frame covers between stretches
	nodes nodes
}

type node struct {
	address
	signal *signal
	track  relation.Track
	shape  relation.Shape
	ticks  []can.Micros
}

type nodes []*node

func newGraph(whole []detect.Span) graph {
	var g graph
	for _, span := range whole {
		for time := span.From; time < span.To+relation.Tick && len(g.ticks) < maxTicks; time += relation.Tick {
			g.ticks = append(g.ticks, min(time, span.To))
		}
	}
	return g
}

// add returns a node for each signal of the page, or none if the graph is full.
func (g *graph) add(key can.Key, p *page) nodes {
	from := len(g.nodes)
	for i, s := range p.Signals {
		if from+len(p.Signals) <= maxNodes {
			s.Family = uint8(i)
			g.nodes = append(g.nodes, &node{address: address{key, p.Number, s.Bits}, signal: s, ticks: g.ticks, track: make(relation.Track, 0, len(g.ticks))})
		}
	}
	return g.nodes[from:]
}

// record notes the levels that the signals held from one frame until the next, at to.
func (ns nodes) record(to can.Micros, motions []motion, seen bool) {
	for i, n := range ns {
		for m := &motions[i]; len(n.track) < len(n.ticks) && n.ticks[len(n.track)] < to; {
			if seen && !isBlank(m.bits, m.raw) {
				n.track = append(n.track, m.level)
			} else {
				n.track = append(n.track, relation.Unseen)
			}
		}
	}
}

func (g *graph) link() {
	for _, n := range g.nodes {
		for len(n.track) < len(g.ticks) {
			n.track = append(n.track, relation.Unseen)
		}
		n.shape = n.track.Shape()
	}
	for i, n := range g.nodes {
		var candidates []partner
		for j, other := range g.nodes {
			likeness := math.Abs(n.shape.Likeness(other.shape))
			if j < i && other.Key == n.Key && other.Page == n.Page && likeness >= familyLikeness {
				n.signal.Family = other.signal.Family
			}
			// A takeover may move all the signals of one ID together, so partners are of others.
			if other.Key == n.Key {
				continue
			}
			if p, found := n.follow(other, likeness); found {
				candidates = append(candidates, p)
			}
		}
		n.choose(candidates)
	}
}

// follow makes a link to other, or tests the one that the profile has. Its slope and its spread never
// change, so that no slow drift can teach the profile to accept it.
func (n *node) follow(other *node, likeness float64) (p partner, found bool) {
	lively := min(n.shape.Turns, other.shape.Turns) >= leastTurns
	if known := slices.IndexFunc(n.signal.Partners, func(p partner) bool { return p.isAt(other.address) }); known >= 0 {
		if n.signal.Partners[known].address = other.address; lively && likeness < partnerLikeness/2 {
			n.signal.Partners = slices.Delete(n.signal.Partners, known, known+1)
		}
		return p, false
	}
	if likeness < partnerLikeness || !lively {
		return p, false
	}
	p = partner{other.address, n.shape.Link(other.shape)}
	return p, !p.isImpossible()
}

// isAt allows for the signal having been widened.
func (a address) isAt(other address) bool {
	return a.Key == other.Key && a.Page == other.Page && a.Bits.Byte == other.Bits.Byte && a.Bits.Shift == other.Bits.Shift
}

// choose fills the signal's free places with the closest partners.
func (n *node) choose(candidates []partner) {
	slices.SortStableFunc(candidates, func(a, b partner) int { return cmp.Compare(b.Closeness, a.Closeness) })
	n.signal.Partners = append(n.signal.Partners, candidates[:min(len(candidates), maxPartners-len(n.signal.Partners))]...)
}
