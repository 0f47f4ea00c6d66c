package porttest

import (
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

func byOffset() warehouse.Lineage {
	return warehouse.Lineage{Partition: warehouse.ColumnPartition, Offset: warehouse.ColumnOffset, Time: warehouse.ColumnTimestamp}
}

func byArrival() warehouse.Lineage {
	lineage := byOffset()
	lineage.Arrival = warehouse.ColumnLandedAt
	return lineage
}

func byTime() warehouse.Lineage { return warehouse.Lineage{Time: warehouse.ColumnTimestamp} }

// offsetCut settles partition 0 up to offset, and nothing of any other.
func offsetCut(offset int64) warehouse.Cut {
	return warehouse.Cut{Offsets: []warehouse.Position{{Offset: offset}}}
}

// history creates an input whose offsets and times disagree about order.
func (s *site) history() warehouse.Name {
	return s.table("input",
		row("a", 0, 10, 1), row("b", 0, 11, 5), row("c", 0, 14, 3), timeless("d", 0, 15),
		row("e", 2, 7, 2),
	)
}

func survey(s *site) {
	t, table := s.t, s.history()
	expect := func(what string, lineage warehouse.Lineage, since time.Time, want ...warehouse.Partition) {
		t.Helper()
		got, err := s.port.Survey(t.Context(), input(table, lineage), since)
		must(t, "Survey", err)
		equal(t, "the server's clock is read", got.Now.After(at(0)), true)
		equal(t, what, inUTC(got.Partitions), want)
	}
	first := warehouse.Partition{Rows: 4, Lowest: 10, Highest: 15, Earliest: at(1), Latest: at(5)}
	second := warehouse.Partition{ID: 2, Rows: 1, Lowest: 7, Highest: 7, Earliest: at(2), Latest: at(2)}
	expect("partitions", byOffset(), time.Time{}, first, second)
	first.RowsSince, first.Frontier = 2, 11
	expect("frontiers", byOffset(), at(3).In(time.FixedZone("east", 5*60*60)), first, second)
	expect("with times alone", byTime(), at(3), warehouse.Partition{Rows: 5, Earliest: at(1), Latest: at(5), RowsSince: 2})
	expect("with a cursor alone", warehouse.Lineage{Offset: warehouse.ColumnOffset}, time.Time{},
		warehouse.Partition{Rows: 5, Lowest: 7, Highest: 15})

	table = s.table("timeless")
	expect("an empty table", byOffset(), at(3))
	s.insert(table, timeless("a", 0, 1))
	expect("times that are all NULL", byOffset(), at(3), warehouse.Partition{Rows: 1, Lowest: 1, Highest: 1})

	missing := s.boundary(s.name("missing"), byOffset(), offsetCut(0))
	_, err := s.port.Survey(t.Context(), missing.Input, time.Time{})
	wantFault(t, "Survey of a missing table", err, fault.NotFound)
	_, err = s.port.CountSettled(t.Context(), missing)
	wantFault(t, "CountSettled of a missing table", err, fault.NotFound)
}

func inUTC(partitions []warehouse.Partition) []warehouse.Partition {
	var converted []warehouse.Partition
	for _, partition := range partitions {
		partition.Earliest, partition.Latest = partition.Earliest.UTC(), partition.Latest.UTC()
		converted = append(converted, partition)
	}
	return converted
}

func cuts(s *site) {
	table, cut := s.history(), offsetCut(11)
	cut.Time = at(3)
	equal(s.t, "settled by arrival: a, d, e", s.settled(s.boundary(table, byArrival(), cut)), 3)
	equal(s.t, "settled by offset: a, b", s.settled(s.boundary(table, byOffset(), cut)), 2)
	equal(s.t, "settled with no partition listed", s.settled(s.boundary(table, byOffset(), warehouse.Cut{})), 0)
	cut.Time = at(2)
	equal(s.t, "settled by time: a", s.settled(s.boundary(table, byTime(), cut)), 1)
}

func slicesHoldEveryRow(s *site) {
	const count = 40
	rows, want := []Row{timeless("timeless", 1, 3)}, []string{"timeless"}
	for i := range count {
		rows, want = append(rows, row(strconv.Itoa(i), 0, int64(i), i)), append(want, strconv.Itoa(i))
	}
	table, root, downstream := s.table("input", rows...), s.table("root"), s.table("downstream")
	s.feed(root, downstream)
	cut := offsetCut(count / 2)
	cut.Time = at(count / 2)

	for _, lineage := range []warehouse.Lineage{byOffset(), byTime()} {
		b := s.quietBoundary(table, lineage, cut)
		history := s.divide(b, count/4)
		if len(history.Slices) < 2 || !rising(history.Slices) {
			s.t.Errorf("the %d slices are too few or out of order", len(history.Slices))
		}
		var surveyed int64
		for _, partition := range history.Survey.Partitions {
			surveyed += partition.Rows
		}
		equal(s.t, "rows in the history", surveyed, count+1)
		for _, slice := range history.Slices {
			op := replay(b, root)
			op.Slice = slice
			s.replayWithProgress(op)
		}
		s.holds(root, want...)
		s.holds(downstream, want...)
		s.execute(warehouse.DiscardBoundary{Boundary: b}, warehouse.Truncate{Name: root}, warehouse.Truncate{Name: downstream})
	}
}

func rising(all []warehouse.Slice) bool {
	for i := 1; i < len(all); i++ {
		if end, start := all[i-1].Through, all[i].After; end == nil || start == nil || *end > *start {
			return false
		}
	}
	return true
}

func (s *site) replayWithProgress(op warehouse.Replay) {
	s.t.Helper()
	var latest atomic.Int64
	before := len(s.messages(op.Into))
	total, err := s.port.Execute(s.t.Context(), s.owner, op, func(p warehouse.Progress) { latest.Store(p.Rows) })
	must(s.t, "Replay", err)
	if written := int64(len(s.messages(op.Into)) - before); total.Rows < max(written, latest.Load()) {
		s.t.Errorf("a replay wrote %d rows and reported %d on the way, but %d in the end", written, latest.Load(), total.Rows)
	}
}

func emptyHistory(s *site) {
	b := s.quietBoundary(s.table("input"), byOffset(), warehouse.Cut{})
	history := s.divide(b, 10)
	equal(s.t, "slices", len(history.Slices), 1)
	equal(s.t, "partitions", len(history.Survey.Partitions), 0)
	equal(s.t, "uncertain rows", s.uncertain(b), 0)
}

func frontiers(s *site) {
	b, root := s.quietBoundary(s.history(), byOffset(), offsetCut(11)), s.table("root")
	expect := func(from warehouse.Frontier, want ...string) {
		s.t.Helper()
		op := replay(b, root)
		op.From = from
		s.execute(warehouse.Truncate{Name: root}, op)
		s.holds(root, want...)
	}
	expect(warehouse.Frontier{}, "a", "b", "c", "d", "e")
	expect(warehouse.Frontier{Time: at(3)}, "b", "c")
	expect(warehouse.Frontier{Time: at(3), ByOffset: true, Offsets: []warehouse.Position{{Offset: 11}}}, "b", "c", "d")
	expect(warehouse.Frontier{Time: at(9), ByOffset: true})
}

func repeats(s *site) {
	again := row("twice", 0, 0, 0)
	again.Arrival = at(9)
	// A recreated topic gives another message an offset that was used before.
	table := s.table("input", row("twice", 0, 0, 0), row("once", 0, 1, 1), row("reused offset", 0, 1, 2), again)
	b := s.boundary(table, byArrival(), warehouse.Cut{Time: at(5)})
	b.Input.Messages = true
	s.execute(warehouse.OpenBoundary{Boundary: b}, warehouse.SealBoundary{Boundary: b})
	s.capture(b)
	equal(s.t, "Repeats", s.divide(b, 10).Repeats, true)

	all, first := s.table("all"), s.table("first")
	op := replay(b, first)
	op.Repeats = true
	s.execute(replay(b, all), op)
	s.holds(all, "twice", "twice", "once", "reused offset")
	s.holds(first, "twice", "once", "reused offset")
	rows, err := s.read(selectAll(first))
	must(s.t, "Query", err)
	equal(s.t, "the second landing was replayed", slices.ContainsFunc(rows.Values, func(cells []warehouse.Cell) bool {
		return cells[len(cells)-1].Text == "2025-03-01 12:00:09.250"
	}), false)
}

func orderedReplay(s *site) {
	table, log := s.table("input", row("fourth", 0, 4, 0), row("second", 0, 2, 0)), rowTable(s.name("log"))
	s.insert(table, row("third", 0, 3, 0), row("first", 0, 1, 0))
	log.Engine, log.OrderBy = "TinyLog", nil // it reads back in the order of writing
	op := replay(s.quietBoundary(table, byOffset(), offsetCut(2)), log.Name)
	op.Ordered = true
	s.execute(warehouse.CreateTable{Table: log, Mark: mark(warehouse.RoleModel)}, op)
	rows, err := s.read(selectAll(log.Name))
	must(s.t, "Query", err)
	equal(s.t, "the order of writing", firstColumn(rows), []string{"first", "second", "third", "fourth"})
}
