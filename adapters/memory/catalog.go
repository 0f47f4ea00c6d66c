package memory

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// RowBytes is the size of every row, in snapshots and in progress.
const RowBytes = 100

// maxDepth bounds chains of views, so that a cycle ends in an error.
const maxDepth = 1000

// relation is an entry of the catalog, with what lies behind it.
type relation struct {
	warehouse.Relation
	rows    []*storedRow
	created time.Time
	dropped bool

	// What it was created from, unless it was added behind stb's back.
	table warehouse.Table
	query sqltext.Query

	paused    bool                      // of a consumer
	failures  []warehouse.ConsumerError // of a consumer
	tracer    bool                      // of a feed: it cannot record anonymous inserts
	owner     *warehouse.Owner          // of the lock
	applied   []warehouse.AppliedSQL    // of the journal
	owned     []warehouse.Ownership     // of the ledger
	bookmarks []warehouse.Bookmark      // of a landing table
}

// Add puts a relation in the catalog behind stb's back, such as an adopted table
// or someone else's view, and creates its database. It replaces any relation of
// that name. Only Name is needed: Kind defaults to a table, and the rest is kept
// as given or made up, apart from the sizes, which follow the rows. A
// materialized view passes the rows of its Trigger to its Target.
func (w *World) Add(added warehouse.Relation) {
	w.mu.Lock()
	defer w.mu.Unlock()
	added = clone(added)
	added.Kind = cmp.Or(added.Kind, warehouse.KindTable)
	if !added.Trigger.IsZero() && !slices.Contains(added.Reads, added.Trigger) {
		added.Reads = slices.Insert(added.Reads, 0, added.Trigger)
	}
	w.databases[added.Name.Database] = true
	w.remove(added.Name)
	w.put(&relation{Relation: added})
}

// create adds a relation as a statement would.
func (w *World) create(created *relation) error {
	if !w.databases[created.Name.Database] {
		return fault.New(fault.NotFound, "database %q does not exist", created.Name.Database)
	}
	if w.relations[created.Name] != nil {
		return fault.New(fault.Conflict, "%s exists already", created.Name)
	}
	w.put(created)
	return nil
}

func (w *World) put(r *relation) {
	w.generations++
	r.created = w.now
	r.Generation = cmp.Or(r.Generation, fmt.Sprintf("generation-%d", w.generations))
	r.Engine = cmp.Or(r.Engine, defaultEngine(r.Kind))
	r.Structure = cmp.Or(r.Structure,
		digest(r.Kind, r.Engine, r.Columns, r.SortingKey, r.HasTTL, r.Settings, r.Reads, r.Target))
	w.relations[r.Name] = r
}

func (w *World) remove(name warehouse.Name) {
	if r := w.relations[name]; r != nil {
		r.dropped = true
		delete(w.relations, name)
	}
}

func (w *World) find(name warehouse.Name) (*relation, error) {
	if r := w.relations[name]; r != nil {
		return r, nil
	}
	return nil, fault.New(fault.NotFound, "%s does not exist", name)
}

// matching returns the relations for which match is true, sorted by name.
func (w *World) matching(match func(*relation) bool) []*relation {
	matches := slices.DeleteFunc(slices.Collect(maps.Values(w.relations)), func(r *relation) bool { return !match(r) })
	slices.SortFunc(matches, func(a, b *relation) int {
		return cmp.Or(cmp.Compare(a.Name.Database, b.Name.Database), cmp.Compare(a.Name.Name, b.Name.Name))
	})
	return matches
}

func (w *World) snapshot(database string, also []warehouse.Name) warehouse.Snapshot {
	asked := func(r *relation) bool { return r.Name.Database == database || slices.Contains(also, r.Name) }
	snapshot := warehouse.Snapshot{Server: w.server, DatabaseExists: w.databases[database]}
	for _, r := range w.matching(func(r *relation) bool { return asked(r) || len(r.Reads) > 0 || !r.Target.IsZero() }) {
		shown := clone(r.Relation)
		shown.Settings = slices.DeleteFunc(shown.Settings, func(s warehouse.Setting) bool { return s.Secret })
		shown.Rows, shown.Bytes, shown.Parts = int64(len(r.rows)), r.bytes(), min(int64(len(r.rows)), 1)
		if !asked(r) {
			shown.Columns = nil
		}
		snapshot.Relations = append(snapshot.Relations, shown)
	}
	return snapshot
}

func (r *relation) bytes() int64 { return int64(len(r.rows)) * RowBytes }

func (r *relation) filling() bool { return r.Mark != nil && r.Mark.Filling }

// clone returns a copy that shares no memory with r.
func clone(r warehouse.Relation) warehouse.Relation {
	r.Columns, r.Settings, r.Reads = slices.Clone(r.Columns), slices.Clone(r.Settings), slices.Clone(r.Reads)
	if r.Mark != nil {
		r.Mark = new(*r.Mark)
	}
	return r
}

func defaultEngine(kind warehouse.Kind) string {
	switch kind {
	case warehouse.KindView:
		return "View"
	case warehouse.KindMaterializedView:
		return "MaterializedView"
	case warehouse.KindDictionary:
		return "Dictionary"
	case warehouse.KindConsumer:
		return kafkaEngine
	default:
		return "MergeTree"
	}
}

// digest sums up the parts of a definition, which must hold no pointers.
func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return fmt.Sprintf("%x", sum[:16])
}

func tooDeep(name warehouse.Name) error {
	return fault.New(fault.Rejected, "the views around %s form a cycle, or a chain of over %d", name, maxDepth)
}
