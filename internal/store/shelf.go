package store

import (
	"bufio"
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"canids/detect"
	"canids/internal/safefile"
)

const (
	// perIncident is the share of the store, as a divisor, that one incident's evidence may take.
	perIncident = 16
	// overhead is what an incident is charged for its record, its review and its folder.
	overhead = 64 << 10
)

// shelf keeps the incidents' folders within the limit. A folder comes and goes by being renamed,
// so that it is whole or absent.
type shelf struct {
	dir     string
	limit   int64
	tenants []*tenant
	ledger  Ledger

	encoded  *detect.Profile // the last one written, which most incidents share
	encoding []byte
}

// tenant is the room that an incident takes.
type tenant struct {
	id                int
	folder            string // a draft, until its record has been written
	severity          detect.Severity
	profile, evidence int64
	omitted           int64
	open, cut         bool
}

// survey takes stock of earlier runs. A folder that holds no incident is not the store's, and is left alone.
func (s *shelf) survey(ids []int) {
	safefile.RemoveDrafts(s.dir)
	for _, id := range ids {
		entry, err := Read(s.dir, id)
		if err != nil || entry.Review.Status.IsVerdict() {
			continue
		}
		if !entry.Closed {
			safefile.RemoveDrafts(entry.Folder)
		}
		size := func(name string) int64 {
			if info, err := os.Stat(entry.Path(name)); err == nil {
				return info.Size()
			}
			return 0
		}
		s.tenants = append(s.tenants, &tenant{
			id: id, folder: entry.Folder, severity: entry.Incident.Severity, profile: size(ProfileFile), evidence: size(EvidenceFile) + size(growingFile),
		})
	}
}

// write puts the record last, so that it never speaks of what is not there.
func (s *shelf) write(j job) error {
	id := j.record.Incident.ID
	folder := folderOf(s.dir, id)
	at := slices.IndexFunc(s.tenants, func(t *tenant) bool { return t.id == id })
	if at < 0 {
		at, s.tenants = len(s.tenants), append(s.tenants, &tenant{id: id, folder: safefile.DraftOf(folder)})
	}
	t := s.tenants[at]
	t.severity, t.open = j.record.Incident.Severity, true
	err := errors.Join(safefile.Folder(s.dir), safefile.Folder(t.folder), s.writeProfile(t, j.profile), s.writeEvidence(t, j.events.lines(j.record.Interfaces)))
	if t.open = !j.record.Closed; !t.open {
		if moved := os.Rename(filepath.Join(t.folder, growingFile), filepath.Join(t.folder, EvidenceFile)); !errors.Is(moved, fs.ErrNotExist) {
			err = errors.Join(err, moved)
		}
	}
	j.record.Omitted += t.omitted
	unwritten := safefile.Write(filepath.Join(t.folder, RecordFile), safefile.JSON(j.record), fileMode)
	if unwritten == nil && t.folder != folder {
		if unwritten = safefile.Rename(t.folder, folder); unwritten == nil {
			t.folder = folder
		}
	}
	if j.missed != (Ledger{}) {
		s.ledger.LastID, s.ledger.Dropped = max(s.ledger.LastID, j.missed.LastID), s.ledger.Dropped.Plus(j.missed.Dropped)
		err = errors.Join(err, s.writeLedger())
	}
	// A quarter is kept free for open incidents, whose severity is not yet known.
	return errors.Join(err, unwritten, s.evict(detect.Critical, func() bool { return s.used(false) > s.limit-s.limit/4 }))
}

func (s *shelf) writeProfile(t *tenant, profile *detect.Profile) error {
	if profile == nil || t.profile > 0 {
		return nil
	}
	if profile != s.encoded {
		text, err := profile.Encode()
		if err != nil {
			return err
		}
		s.encoded, s.encoding = profile, text
	}
	err := safefile.Write(filepath.Join(t.folder, ProfileFile), s.encoding, fileMode)
	if err == nil {
		t.profile = int64(len(s.encoding))
	}
	return err
}

// writeEvidence adds the lines that there is room for. After a cut it adds none, as a gap would look like an attack.
func (s *shelf) writeEvidence(t *tenant, lines iter.Seq[[]byte]) (err error) {
	var all, kept extent
	for line := range lines {
		all.add(line)
	}
	if !t.cut && all.lines > 0 {
		wanted := min(all.bytes, s.limit/perIncident-t.evidence)
		err = s.evict(t.severity, func() bool { return s.used(true)+wanted > s.limit })
		if room := min(wanted, s.limit-s.used(true)); room > 0 {
			var unwritten error
			if kept, unwritten = appendAt(filepath.Join(t.folder, growingFile), t.evidence, lines, room); unwritten != nil {
				kept, err = extent{}, unwritten
			}
		}
	}
	t.evidence, t.cut = t.evidence+kept.bytes, t.cut || kept != all
	t.omitted += all.lines - kept.lines
	return err
}

type extent struct{ lines, bytes int64 }

func (e *extent) add(line []byte) { e.lines, e.bytes = e.lines+1, e.bytes+int64(len(line)) }

// appendAt adds the first lines, as many as there is room for, or else none.
func appendAt(path string, end int64, lines iter.Seq[[]byte], room int64) (added extent, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, fileMode)
	if err != nil {
		return added, err
	}
	out := bufio.NewWriterSize(file, chunkSize)
	for line := range lines {
		if added.bytes+int64(len(line)) > room {
			break
		}
		_, _ = out.Write(line) // Flush has any error.
		added.add(line)
	}
	if err := out.Flush(); err != nil {
		return added, errors.Join(err, file.Close(), os.Truncate(path, end))
	}
	return added, errors.Join(file.Sync(), file.Close())
}

func (s *shelf) used(withOpen bool) (size int64) {
	for _, t := range s.tenants {
		if withOpen || !t.open {
			size += overhead + t.profile + t.evidence
		}
	}
	return size
}

// evict drops closed incidents of up to a severity while the store is full: the least severe first,
// and of those the oldest. One with a person's verdict stays, and is no longer counted.
func (s *shelf) evict(upTo detect.Severity, isFull func() bool) error {
	for isFull() {
		spare := slices.DeleteFunc(slices.Clone(s.tenants), func(t *tenant) bool { return t.open || t.severity > upTo })
		if len(spare) == 0 {
			break
		}
		least := slices.MinFunc(spare, func(a, b *tenant) int { return cmp.Or(cmp.Compare(a.severity, b.severity), a.id-b.id) })
		s.tenants = slices.DeleteFunc(s.tenants, func(t *tenant) bool { return t == least })
		if entry, err := Read(s.dir, least.id); err == nil && entry.Review.Status.IsVerdict() {
			continue
		}
		if err := s.drop(least); err != nil {
			return err
		}
	}
	return nil
}

func (s *shelf) drop(t *tenant) error {
	draft := safefile.DraftOf(folderOf(s.dir, t.id))
	if err := os.Rename(t.folder, draft); errors.Is(err, fs.ErrNotExist) {
		return nil // a person has removed it
	} else if err != nil {
		return err
	}
	s.ledger.count(t.id, t.severity)
	return errors.Join(os.RemoveAll(draft), s.writeLedger())
}

func (s *shelf) writeLedger() error {
	s.ledger.Version = version
	return safefile.Write(filepath.Join(s.dir, ledgerFile), safefile.JSON(s.ledger), fileMode)
}
