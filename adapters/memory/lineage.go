package memory

import (
	"cmp"
	"time"

	"github.com/streambuild/stb/ports/warehouse"
)

// lineage reads a row through the columns that an input has. Its accessors
// report false for a column that is missing or NULL.
type lineage warehouse.Lineage

func (l lineage) partition(row Row) int64 {
	if l.Partition == "" {
		return 0
	}
	return row.Partition
}

func (l lineage) offset(row Row) (int64, bool) { return row.Offset, l.Offset != "" && !row.NullOffset }

func (l lineage) time(row Row) (time.Time, bool) {
	at := row.Time
	if l.Time == l.Arrival || l.Time == warehouse.ColumnLandedAt {
		at = row.Arrival
	}
	return at, l.Time != "" && !at.IsZero()
}

// sliceKey returns the value that slices are ranges of.
func (l lineage) sliceKey(row Row) (int64, bool) {
	if l.Offset != "" {
		return l.offset(row)
	}
	at, ok := l.time(row)
	return at.UnixMilli(), ok
}

// against compares the row's offset with its partition's entry in positions.
func (l lineage) against(row Row, positions []warehouse.Position) (order int, ok bool) {
	offset, ok := l.offset(row)
	for _, position := range positions {
		if position.Partition == l.partition(row) {
			return cmp.Compare(offset, position.Offset), ok
		}
	}
	return 0, false
}

func (l lineage) settled(row Row, cut warehouse.Cut) bool {
	switch {
	case l.Arrival != "":
		return row.Arrival.Before(cut.Time)
	case l.Offset != "":
		order, ok := l.against(row, cut.Offsets)
		return ok && order <= 0
	default:
		at, ok := l.time(row)
		return ok && at.Before(cut.Time)
	}
}

func (l lineage) admitted(row Row, from warehouse.Frontier) bool {
	if from.ByOffset {
		order, ok := l.against(row, from.Offsets)
		return ok && order >= 0
	}
	at, ok := l.time(row)
	return from.Time.IsZero() || ok && !at.Before(from.Time)
}

func (l lineage) within(row Row, slice warehouse.Slice) bool {
	key, ok := l.sliceKey(row)
	if !ok {
		return slice.Through == nil
	}
	return (slice.After == nil || key > *slice.After) && (slice.Through == nil || key <= *slice.Through)
}

// compare puts rows in the input's order.
func (l lineage) compare(a, b Row) int {
	keyA, _ := l.sliceKey(a)
	keyB, _ := l.sliceKey(b)
	return cmp.Or(cmp.Compare(keyA, keyB), cmp.Compare(l.partition(a), l.partition(b)))
}
