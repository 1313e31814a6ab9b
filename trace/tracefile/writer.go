package tracefile

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"canids/can"
	"canids/internal/safefile"
	"canids/trace"
	"canids/trace/csvlog"
)

// ErrUnknownFormat is wrapped by the error for an output whose format is not one that is written.
var ErrUnknownFormat = errors.New("canids writes candump (.log), csv (.csv), asc (.asc), pcapng (.pcapng), wide-csv and python-can-csv")

// Writer writes a trace that is whole or absent. Callers defer Discard and end with Commit.
type Writer struct {
	path    string
	format  string
	sink    trace.Sink
	file    *safefile.File
	disk    *earlySync
	packer  io.WriteCloser
	channel string // of the last frame
}

// Create starts a trace in the named format or, if that is empty, the one that path's extension names. A further
// .gz or .zst packs it. "-" is standard output, by default in candump's format.
func Create(path, formatName string) (*Writer, error) {
	packing := strings.ToLower(filepath.Ext(path))
	extension := packing
	if packing == ".gz" || packing == ".zst" {
		extension = strings.ToLower(filepath.Ext(path[:len(path)-len(packing)]))
	} else if safefile.IsStdout(path) {
		extension = ".log"
	}
	format, err := findFormat(path, formatName, extension)
	if err != nil {
		return nil, err
	}
	w := &Writer{path: path, format: format.name, disk: &earlySync{}}
	if w.file, err = safefile.Create(path, 0o666); err != nil {
		return nil, err
	}
	var out io.Writer = w.file
	if w.file.IsDraft() {
		w.disk.file, out = w.file.File, w.disk
	}
	w.packer = Pack(path, out)
	w.sink = format.newSink(w.packer)
	return w, nil
}

// Pack packs what is written to out if path ends in .gz or .zst. Closing it leaves out open.
func Pack(path string, out io.Writer) io.WriteCloser {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		return gzip.NewWriter(out)
	case ".zst":
		packer, _ := zstd.NewWriter(out) // Only options can be refused.
		return packer
	}
	return unpacked{out}
}

type unpacked struct{ io.Writer }

func (unpacked) Close() error { return nil }

func findFormat(path, name, extension string) (outputFormat, error) {
	for _, format := range outputFormats {
		if format.name == name || name == "" && extension != "" && format.extension == extension {
			return format, nil
		}
	}
	if name != "" {
		return outputFormat{}, fmt.Errorf("unknown format %q: %w", name, ErrUnknownFormat)
	}
	return outputFormat{}, fmt.Errorf("cannot tell a format from the name %s: %w", path, ErrUnknownFormat)
}

// Format names the format that is being written. A csv file becomes wide-csv when it has to.
func (w *Writer) Format() string { return w.format }

// Write adds a record whose channel is called channel. Only candump's format keeps events that are not frames.
func (w *Writer) Write(record *trace.Record, channel string) error {
	err := w.sink.Write(record, channel)
	if err != nil && errors.Is(err, csvlog.ErrTooNarrow) && w.file.IsDraft() {
		if err = w.widen(); err == nil {
			err = w.sink.Write(record, channel)
		}
	}
	if record.Kind == can.Received {
		w.channel = channel
	}
	return err
}

// widen writes the rows so far again with more columns, which is rare and keeps the usual file in the Challenge's layout.
func (w *Writer) widen() error {
	narrow := *w
	defer narrow.Discard()
	if err := narrow.finish(); err != nil {
		return err
	}
	rows, err := Open(narrow.file.Name(), Options{CSV: csvlog.Options{IDBase: "hex", DataBase: "hex"}})
	if err != nil {
		return err
	}
	defer rows.Close()
	wide, err := Create(w.path, "wide-csv")
	if err != nil {
		return err
	}
	*w = *wide
	for record := new(trace.Record); err == nil; {
		if err = rows.Read(record); err == nil {
			err = w.Write(record, narrow.channel)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Flush passes on what is buffered, as a reader at the other end of a pipe needs.
func (w *Writer) Flush() error { return w.sink.Flush() }

func (w *Writer) finish() error {
	end := w.sink.Flush
	if closer, ok := w.sink.(io.Closer); ok {
		end = closer.Close
	}
	if err := end(); err != nil {
		return err
	}
	return w.packer.Close()
}

// Commit puts the trace on disk under its name.
func (w *Writer) Commit() error {
	if err := w.finish(); err != nil {
		return err
	}
	if err := w.disk.wait(); err != nil {
		return err
	}
	return w.file.Commit()
}

// Discard leaves what was at the path before. After Commit it does nothing.
func (w *Writer) Discard() { w.file.Discard() }
