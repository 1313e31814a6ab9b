// Package text holds what the text formats share: lines, fields, numbers and times, all without allocating.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine is the longest line that is read, in bytes.
const MaxLine = 64 << 10

const maxZeroTail = 64 << 20

// Lines splits a stream at LF, CRLF or CR, whichever ends its first line.
type Lines struct {
	Number       int64 // of the last line, from 1
	Unterminated bool  // the input ended within the last line

	source  io.Reader
	buffer  []byte
	unread  []byte
	last    []byte
	newline byte
	zeros   int
	err     error
}

// NewLines reads lines from source, which may start with the byte order mark of UTF-8 or UTF-16.
func NewLines(source *bufio.Reader) *Lines {
	l := &Lines{source: source, buffer: make([]byte, 2*MaxLine)}
	if first, _ := source.Peek(1); len(first) == 1 && first[0] >= utf8.RuneSelf { // Other files are spared three copies.
		l.source = transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	}
	return l
}

// Next returns a line without the blanks around it, valid until the next call, or the error that ended the input.
func (l *Lines) Next() ([]byte, error) {
	for {
		end := -1
		if l.newline != 0 || l.learnNewline() {
			end = bytes.IndexByte(l.unread, l.newline)
		}
		switch {
		case end > MaxLine || end < 0 && len(l.unread) > MaxLine:
			if !l.dropZeroTail() {
				return nil, fmt.Errorf("line %d is longer than the limit of %d KiB", l.Number+1, MaxLine>>10)
			}
		case end >= 0:
			return l.take(end, end+1), nil
		case l.err == nil:
			l.fill()
		case len(l.unread) > 0 && (errors.Is(l.err, io.EOF) || errors.Is(l.err, io.ErrUnexpectedEOF)):
			l.Unterminated = true
			return l.take(len(l.unread), len(l.unread)), nil
		default:
			return nil, l.err
		}
	}
}

// Ahead yields the last line and the whole lines in the next MaxLine bytes, without using them up.
// Like Next, it ends the life of the line that was last returned.
func (l *Lines) Ahead() iter.Seq[[]byte] {
	l.last = bytes.Clone(l.last)
	for len(l.unread) < MaxLine && l.err == nil {
		l.fill()
	}
	ahead := l.unread[:min(len(l.unread), MaxLine)]
	return func(yield func([]byte) bool) {
		if !yield(l.last) {
			return
		}
		for line := range bytes.SplitAfterSeq(ahead, []byte{l.newline}) {
			whole := bytes.HasSuffix(line, []byte{l.newline}) || len(ahead) < MaxLine
			if line = bytes.Trim(line, " \r\n"); whole && len(line) > 0 && !yield(line) {
				return
			}
		}
	}
}

// dropZeroTail shortens the run of zero bytes that a power loss can leave at the end of a file.
func (l *Lines) dropZeroTail() bool {
	content := len(bytes.TrimRight(l.unread, "\x00"))
	l.zeros += len(l.unread) - content
	if content >= MaxLine || l.Number == 0 || l.zeros > maxZeroTail {
		return false
	}
	l.unread = l.unread[:content+1]
	return true
}

// learnNewline reports whether enough has been read to tell what ends a line.
func (l *Lines) learnNewline() bool {
	if first := bytes.IndexAny(l.unread, "\r\n"); first >= 0 {
		switch after := bytes.TrimLeft(l.unread[first:], "\r"); {
		case len(after) > 0 && after[0] == '\n':
			l.newline = '\n'
		case len(after) > 0 || l.err != nil:
			l.newline = '\r'
		}
	}
	return l.newline != 0
}

func (l *Lines) take(end, next int) []byte {
	line := l.unread[:end]
	l.unread = l.unread[next:]
	l.Number++
	for len(line) > 0 && (line[len(line)-1] == '\r' || line[len(line)-1] == ' ') {
		line = line[:len(line)-1]
	}
	if len(line) > 0 && line[0] >= utf8.RuneSelf { // Files that were joined have a byte order mark at each seam.
		line = bytes.TrimPrefix(line, []byte("\ufeff"))
	}
	for len(line) > 0 && line[0] == ' ' {
		line = line[1:]
	}
	l.last = line
	return line
}

func (l *Lines) fill() {
	kept := copy(l.buffer, l.unread)
	var added int
	added, l.err = l.source.Read(l.buffer[kept:])
	l.unread = l.buffer[:kept+added]
}
