package memory_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestInsertFailsWhenATableGoesFromUnderIt(t *testing.T) {
	for _, dropped := range []string{"input", "target", "side"} {
		t.Run(dropped, func(t *testing.T) {
			b := newBench(t)
			input := b.table("input")
			b.feed(b.table("target"), input, b.table("side"))
			insert := b.BeginInsert(input, memory.Row{Message: "a"})
			b.execute(warehouse.Drop{Name: name(dropped)})
			b.table(dropped)
			b.execute(warehouse.Drain{Tables: []warehouse.Name{input}})
			if failed := b.FailedInserts(); len(failed) != 1 {
				t.Errorf("failed inserts: %v, want one", failed)
			}
			wantFault(t, insert.Finish(), fault.NotFound)
			b.holds(input)
		})
	}
}

func TestInsertFailsOnFeedsThatLeadNowhereOrInACircle(t *testing.T) {
	b := newBench(t)
	input, target := b.table("input"), b.table("target")
	b.feed(target, input)
	b.feed(input, target)
	wantFault(t, b.Insert(input), fault.Rejected)
	b.execute(warehouse.Drop{Name: target})
	wantFault(t, b.Insert(input), fault.NotFound)
}

func TestDrainFinishesOnlyInsertsThatReachItsTables(t *testing.T) {
	b := newBench(t)
	input, target := b.table("input"), b.table("target")
	b.BeginInsert(input, memory.Row{Message: "unfed"})
	b.feed(target, input)
	b.BeginInsert(input, memory.Row{Message: "fed"})
	b.execute(warehouse.Drop{Name: name("mv_target")}, warehouse.Drain{Tables: []warehouse.Name{target}})
	b.holds(input, "fed")
	b.holds(target, "fed")
}

func TestRowsRememberAJoinWithAFillingTable(t *testing.T) {
	b := newBench(t)
	input, side, joined, end := b.table("input"), b.table("side"), b.table("joined"), b.table("end")
	b.feed(joined, input, side)
	b.feed(end, joined)
	for _, filling := range []bool{true, false} {
		b.execute(warehouse.SetMark{Name: side, Mark: warehouse.Mark{Filling: filling}})
		must(t, b.Insert(input, memory.Row{}))
	}
	if rows := b.Rows(end); !rows[0].PartialJoin || rows[1].PartialJoin || b.Rows(input)[0].PartialJoin {
		t.Errorf("only the first row downstream should be partial: %+v", rows)
	}
}

func TestACycleKeepsItsFeedsUntilAPauseEndsIt(t *testing.T) {
	b := newBench(t)
	reader, landing := b.land(consumerOf("orders"))
	model := b.table("model")
	b.BeginCycle(reader)
	b.feed(model, landing)
	b.Produce("orders", memory.Row{Message: "in the cycle"})
	b.holds(landing)

	b.execute(warehouse.Pause{Consumer: reader, Record: name("pause")})
	b.Produce("orders", memory.Row{Message: "in the pause"})
	must(t, b.BeginCycle(reader).Finish())
	b.holds(landing, "in the cycle")

	b.execute(warehouse.Resume{Consumer: reader, Record: name("pause")})
	b.holds(landing, "in the cycle", "in the pause")
	b.holds(model, "in the pause")
}

func TestMessagesOfAFailedCycleAreTriedAgain(t *testing.T) {
	b := newBench(t)
	_, landing := b.land(consumerOf("orders"))
	b.feed(b.table("model"), landing)
	b.execute(warehouse.Drop{Name: name("model")})
	b.Produce("orders", memory.Row{Message: "a"})
	if len(b.FailedInserts()) == 0 {
		t.Error("the cycle did not fail")
	}
	b.execute(warehouse.Drop{Name: name("mv_model")})
	b.holds(landing, "a")
}

func TestABoundaryCanBeRemovedWithPlainDrops(t *testing.T) {
	b := newBench(t)
	input := b.table("input")
	boundary := boundaryOf(input, b.table("root"))
	b.execute(warehouse.OpenBoundary{Boundary: boundary}, warehouse.SealBoundary{Boundary: boundary})
	snapshot, err := b.port.Snapshot(t.Context(), database, nil)
	must(t, err)
	for _, r := range snapshot.Relations {
		if strings.HasPrefix(r.Name.Name, boundary.Scratch.Name) {
			b.execute(warehouse.Drop{Name: r.Name, Kind: r.Kind})
		}
	}
	must(t, b.Insert(input, memory.Row{}))
	b.execute(warehouse.OpenBoundary{Boundary: boundary})
}

// Whenever inserts begin and end, no row is missed, and no more are doubled
// than were called uncertain. Only anonymous inserts make a traced boundary so.
func TestBoundaryUnderRandomTraffic(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		b := newBench(t)
		input, roots := b.table("input"), []warehouse.Name{b.table("first"), b.table("second")}
		anonymous, boundary := rapid.Bool().Draw(r, "anonymous"), boundaryOf(input, roots...)
		var inserts []*memory.Insert
		b.Intercept(func(memory.Call) memory.Failure {
			n := len(inserts)
			inserts = append(inserts, b.BeginInsert(input, memory.Row{Message: strconv.Itoa(n), Offset: int64(n)}))
			if anonymous {
				inserts[n].Anonymous()
			}
			must(r, inserts[rapid.IntRange(0, n).Draw(r, "finished")].Finish())
			return memory.Failure{}
		})

		drain := warehouse.Drain{Tables: []warehouse.Name{input}}
		b.execute(warehouse.OpenBoundary{Boundary: boundary})
		b.feed(roots[0], input)
		b.feed(roots[1], input)
		b.execute(warehouse.SealBoundary{Boundary: boundary}, drain, warehouse.CaptureBoundary{Boundary: boundary}, drain,
			warehouse.CloseBoundary{Boundary: boundary})
		uncertain, err := b.port.CountUncertain(t.Context(), boundary)
		must(r, err)
		for _, root := range roots {
			b.execute(warehouse.Replay{Boundary: boundary, Into: root, Query: selecting(input)})
		}
		b.execute(warehouse.DiscardBoundary{Boundary: boundary}, drain)

		if (uncertain > 0) != anonymous || len(b.FailedInserts()) > 0 {
			r.Fatalf("%d rows are uncertain; failed inserts: %v", uncertain, b.FailedInserts())
		}
		for _, root := range roots {
			got := slices.Sorted(slices.Values(b.messages(root)))
			if len(got) > len(inserts)+int(uncertain) || len(slices.Compact(got)) != len(inserts) {
				r.Fatalf("%s holds %q of %d rows, %d uncertain", root, b.messages(root), len(inserts), uncertain)
			}
		}
	})
}
