package file

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"time"
	"unicode/utf8"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/source"
)

const (
	maxLineBytes = 8 << 20
	batchBytes   = 1 << 20
)

// readFile emits the lines after a cursor, and moves it. The lines before a bad
// one are emitted, and none after it.
func (r *reading) readFile(e entry, c *cursor) error {
	t, err := openAt(e, c)
	if errors.Is(err, errOtherFile) || errors.Is(err, fs.ErrNotExist) {
		return nil // it has changed since the listing; the next pass sees how
	}
	if err != nil {
		return r.explain(e, err)
	}
	defer func() { _ = t.file.Close() }() // it was only read
	if c.Path != "" && c.Path != e.path {
		c.renamed, c.truncated = time.Now(), false
	}
	c.Path, c.Inode, c.Modified = e.path, e.inode, e.modified
	for {
		from := c.Position
		records, failure := r.readBatch(e, t, c)
		if t.seal(c); len(records) > 0 {
			state, err := json.Marshal(c)
			if err != nil {
				return err
			}
			lag := max(0, e.size-c.Position) * int64(len(records)) / (c.Position - from)
			if err := r.emit(source.Batch{Records: records, States: map[int32][]byte{c.partition: state}, Lag: lag}); err != nil {
				return err
			}
		}
		if errors.Is(failure, io.EOF) {
			c.seen = e
			return nil
		}
		if failure != nil {
			return r.explain(e, failure)
		}
	}
}

func (r *reading) explain(e entry, err error) error {
	switch {
	case fault.CodeOf(err) != fault.Unknown:
		return err
	case !r.once && e.isCompressed() && (errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)):
		return nil // it is still being written
	default:
		return fault.New(fault.Invalid, "cannot read %s: %v", e.path, err).At("paths")
	}
}

func (r *reading) readBatch(e entry, t *text, c *cursor) (records []source.Record, _ error) {
	for limit := c.Position + batchBytes; c.Position < limit; {
		line, err := t.line()
		// A last line without its ending may still be being written, unless the file is final.
		isLast := errors.Is(err, io.EOF) && len(line) > 0 && (r.once || e.isCompressed() || c.isFinal(e))
		if len(line) > maxLineBytes {
			return records, fault.New(fault.Invalid, "%s:%d: the line is longer than %d MiB, which is the limit for a message. Nothing from there on has landed",
				e.path, c.Lines+1, maxLineBytes>>20)
		}
		if err != nil && !isLast && !isUTF16(line) {
			return records, err
		}
		message := bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		if c.Position == 0 {
			message = bytes.TrimPrefix(message, []byte("\uFEFF"))
		}
		if problem := problemOf(message); problem != "" {
			return records, fault.New(fault.Invalid, "%s:%d: %s. Nothing from there on has landed", e.path, c.Lines+1, problem)
		}
		if t.consume(c, line); len(bytes.TrimSpace(message)) > 0 {
			records = append(records, source.Record{Partition: c.partition, Offset: c.next, Value: message})
			c.next++
		}
	}
	return records, nil
}

// line reads through the next line ending, or until it has more than a line may have.
func (t *text) line() (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull) && len(line) <= maxLineBytes; {
		var part []byte
		part, err = t.ReadSlice('\n')
		line = append(line, part...)
	}
	return line, err
}

func isUTF16(line []byte) bool {
	return bytes.HasPrefix(line, []byte{0xff, 0xfe}) || bytes.HasPrefix(line, []byte{0xfe, 0xff})
}

// problemOf says why a line is no message.
func problemOf(message []byte) string {
	switch {
	case isUTF16(message):
		return "the file is UTF-16, not UTF-8 text; save it as UTF-8"
	case !utf8.Valid(message) || bytes.IndexByte(message, 0) >= 0:
		return "the line is not UTF-8 text; save the file as UTF-8, or if it is gzipped, end its name in .gz"
	case bytes.IndexByte(bytes.TrimRight(message, "\r"), '\r') >= 0:
		return "lines end in a bare carriage return; save the file with LF or CRLF endings"
	default:
		return ""
	}
}
