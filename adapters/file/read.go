package file

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/source"
)

const (
	pollInterval = 200 * time.Millisecond
	// copyGrace is how long a copy of a known file waits before it counts as a
	// file of its own. A rotation by copying truncates the original within it.
	copyGrace = 2 * time.Second
)

// reading is one Read.
type reading struct {
	patterns []string
	once     bool
	emit     func(source.Batch) error
	cursors  []*cursor
	// nextPartition is for the next file that yields a record.
	nextPartition int32
	copies        map[string]time.Time // when each was first seen
}

func (f *files) Read(ctx context.Context, request source.ReadRequest, emit func(source.Batch) error) error {
	r := &reading{patterns: f.patterns, once: request.Once, emit: emit, copies: make(map[string]time.Time)}
	for _, bookmark := range request.From {
		c := &cursor{partition: bookmark.Partition, next: bookmark.Next}
		if r.nextPartition = max(r.nextPartition, bookmark.Partition+1); len(bookmark.State) == 0 {
			continue // rows that something else has put into the landing table
		}
		if err := json.Unmarshal(bookmark.State, c); err != nil || c.Format != stateFormat {
			return fault.New(fault.Unsupported, "the bookmark of partition %d is not one that this release of the file source wrote; upgrade stb", bookmark.Partition)
		}
		r.cursors = append(r.cursors, c)
	}
	if len(r.list()) == 0 {
		if err := emit(source.Batch{Notice: "no file matches " + strings.Join(f.patterns, ", ")}); err != nil {
			return err
		}
	}
	for ticks := time.Tick(pollInterval); ; {
		if err := r.pass(); err != nil || r.once {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticks:
		}
	}
}

// list returns the matching files by name. Of a file that is being compressed, it takes the plain one.
func (r *reading) list() []entry {
	var paths []string
	for _, pattern := range r.patterns {
		matches, _ := filepath.Glob(pattern) // Configure has checked the pattern
		paths = append(paths, matches...)
	}
	slices.Sort(paths)
	var entries []entry
	for _, path := range slices.Compact(slices.Clone(paths)) {
		_, hasPlain := slices.BinarySearch(paths, strings.TrimSuffix(path, ".gz"))
		e, ok := entryAt(path)
		isLink := slices.ContainsFunc(entries, func(other entry) bool { return other.inode == e.inode && other.modified == e.modified })
		if ok && e.size > 0 && !isLink && (!e.isCompressed() || !hasPlain) {
			entries = append(entries, e)
		}
	}
	return entries
}

// pass reads what is new in each known file, and then the new files.
func (r *reading) pass() error {
	found, fresh := r.match(r.list())
	for _, c := range r.cursors {
		if e, ok := found[c]; ok && e != c.seen {
			if err := r.readFile(e, c); err != nil {
				return err
			}
		}
	}
	for _, e := range fresh {
		if !r.once && r.isRecentCopy(e) {
			continue
		}
		c := &cursor{Format: stateFormat, partition: r.nextPartition}
		if err := r.readFile(e, c); err != nil {
			return err
		}
		if c.next > 0 {
			r.cursors, r.nextPartition = append(r.cursors, c), r.nextPartition+1
		}
	}
	return nil
}

// match pairs cursors with files, and returns the files that are left. Two files
// may begin alike, so the likelier pairs are tried first.
func (r *reading) match(entries []entry) (map[*cursor]entry, []entry) {
	found := make(map[*cursor]entry)
	for _, likely := range []func(*cursor, entry) bool{
		func(c *cursor, e entry) bool { return c.Inode == e.inode },
		func(c *cursor, e entry) bool { return c.Path == e.path },
		func(*cursor, entry) bool { return true },
	} {
		for _, c := range r.cursors {
			if _, done := found[c]; done {
				continue
			}
			if i := slices.IndexFunc(entries, func(e entry) bool { return likely(c, e) && c.owns(e) }); i >= 0 {
				found[c] = entries[i]
				entries = slices.Delete(entries, i, i+1)
			}
		}
	}
	for _, c := range r.cursors {
		if _, done := found[c]; !done && !c.gone {
			e, ok := c.rotated()
			for _, taken := range found {
				ok = ok && taken.path != e.path
			}
			if c.gone = !ok; ok {
				found[c] = e
			}
		}
	}
	return found, entries
}

// rotated looks beside a cursor's file for what became of it, since its last
// lines count even if its new name matches no pattern.
func (c *cursor) rotated() (entry, bool) {
	dir, name := filepath.Split(c.Path)
	stem, _, _ := strings.Cut(name, ".")
	siblings, _ := os.ReadDir(dir) // a folder that has gone holds nothing
	for _, sibling := range siblings {
		e, ok := entryAt(filepath.Join(dir, sibling.Name()))
		if ok && (e.inode == c.Inode || strings.HasPrefix(sibling.Name(), stem)) && c.owns(e) {
			return e, true
		}
	}
	return entry{}, false
}

func (r *reading) isRecentCopy(e entry) bool {
	if !slices.ContainsFunc(r.cursors, func(c *cursor) bool { return c.owns(e) }) {
		return false
	}
	if r.copies[e.path].IsZero() {
		r.copies[e.path] = time.Now()
	}
	return time.Since(r.copies[e.path]) < copyGrace
}
