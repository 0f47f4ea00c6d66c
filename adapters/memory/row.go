package memory

import (
	"slices"
	"time"

	"github.com/streambuild/stb/ports/warehouse"
)

// Row is a row of any table, or a message of a topic. It keeps all its fields
// as it flows from table to table, whichever columns those have. The columns
// that a warehouse.Lineage names read these fields by their role.
type Row struct {
	Message    string // tells the row from others
	Partition  int64
	Offset     int64     // also the cursor
	NullOffset bool      // the offset is NULL
	Time       time.Time // zero is NULL
	Arrival    time.Time // if zero, it is set when the row lands
	// PartialJoin is set by the warehouse once the row has gone through a query
	// that had a side table marked as Filling.
	PartialJoin bool
}

// storedRow is one landing of a row in one table. Its address is its identity.
type storedRow struct {
	Row
	origin    *storedRow // the row that a feed made it from
	written   time.Time
	anonymous bool // written by an anonymous insert
}

// Rows returns what a table holds, in the order of landing, or what a view
// passes through. A relation that does not exist has no rows.
func (w *World) Rows(name warehouse.Name) []Row {
	w.mu.Lock()
	defer w.mu.Unlock()
	rows, err := w.read(name)
	if err != nil {
		return nil
	}
	return rows
}

// DeleteRows removes the rows of a table for which expired is true, as a TTL
// would, and returns their number. expired must not use the world.
func (w *World) DeleteRows(name warehouse.Name, expired func(Row) bool) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	table := w.relations[name]
	if table == nil {
		return 0
	}
	before := len(table.rows)
	table.rows = slices.DeleteFunc(table.rows, func(row *storedRow) bool { return expired(row.Row) })
	return before - len(table.rows)
}

// read returns a table's rows, following views to their first reference.
func (w *World) read(name warehouse.Name) ([]Row, error) {
	for range maxDepth {
		found, err := w.find(name)
		if err != nil {
			return nil, err
		}
		if found.Kind != warehouse.KindView || len(found.Reads) == 0 {
			return values(found.rows), nil
		}
		name = found.Reads[0]
	}
	return nil, tooDeep(name)
}

func values(stored []*storedRow) []Row {
	var rows []Row
	for _, row := range stored {
		rows = append(rows, row.Row)
	}
	return rows
}
