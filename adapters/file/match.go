package file

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// match pairs cursors with files, and returns the files that are left. Two files
// may begin alike, so the likelier pairs are tried first, and the newer cursors.
func (r *reading) match(entries []entry) (map[*cursor]entry, []entry) {
	found := make(map[*cursor]entry)
	for _, c := range r.cursors {
		if now, ok := entryAt(c.Path); ok && now.inode == c.Inode && now.size < c.Position && !now.isCompressed() {
			c.truncated = true
		}
	}
	for _, likely := range []func(*cursor, entry) bool{
		func(c *cursor, e entry) bool { return c.Inode == e.inode },
		func(c *cursor, e entry) bool { return c.Path == e.path },
		// A few lines prove little, since unrelated files often begin alike.
		func(c *cursor, e entry) bool {
			return c.Position >= sampleBytes || c.isNamedLike(e.path) || c.Modified == e.modified
		},
	} {
		for _, c := range slices.Backward(r.cursors) {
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
	dir := filepath.Dir(c.Path)
	siblings, _ := os.ReadDir(dir) // a folder that has gone holds nothing
	for _, sibling := range siblings {
		e, ok := entryAt(filepath.Join(dir, sibling.Name()))
		if ok && (e.inode == c.Inode || c.isNamedLike(e.path)) && c.owns(e) {
			return e, true
		}
	}
	return entry{}, false
}

// isNamedLike reports whether a rotation may have given the cursor's file that name.
func (c *cursor) isNamedLike(path string) bool {
	stem, _, _ := strings.Cut(filepath.Base(c.Path), ".")
	return strings.HasPrefix(filepath.Base(path), stem)
}
