package memory

import (
	"fmt"
	"slices"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// Insert is a write that has chosen its feeds and lands later: when Finish is
// called, or when an op waits for it. It lands in all its tables at once, or
// fails and lands in none.
type Insert struct {
	world     *World
	route     *route // nil if the insert could not start
	rows      []Row
	anonymous bool
	consumer  *relation // set if this is a consumer's cycle
	err       error
}

// Insert begins an insert and finishes it.
func (w *World) Insert(table warehouse.Name, rows ...Row) error {
	return w.BeginInsert(table, rows...).Finish()
}

// BeginInsert starts an insert. It goes through the feeds that exist now, all
// the way downstream, and through no others.
func (w *World) BeginInsert(table warehouse.Name, rows ...Row) *Insert {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.begin(table, slices.Clone(rows))
}

// Anonymous marks the insert as one that a boundary's tracing cannot tell from
// others, like a consumer's cycle, and returns it.
func (i *Insert) Anonymous() *Insert {
	i.world.mu.Lock()
	defer i.world.mu.Unlock()
	i.anonymous = true
	return i
}

// Finish lands the rows, unless that has happened, and returns the outcome. An
// insert fails if a table that it writes or joins was missing when it began or
// has been dropped since.
func (i *Insert) Finish() error {
	i.world.mu.Lock()
	defer i.world.mu.Unlock()
	i.world.finish(func(pending *Insert) bool { return pending == i })
	return i.err
}

// FailedInserts returns the error of every insert and consumer's cycle that has
// failed, whoever finished it.
func (w *World) FailedInserts() []error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.failedInserts)
}

func (w *World) begin(table warehouse.Name, rows []Row) *Insert {
	insert := &Insert{world: w, rows: rows}
	if insert.route, insert.err = w.routeTo(table, nil, 0); insert.err != nil {
		w.fail(insert, table, insert.err)
	} else {
		w.pending = append(w.pending, insert)
	}
	return insert
}

// finish lands the pending inserts for which due is true, oldest first.
func (w *World) finish(due func(*Insert) bool) {
	var later []*Insert
	for _, insert := range w.pending {
		if due(insert) {
			w.land(insert)
		} else {
			later = append(later, insert)
		}
	}
	w.pending = later
}

func (w *World) drain(tables []warehouse.Name) {
	w.finish(func(insert *Insert) bool { return insert.route.reaches(tables) })
}

func (w *World) land(insert *Insert) {
	if err := insert.route.intact(); err != nil {
		w.fail(insert, insert.route.table.Name, err)
		return
	}
	if insert.consumer != nil {
		insert.rows = w.consume(insert.consumer)
	}
	w.write(insert.route, insert.rows, insert.anonymous)
}

func (w *World) fail(insert *Insert, table warehouse.Name, err error) {
	insert.err = fmt.Errorf("insert into %s: %w", table, err)
	w.failedInserts = append(w.failedInserts, insert.err)
}

func (w *World) write(to *route, rows []Row, anonymous bool) {
	now := w.tick()
	for _, row := range rows {
		if row.Arrival.IsZero() {
			row.Arrival = now
		}
		to.carry(&storedRow{Row: row, written: now, anonymous: anonymous})
	}
}

// route is the tree of tables that an insert writes to.
type route struct {
	table  *relation
	sides  []*relation // joined on the way into table
	tracer bool
	next   []*route
}

// routeTo follows the feeds that exist now. A feed knows its tables by name.
func (w *World) routeTo(name warehouse.Name, sides []warehouse.Name, depth int) (*route, error) {
	if depth == maxDepth {
		return nil, tooDeep(name)
	}
	table, err := w.find(name)
	if err != nil {
		return nil, err
	}
	to := &route{table: table}
	for _, name := range sides {
		side, err := w.find(name)
		if err != nil {
			return nil, err
		}
		to.sides = append(to.sides, side)
	}
	for _, feed := range w.feedsOf(name) {
		next, err := w.routeTo(feed.Target, without(feed.Reads, name), depth+1)
		if err != nil {
			return nil, err
		}
		next.tracer = feed.tracer
		to.next = append(to.next, next)
	}
	return to, nil
}

func (w *World) feedsOf(table warehouse.Name) []*relation {
	return w.matching(func(r *relation) bool {
		return r.Kind == warehouse.KindMaterializedView && r.Trigger == table && !r.Target.IsZero()
	})
}

func (r *route) reaches(tables []warehouse.Name) bool {
	return slices.Contains(tables, r.table.Name) ||
		slices.ContainsFunc(r.next, func(next *route) bool { return next.reaches(tables) })
}

func (r *route) intact() error {
	for _, table := range append([]*relation{r.table}, r.sides...) {
		if table.dropped {
			return fault.New(fault.NotFound, "%s was dropped while the insert ran", table.Name)
		}
	}
	for _, next := range r.next {
		if err := next.intact(); err != nil {
			return err
		}
	}
	return nil
}

func (r *route) carry(row *storedRow) {
	if r.tracer && row.anonymous {
		return
	}
	row.PartialJoin = row.PartialJoin || slices.ContainsFunc(r.sides, (*relation).filling)
	if r.table.Kind == warehouse.KindTable && r.table.Engine != "Null" {
		r.table.rows = append(r.table.rows, row)
	}
	for _, next := range r.next {
		next.carry(&storedRow{Row: row.Row, origin: row, written: row.written, anonymous: row.anonymous})
	}
}

func without(names []warehouse.Name, name warehouse.Name) []warehouse.Name {
	return slices.DeleteFunc(slices.Clone(names), func(other warehouse.Name) bool { return other == name })
}
