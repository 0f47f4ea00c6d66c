package file

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/source"
)

const (
	pollInterval = 200 * time.Millisecond
	// rotationTime is how long a rotation may take. Within it the original of a copy
	// is truncated, and the writer of a renamed file lets go of it.
	rotationTime = 2 * time.Second
)

// reading is one Read.
type reading struct {
	patterns []string
	once     bool
	emit     func(source.Batch) error
	cursors  []*cursor
	// nextPartition is for the next file that yields a record.
	nextPartition int32
	leftovers     map[entry]bool // what isLeftover has said of the files of the last pass
}

func (f *files) Read(ctx context.Context, request source.ReadRequest, emit func(source.Batch) error) error {
	r := &reading{patterns: f.patterns, once: request.Once, emit: emit}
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
		if err := emit(source.Batch{Notice: "no file with any content matches " + strings.Join(f.patterns, ", ")}); err != nil {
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
		e, ok := entryAt(path)
		_, hasPlain := slices.BinarySearch(paths, strings.TrimSuffix(path, ".gz"))
		isLink := slices.ContainsFunc(entries, e.isSameFile)
		if ok && e.size > 0 && !isLink && (!e.isCompressed() || !hasPlain || !e.packsItsNamesake()) {
			entries = append(entries, e)
		}
	}
	return entries
}

// pass reads what is new in each known file, and then the new files.
func (r *reading) pass() error {
	found, fresh := r.match(r.list())
	for _, c := range r.cursors {
		if e, ok := found[c]; ok && (e != c.seen || c.isFinal(e) && !e.isCompressed() && c.Position < e.size) {
			if err := r.readFile(e, c); err != nil {
				return err
			}
		}
	}
	known := r.leftovers
	r.leftovers = make(map[entry]bool)
	for _, e := range fresh {
		if r.leftovers[e] = known[e] || r.isLeftover(e); r.leftovers[e] || r.awaitsTruncation(e) {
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
