package memory

import (
	"slices"
	"strconv"

	"github.com/streambuild/stb/ports/warehouse"
)

// recorder is a temporary table, with the feed that copies into it whatever is
// written to the table that it watches.
type recorder struct {
	watched, table, feed warehouse.Name
	tracer               bool // it watches a root, not the input
}

func scratch(b warehouse.Boundary, suffix string) warehouse.Name {
	return warehouse.Name{Database: b.Scratch.Database, Name: b.Scratch.Name + "_" + suffix}
}

func newRecorder(b warehouse.Boundary, watched warehouse.Name, suffix string) recorder {
	return recorder{watched: watched, table: scratch(b, suffix), feed: scratch(b, suffix+"_mv")}
}

// openedRecorder has the rows of inserts that began after the open.
func openedRecorder(b warehouse.Boundary) recorder { return newRecorder(b, b.Input.Table, "opened") }

// sealedRecorder has the rows of inserts that began after the seal.
func sealedRecorder(b warehouse.Boundary) recorder { return newRecorder(b, b.Input.Table, "sealed") }

// tracers have the rows that reached each traced root.
func tracers(b warehouse.Boundary) []recorder {
	recorders := make([]recorder, len(b.Traced))
	for i, root := range b.Traced {
		recorders[i] = newRecorder(b, root, "traced"+strconv.Itoa(i))
		recorders[i].tracer = true
	}
	return recorders
}

func recorders(b warehouse.Boundary) []recorder {
	return append(tracers(b), openedRecorder(b), sealedRecorder(b))
}

func tailName(b warehouse.Boundary) warehouse.Name { return scratch(b, "tail") }

func (w *World) openBoundary(b warehouse.Boundary) error {
	for _, r := range recorders(b) {
		if err := w.create(plainTable(r.table)); err != nil {
			return err
		}
	}
	for _, r := range append(tracers(b), openedRecorder(b)) {
		if err := w.attach(r); err != nil {
			return err
		}
	}
	return nil
}

func (w *World) attach(r recorder) error {
	feed := plainFeed(r.feed, r.watched, r.table)
	feed.tracer = r.tracer
	return w.connect(feed)
}

func (w *World) captureBoundary(b warehouse.Boundary) error {
	_, fresh, err := w.split(b)
	if err != nil {
		return err
	}
	tail := plainTable(tailName(b))
	tail.rows = fresh
	return w.create(tail)
}

func (w *World) closeBoundary(b warehouse.Boundary) {
	for _, r := range recorders(b) {
		w.remove(r.feed)
	}
}

// discardBoundary waits for the inserts that are still being recorded, which
// would fail if their tables went from under them.
func (w *World) discardBoundary(b warehouse.Boundary) {
	w.closeBoundary(b)
	for _, r := range recorders(b) {
		w.drain([]warehouse.Name{r.table})
		w.remove(r.table)
	}
	w.remove(tailName(b))
}

// split returns the input's rows on the old and on the new side of the cut.
func (w *World) split(b warehouse.Boundary) (settled, fresh []*storedRow, err error) {
	input, err := w.find(b.Input.Table)
	if err != nil {
		return nil, nil, err
	}
	for _, row := range input.rows {
		if lineage(b.Input.Lineage).settled(row.Row, b.Cut) {
			settled = append(settled, row)
		} else {
			fresh = append(fresh, row)
		}
	}
	return settled, fresh, nil
}

// rowSet is a set of the input's rows.
type rowSet map[*storedRow]bool

// recorded returns the rows of the input that a recorder has seen.
func (w *World) recorded(r recorder) (rowSet, error) {
	table, err := w.find(r.table)
	if err != nil {
		return nil, err
	}
	seen := make(rowSet, len(table.rows))
	for _, row := range table.rows {
		if r.tracer {
			row = row.origin
		}
		seen[row.origin] = true
	}
	return seen, nil
}

// capture is what is known of a captured boundary.
type capture struct {
	boundary       warehouse.Boundary
	settled, tail  []*storedRow
	opened, sealed rowSet
}

func (w *World) captured(b warehouse.Boundary) (capture, error) {
	c := capture{boundary: b}
	tail, err := w.find(tailName(b))
	if err != nil {
		return c, err
	}
	c.tail = tail.rows
	if c.settled, _, err = w.split(b); err != nil {
		return c, err
	}
	if c.opened, err = w.recorded(openedRecorder(b)); err != nil {
		return c, err
	}
	c.sealed, err = w.recorded(sealedRecorder(b))
	return c, err
}

func (c capture) history() []*storedRow { return slices.Concat(c.settled, c.tail) }

// decided reports whether a Replay can tell which roots a recorded row of the
// tail has reached.
func (c capture) decided(row *storedRow) bool {
	traced := len(c.boundary.Traced) > 0 && !row.anonymous
	return c.boundary.Input.Lineage.Offset != "" && (c.sealed[row] || traced)
}

func (w *World) countUncertain(b warehouse.Boundary) (int64, error) {
	c, err := w.captured(b)
	if err != nil {
		return 0, err
	}
	var uncertain int64
	for _, row := range c.settled {
		if c.opened[row] {
			uncertain++
		}
	}
	for _, row := range c.tail {
		if c.opened[row] && !c.decided(row) {
			uncertain++
		}
	}
	return uncertain, nil
}

// delivered returns the rows of the tail that are known to have reached root live.
func (w *World) delivered(c capture, root warehouse.Name) (rowSet, error) {
	var traced rowSet
	if i := slices.Index(c.boundary.Traced, root); i >= 0 {
		var err error
		if traced, err = w.recorded(tracers(c.boundary)[i]); err != nil {
			return nil, err
		}
	}
	delivered := make(rowSet)
	for _, row := range c.tail {
		delivered[row] = c.decided(row) && (c.sealed[row] || traced[row])
	}
	return delivered, nil
}
