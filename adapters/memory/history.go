package memory

import (
	"maps"
	"slices"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

func (w *World) survey(input warehouse.Input, since time.Time) (warehouse.Survey, error) {
	rows, err := w.read(input.Table)
	if err != nil {
		return warehouse.Survey{}, err
	}
	return w.measure(lineage(input.Lineage), rows, since), nil
}

func (w *World) measure(l lineage, rows []Row, since time.Time) warehouse.Survey {
	partitions := make(map[int64][]Row)
	for _, row := range rows {
		partitions[l.partition(row)] = append(partitions[l.partition(row)], row)
	}
	survey := warehouse.Survey{Now: w.now}
	for _, id := range slices.Sorted(maps.Keys(partitions)) {
		survey.Partitions = append(survey.Partitions, measurePartition(l, id, partitions[id], since))
	}
	return survey
}

func measurePartition(l lineage, id int64, rows []Row, since time.Time) warehouse.Partition {
	partition := warehouse.Partition{ID: id, Rows: int64(len(rows))}
	var offsets, offsetsSince []int64
	var times []time.Time
	for _, row := range rows {
		recent := !since.IsZero() && l.admitted(row, warehouse.Frontier{Time: since})
		if recent {
			partition.RowsSince++
		}
		if at, ok := l.time(row); ok {
			times = append(times, at.UTC())
		}
		if offset, ok := l.offset(row); ok {
			offsets = append(offsets, offset)
			if recent {
				offsetsSince = append(offsetsSince, offset)
			}
		}
	}
	if len(offsets) > 0 {
		partition.Lowest, partition.Highest = slices.Min(offsets), slices.Max(offsets)
	}
	if len(offsetsSince) > 0 {
		partition.Frontier = slices.Min(offsetsSince)
	}
	if len(times) > 0 {
		partition.Earliest, partition.Latest = slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)
	}
	return partition
}

func (w *World) divide(b warehouse.Boundary, since time.Time, sliceRows int64) (warehouse.History, error) {
	c, err := w.captured(b)
	if err != nil {
		return warehouse.History{}, err
	}
	l, history := lineage(b.Input.Lineage), c.history()
	rows := values(history)
	return warehouse.History{
		Survey:  w.measure(l, rows, since),
		Slices:  cutSlices(l, rows, max(sliceRows, 1)),
		Repeats: b.Input.Messages && len(firstLandings(history)) < len(history),
	}, nil
}

// cutSlices ends a slice once it has sliceRows rows and the key changes.
func cutSlices(l lineage, rows []Row, sliceRows int64) []warehouse.Slice {
	var keys []int64
	for _, row := range rows {
		if key, ok := l.sliceKey(row); ok {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	cut := []warehouse.Slice{{}}
	for start, i := 0, 1; i < len(keys); i++ {
		if int64(i-start) >= sliceRows && keys[i] != keys[i-1] {
			cut[len(cut)-1].Through = new(keys[i-1])
			cut = append(cut, warehouse.Slice{After: new(keys[i-1])})
			start = i
		}
	}
	return cut
}

// firstLandings leaves out each row that equals an earlier one in all but its arrival.
func firstLandings(rows []*storedRow) []*storedRow {
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(a, b *storedRow) int { return a.Arrival.Compare(b.Arrival) })
	seen := make(map[Row]bool, len(rows))
	var first []*storedRow
	for _, row := range rows {
		message := row.Row
		message.Time, message.Arrival = message.Time.UTC(), time.Time{}
		if !seen[message] {
			seen[message] = true
			first = append(first, row)
		}
	}
	return first
}

func (w *World) replay(op warehouse.Replay, half bool) (warehouse.Progress, error) {
	if _, err := w.describe(op.Query, nil); err != nil {
		return warehouse.Progress{}, err
	}
	to, err := w.routeTo(op.Into, without(op.Query.Relations(), op.Boundary.Input.Table), 0)
	if err != nil {
		return warehouse.Progress{}, err
	}
	for _, name := range op.Columns {
		if !slices.ContainsFunc(to.table.Columns, func(column warehouse.Column) bool { return column.Name == name }) {
			return warehouse.Progress{}, fault.New(fault.Rejected, "%s has no column %q", op.Into, name)
		}
	}
	rows, err := w.replayed(op)
	if err != nil {
		return warehouse.Progress{}, err
	}
	if half {
		rows = rows[:(len(rows)+1)/2]
	}
	w.write(to, rows, false)
	return warehouse.Progress{Rows: int64(len(rows)), Bytes: int64(len(rows)) * RowBytes}, nil
}

// replayed returns the rows that op feeds to its query.
func (w *World) replayed(op warehouse.Replay) ([]Row, error) {
	c, err := w.captured(op.Boundary)
	if err != nil {
		return nil, err
	}
	delivered, err := w.delivered(c, op.Into)
	if err != nil {
		return nil, err
	}
	l, history := lineage(op.Boundary.Input.Lineage), c.history()
	if op.Repeats {
		history = firstLandings(history)
	}
	rows := values(slices.DeleteFunc(history, func(row *storedRow) bool {
		return delivered[row] || !l.within(row.Row, op.Slice) || !l.admitted(row.Row, op.From)
	}))
	if op.Ordered {
		slices.SortStableFunc(rows, l.compare)
	}
	return rows, nil
}
