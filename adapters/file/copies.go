package file

import (
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The copies that rotations make must not land beside their originals.

// packsItsNamesake reports whether X.gz is, as far as it has been written, a copy of X.
func (e entry) packsItsNamesake() bool {
	plain, ok := entryAt(strings.TrimSuffix(e.path, ".gz"))
	return ok && bytes.HasPrefix(plain.start(), e.start())
}

// awaitsTruncation reports whether a file is a copy, so far, of a known one that a
// rotation has yet to empty. A name such as app.log.1 says that one will. A copy
// of any other name waits only a moment, and then counts as a file of its own.
func (r *reading) awaitsTruncation(e entry) bool {
	isRecent := !r.once && time.Since(time.Unix(0, e.modified)).Abs() < rotationTime
	var end *cursor
	return !e.isCompressed() && slices.ContainsFunc(r.cursors, func(c *cursor) bool {
		if c.gone || c.Path == e.path || !isRecent && !strings.HasPrefix(filepath.Base(e.path), filepath.Base(c.Path)) {
			return false
		}
		if end == nil {
			end = e.end()
		}
		original, _ := entryAt(c.Path) // no cursor owns one that is missing
		// It may have been emptied since the files were matched.
		return end.Position > 0 && (end.owns(original) || !c.owns(original) && c.owns(e))
	})
}

// isLeftover reports whether a file is a copy that ends before the last lines that
// were read from its original, which got those between the copy and the truncation.
func (r *reading) isLeftover(e entry) bool {
	return slices.ContainsFunc(r.cursors, func(c *cursor) bool {
		if !c.gone || c.Path == e.path || c.Position <= sampleBytes || !c.isNamedLike(e.path) || time.Duration(c.Modified-e.modified).Abs() > rotationTime {
			return false
		}
		return checksum(e.start()) == c.Head && e.end().Position < c.Position
	})
}

// start returns as much of a file's first sample as can be read.
func (e entry) start() []byte {
	t, err := openAt(e, &cursor{})
	if err != nil {
		return nil
	}
	defer func() { _ = t.file.Close() }() // it was only read
	sample, _ := t.Peek(sampleBytes)
	return sample
}

// end returns a cursor that has passed as much of a file as can be read.
func (e entry) end() *cursor {
	c := new(cursor)
	t, err := openAt(e, c)
	if err != nil {
		return c
	}
	defer func() { _ = t.file.Close() }() // it was only read
	for chunk := make([]byte, sampleBytes); err == nil; {
		var n int
		n, err = io.ReadFull(t, chunk)
		if t.consume(c, chunk[:n]); !e.isCompressed() && c.Position < e.size-sampleBytes {
			c.Position = e.size - sampleBytes // only the two samples count
			t.Reset(io.NewSectionReader(t.file, c.Position, sampleBytes))
		}
	}
	t.seal(c)
	return c
}
