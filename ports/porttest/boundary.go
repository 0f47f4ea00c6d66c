package porttest

import (
	"slices"
	"strings"
	"time"

	"github.com/streambuild/stb/ports/warehouse"
)

func input(table warehouse.Name, lineage warehouse.Lineage) warehouse.Input {
	return warehouse.Input{Table: table, Columns: rowColumns(), Lineage: lineage}
}

func replay(b warehouse.Boundary, into warehouse.Name) warehouse.Replay {
	op := warehouse.Replay{Boundary: b, Into: into, Query: selectAll(b.Input.Table), Threads: 2}
	for _, column := range b.Input.Columns {
		op.Columns = append(op.Columns, column.Name)
	}
	return op
}

func (s *site) boundary(table warehouse.Name, lineage warehouse.Lineage, cut warehouse.Cut, traced ...warehouse.Name) warehouse.Boundary {
	scratch := s.name(warehouse.MetadataPrefix + "boundary_" + s.owner)
	return warehouse.Boundary{Scratch: scratch, Input: input(table, lineage), Cut: cut, Traced: traced}
}

// quietBoundary returns a captured boundary that saw no traffic.
func (s *site) quietBoundary(table warehouse.Name, lineage warehouse.Lineage, cut warehouse.Cut) warehouse.Boundary {
	s.t.Helper()
	b := s.boundary(table, lineage, cut)
	s.execute(warehouse.OpenBoundary{Boundary: b}, warehouse.SealBoundary{Boundary: b})
	s.capture(b)
	return b
}

// capture takes a sealed boundary to where it can be replayed.
func (s *site) capture(b warehouse.Boundary) {
	s.t.Helper()
	drain := warehouse.Drain{Tables: []warehouse.Name{b.Input.Table}}
	s.execute(drain, warehouse.CaptureBoundary{Boundary: b}, drain, warehouse.CloseBoundary{Boundary: b})
}

func (s *site) divide(b warehouse.Boundary, sliceRows int64) warehouse.History {
	s.t.Helper()
	history, err := s.port.Divide(s.t.Context(), b, time.Time{}, sliceRows)
	must(s.t, "Divide", err)
	return history
}

func (s *site) settled(b warehouse.Boundary) int64 {
	s.t.Helper()
	count, err := s.port.CountSettled(s.t.Context(), b)
	must(s.t, "CountSettled", err)
	return count
}

func (s *site) uncertain(b warehouse.Boundary) int64 {
	s.t.Helper()
	count, err := s.port.CountUncertain(s.t.Context(), b)
	must(s.t, "CountUncertain", err)
	return count
}

// The rows of a busy boundary, named for when their inserts begin.
const (
	longBefore   = "long before"
	beforeOpen   = "before the open"
	beforeFeeds  = "before the feeds"
	betweenFeeds = "between the feeds"
	afterSeal    = "after the seal"
	afterCapture = "after the capture"
)

// onceEach returns every message of a busy boundary, and then those doubled.
func onceEach(doubled ...string) []string {
	return append([]string{longBefore, beforeOpen, beforeFeeds, betweenFeeds, afterSeal, afterCapture}, doubled...)
}

// busyBoundary rebuilds two roots with an insert beginning at each step, and
// returns the number of uncertain rows.
func (s *site) busyBoundary(lineage warehouse.Lineage, traced bool) (first, second warehouse.Name, uncertain int64) {
	table := s.table("input", row(longBefore, 0, 0, 0))
	first, second = s.table("first"), s.table("second")
	b := s.boundary(table, lineage, offsetCut(0))
	b.Cut.Time = at(1)
	if traced {
		b.Traced = []warehouse.Name{first, second}
	}

	open := []func() error{s.begin(table, row(beforeOpen, 0, 1, 1))}
	s.execute(warehouse.OpenBoundary{Boundary: b})
	open = append(open, s.begin(table, row(beforeFeeds, 0, 2, 2)))
	s.feed(table, first)
	open = append(open, s.begin(table, row(betweenFeeds, 0, 3, 3)))
	s.feed(table, second)
	s.execute(warehouse.SealBoundary{Boundary: b})
	open = append(open, s.begin(table, row(afterSeal, 0, 4, 4)))
	slices.Reverse(open) // inserts need not end in the order in which they began
	equal(s.t, "rows when the Drain returned", len(s.drain(table, open...)), 5)

	s.execute(warehouse.CaptureBoundary{Boundary: b})
	s.drain(table, s.begin(table, row(afterCapture, 0, 5, 5)))
	s.execute(warehouse.CloseBoundary{Boundary: b}, warehouse.CloseBoundary{Boundary: b})

	equal(s.t, "settled rows", s.settled(b), 1)
	uncertain = s.uncertain(b)
	s.execute(replay(b, first), replay(b, second), warehouse.DiscardBoundary{Boundary: b})
	s.holds(table, onceEach()...)
	return first, second, uncertain
}

func tracedBoundary(s *site) {
	first, second, uncertain := s.busyBoundary(byOffset(), true)
	equal(s.t, "uncertain rows", uncertain, 0)
	s.holds(first, onceEach()...)
	s.holds(second, onceEach()...)
}

func untracedBoundary(s *site) {
	first, second, uncertain := s.busyBoundary(byArrival(), false)
	equal(s.t, "uncertain rows: those begun between open and seal", uncertain, 2)
	s.holds(first, onceEach(betweenFeeds)...)
	s.holds(second, onceEach()...)
}

func boundaryWithoutOffsets(s *site) {
	first, second, uncertain := s.busyBoundary(byTime(), false)
	equal(s.t, "uncertain rows: all begun between open and capture", uncertain, 3)
	s.holds(first, onceEach(betweenFeeds, afterSeal)...)
	s.holds(second, onceEach(afterSeal)...)
}

func lateSettledRow(s *site) {
	table, root := s.table("input", row("early", 0, 5, 0)), s.table("root")
	b := s.boundary(table, byOffset(), offsetCut(5), root)
	s.execute(warehouse.OpenBoundary{Boundary: b})
	s.feed(table, root)
	s.execute(warehouse.SealBoundary{Boundary: b})
	s.insert(table, row("late", 0, 4, 1))
	s.capture(b)
	equal(s.t, "settled rows", s.settled(b), 2)
	equal(s.t, "uncertain rows", s.uncertain(b), 1)
	s.execute(replay(b, root))
	equal(s.t, "distinct messages", slices.Compact(s.messages(root)), []string{"early", "late"})
}

func discardAtAnyStage(s *site) {
	table, root := s.table("input"), s.table("root")
	b, before := s.boundary(table, byOffset(), offsetCut(0), root), s.names()
	stages := []warehouse.Op{
		warehouse.OpenBoundary{Boundary: b}, warehouse.SealBoundary{Boundary: b},
		warehouse.CaptureBoundary{Boundary: b}, warehouse.CloseBoundary{Boundary: b},
	}
	for reached := range len(stages) + 1 {
		s.execute(stages[:reached]...)
		for _, name := range s.names() {
			if !slices.Contains(before, name) && !strings.HasPrefix(name, b.Scratch.Name) {
				s.t.Errorf("the temporary relation %q lacks the boundary's prefix", name)
			}
		}
		s.execute(warehouse.DiscardBoundary{Boundary: b})
		equal(s.t, "relations after DiscardBoundary", s.names(), before)
	}
	s.insert(table, row("a", 0, 0, 0))
	s.holds(table, "a")
}
