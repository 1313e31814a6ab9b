package engine

import (
	"canids/can"
	"canids/detect"
	"canids/model"
)

const (
	// A frame adds its log-odds to the proof, up to a cap, so that no single frame raises an alert.
	proofNeeded   = 18 * model.One
	proofPerFrame = 7 * model.One
	// proofLife is how long full proof takes to leak away: long enough to add up a slow attack.
	proofLife = 30 * can.Second
	// repeatEvery is how often a continuing attack on one ID is reported, and how long a proven
	// attack may pause before it must be proven again.
	repeatEvery = can.Second
	// voteLife is the pause after which the classes of earlier frames say nothing of the next.
	voteLife = 3 * can.Second
	// So many flagged frames without grounds earn an ID a notice, and then an end to the flags.
	doubtsToNotice, doubtsToForgive = 10, 200
)

// Unusual is the notice of an ID whose frames are flagged, with no grounds for an alert.
const Unusual detect.Kind = "unusual"

// news is what a flagged frame gives occasion for.
type news uint8

const (
	nothing news = iota
	notice
	alert
)

// gate decides when flagged frames amount to an attack, and of which kind.
type gate struct {
	needed, proof int64
	last          can.Micros // of the last frame with grounds
	open          bool
	suspicious    bool // it needs no grounds
	previous      can.Frame
	streams       []accused // the last is shared by all unknown IDs
	known         poll
	unknown       poll
	voted         detect.Moment
}

type accused struct {
	reported detect.Moment
	kind     detect.Kind
	certain  bool
	doubts   int // flagged frames that had no grounds
}

func newGate(setup detect.Setup) *gate {
	return &gate{
		needed: setup.Sensitivity.Scale(proofNeeded), suspicious: setup.Sensitivity == detect.HighSensitivity,
		streams: make([]accused, len(setup.Bus.Streams)+1),
	}
}

// add takes a flagged frame, and returns the kind of the attack.
func (g *gate) add(x *exhibit, r ruling) (detect.Kind, news) {
	now := x.frame.Time
	pause := min(max(now-g.last, 0), proofLife)
	if g.open && pause >= repeatEvery {
		g.open, g.proof = false, 0
	}
	if g.admits(x, r) {
		leaked := max(g.proof-g.needed*int64(pause)/int64(proofLife), 0)
		g.last, g.proof = now, min(leaked+int64(min(r.odds, proofPerFrame)), g.needed)
		g.open = g.open || g.proof == g.needed
	}
	if !g.voted.Within(voteLife, now) {
		g.known, g.unknown = poll{}, poll{}
	}
	g.voted = detect.At(now)

	// A flood and a spoof can run together, so unknown and known IDs vote apart.
	stream, votes := &g.streams[len(g.streams)-1], &g.unknown
	if x.Known {
		stream, votes = &g.streams[x.Stream], &g.known
	}
	kind := votes.add(g.classify(&x.frame, r.kind))
	if !g.open {
		return kind, stream.doubt(x)
	}
	if stream.reported.Within(repeatEvery, now) && stream.kind == kind && (stream.certain || !r.certain) {
		return kind, nothing
	}
	stream.reported, stream.kind, stream.certain = detect.At(now), kind, r.certain
	return kind, alert
}

// admits reports whether a flagged frame counts as proof.
func (g *gate) admits(x *exhibit, r ruling) bool { return x.Grounds || r.certain || g.suspicious }

// classify calls one frame that is sent again and again spoofing, even if it was once real.
func (g *gate) classify(frame *can.Frame, guess detect.Kind) detect.Kind {
	repeated := frame.Key() == g.previous.Key() && frame.Data == g.previous.Data
	if g.previous = *frame; repeated && guess == detect.Replay {
		return detect.Spoofing
	}
	return guess
}

// doubt gives each known ID one notice. The roster tells of unknown ones.
func (a *accused) doubt(x *exhibit) news {
	if x.Grounds || !x.Known {
		return nothing
	}
	if a.doubts = min(a.doubts+1, doubtsToForgive); a.doubts != doubtsToNotice {
		return nothing
	}
	return notice
}

// forgives reports whether the stream has been odd for so long, with nothing else amiss, that this is its nature.
func (g *gate) forgives(x *exhibit, r ruling) bool {
	return x.Known && !g.admits(x, r) && x.Convicted == "" &&
		g.streams[x.Stream].doubts == doubtsToForgive && x.frame.Time-g.last >= voteLife
}

// poll is a running majority vote (Boyer and Moore's) with a capped lead, so that it can be overturned.
type poll struct {
	leader detect.Kind
	lead   int
}

func (p *poll) add(kind detect.Kind) detect.Kind {
	const maxLead = 32
	switch {
	case kind == p.leader:
		p.lead = min(p.lead+1, maxLead)
	case p.lead > 0:
		p.lead--
	default:
		p.leader, p.lead = kind, 1
	}
	return p.leader
}
