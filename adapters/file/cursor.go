package file

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"hash/crc64"
	"io"
	"os"
	"strings"
	"syscall"
	"time"
)

// stateFormat is the version of a stored cursor.
const stateFormat = 1

// sampleBytes is how much of a file's start, and of what precedes the cursor, identifies it.
const sampleBytes = 1024

// cursor is how far one file has been read. As JSON it is its bookmark's state.
type cursor struct {
	Format   int    `json:"format"`
	Path     string `json:"path"`
	Inode    uint64 `json:"inode"`
	Position int64  `json:"position"` // in the text, after any decompression
	Lines    int64  `json:"lines"`    // that have ended before Position
	Head     uint64 `json:"head"`     // checksums of the two samples
	Tail     uint64 `json:"tail"`
	Modified int64  `json:"modified"` // the file's time when it was last read

	partition int32
	next      int64     // the offset of its next record
	seen      entry     // the file when it was last read to its end
	gone      bool      // its file has been looked for in vain
	truncated bool      // whatever is at Path now is new, however it begins
	renamed   time.Time // when this reading noticed
}

// isFinal reports whether the cursor's file has been rotated, and then left alone.
func (c *cursor) isFinal(e entry) bool {
	return !c.renamed.IsZero() && min(time.Since(c.renamed), time.Since(time.Unix(0, e.modified))) > rotationTime
}

// entry is a file as a listing shows it. Equal entries have equal content.
type entry struct {
	path                   string
	inode                  uint64
	device, size, modified int64
}

func entryAt(path string) (entry, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return entry{}, false
	}
	return entryOf(path, info), true
}

func entryOf(path string, info os.FileInfo) entry {
	stat := info.Sys().(*syscall.Stat_t)
	return entry{path, stat.Ino, int64(stat.Dev), info.Size(), info.ModTime().UnixNano()}
}

func (e entry) isSameFile(other entry) bool {
	return e.inode == other.inode && e.device == other.device
}

func (e entry) isCompressed() bool { return strings.HasSuffix(e.path, ".gz") }

var crcTable = crc64.MakeTable(crc64.ECMA)

func checksum(sample []byte) uint64 { return crc64.Checksum(sample, crcTable) }

// text is a file's content, up to the size at which it was listed.
type text struct {
	*bufio.Reader
	file       *os.File
	head, tail []byte // the first and the last bytes that were consumed
}

// errOtherFile is the error of opening a file that a cursor does not belong to.
var errOtherFile = errors.New("the file has other content")

// openAt opens a file at a cursor, if it has the content that the cursor has passed.
func openAt(e entry, c *cursor) (_ *text, err error) {
	file, err := os.Open(e.path)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = file.Close() // it was only read
		}
	}()
	if info, err := file.Stat(); err != nil || !e.isSameFile(entryOf(e.path, info)) {
		return nil, cmp.Or(err, errOtherFile) // a rotation has passed the name on
	}
	var content io.Reader = io.NewSectionReader(file, 0, e.size)
	if e.isCompressed() {
		if content, err = gzip.NewReader(content); err != nil {
			return nil, err
		}
	}
	sample := min(c.Position, sampleBytes)
	t := &text{file: file, head: make([]byte, sample)}
	if _, err := io.ReadFull(content, t.head); err != nil || c.Position > 0 && checksum(t.head) != c.Head {
		return nil, errOtherFile
	}
	skipped := max(0, c.Position-2*sample)
	if seeker, ok := content.(io.Seeker); ok {
		_, err = seeker.Seek(skipped, io.SeekCurrent)
	} else {
		_, err = io.CopyN(io.Discard, content, skipped)
	}
	rest := make([]byte, c.Position-sample-skipped)
	if err == nil {
		_, err = io.ReadFull(content, rest)
	}
	t.tail = bytes.Clone(t.head)
	if t.slide(rest); err != nil || c.Position > 0 && checksum(t.tail) != c.Tail {
		return nil, errOtherFile
	}
	t.Reader = bufio.NewReaderSize(content, 64<<10)
	return t, nil
}

// slide keeps the last sampleBytes of what has been consumed.
func (t *text) slide(consumed []byte) {
	t.tail = append(t.tail, consumed[max(0, len(consumed)-sampleBytes):]...)
	t.tail = t.tail[max(0, len(t.tail)-sampleBytes):]
}

// consume moves a cursor past some bytes. Its checksums are brought up to date by seal.
func (t *text) consume(c *cursor, consumed []byte) {
	t.head = append(t.head, consumed[:min(len(consumed), sampleBytes-len(t.head))]...)
	t.slide(consumed)
	c.Position += int64(len(consumed))
	if bytes.HasSuffix(consumed, []byte("\n")) {
		c.Lines++
	}
}

func (t *text) seal(c *cursor) { c.Head, c.Tail = checksum(t.head), checksum(t.tail) }

// owns reports whether a file has the content that the cursor has passed.
func (c *cursor) owns(e entry) bool {
	if c.truncated && e.path == c.Path {
		return false
	}
	if e == c.seen {
		return e.path != ""
	}
	t, err := openAt(e, c)
	return err == nil && t.file.Close() == nil
}
