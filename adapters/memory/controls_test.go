package memory_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestAnotherPluginIsNotFound(t *testing.T) {
	_, err := memory.New().Source(t.Context(), "pulsar")
	wantFault(t, err, fault.NotFound)
}

func TestAFailedReplayWritesAsFarAsItsMoment(t *testing.T) {
	broken := errors.New("broken")
	for when, want := range map[memory.Moment][]string{memory.Before: nil, memory.Midway: {"a", "b"}, memory.After: {"a", "b", "c"}} {
		b := newBench(t)
		input, root := b.table("input", memory.Row{Message: "a"}, memory.Row{Message: "b"}, memory.Row{Message: "c"}), b.table("root")
		boundary := boundaryOf(input)
		b.execute(warehouse.OpenBoundary{Boundary: boundary}, warehouse.CaptureBoundary{Boundary: boundary})
		b.Intercept(func(memory.Call) memory.Failure { return memory.Failure{Err: broken, When: when} })
		if err := b.try(warehouse.Replay{Boundary: boundary, Into: root, Query: selecting(input)}); !errors.Is(err, broken) {
			t.Errorf("got %v, want the injected error", err)
		}
		b.holds(root, want...)
	}
}

func TestCallsAreListedAndAdvanceTheClock(t *testing.T) {
	b := newBench(t)
	noon := time.Date(2030, time.May, 1, 12, 0, 0, 0, time.UTC)
	b.SetNow(noon)
	drop := warehouse.Drop{Name: name("gone")}
	b.execute(drop)
	want := []memory.Call{{Port: plugin.KindWarehouse, Method: "Claim"}, {Port: plugin.KindWarehouse, Method: "Execute", Op: drop}}
	if got := b.Calls(); !slices.Equal(got, want) {
		t.Errorf("got calls %+v, want %+v", got, want)
	}
	if got := b.Now().Sub(noon); got != time.Millisecond {
		t.Errorf("the clock gained %v", got)
	}
}

func TestScripts(t *testing.T) {
	b := newBench(t)
	query, total := selecting(b.table("orders")), warehouse.Column{Name: "total", Type: "UInt64"}
	b.ScriptColumns("shop.orders", total)
	b.ScriptRejection("orders", "no such function")
	_, err := b.port.Describe(t.Context(), "", query, nil)
	wantFault(t, err, fault.Rejected)
	err = b.port.Check(t.Context(), warehouse.Table{Engine: "MergeTree", TTL: "orders + 1"}, nil, nil)
	if fault.AttributeOf(err) != "ttl" {
		t.Errorf("got %v, want a rejection of the TTL", err)
	}

	b.ScriptRejection("orders", "")
	columns, err := b.port.Describe(t.Context(), "", query, nil)
	must(t, err)
	if !slices.Equal(columns, []warehouse.Column{total}) {
		t.Errorf("got columns %v, want the scripted one", columns)
	}
}

func TestWhatBlocksADrop(t *testing.T) {
	b := newBench(t)
	table := b.table("table", memory.Row{Offset: 1}, memory.Row{Offset: 2})
	b.SetServer(warehouse.Server{MaxDropBytes: memory.RowBytes})
	wantFault(t, b.try(warehouse.Drop{Name: table}), fault.Rejected)
	if n := b.DeleteRows(table, func(row memory.Row) bool { return row.Offset < 2 }); n != 1 {
		t.Errorf("deleted %d rows, want 1", n)
	}
	b.Add(warehouse.Relation{Name: name("lookup"), Kind: warehouse.KindDictionary, Reads: []warehouse.Name{table}})
	wantFault(t, b.try(warehouse.Drop{Name: table}), fault.Rejected)
	b.execute(warehouse.Drop{Name: name("lookup")}, warehouse.Drop{Name: table})
}

func TestQueryCountsAndRefusesOtherSQL(t *testing.T) {
	b := newBench(t)
	b.table("orders", memory.Row{}, memory.Row{})
	rows, err := b.Read(t.Context(), sqltext.Text("select count() from shop.orders -- all"))
	must(t, err)
	if got := rows.Values[0][0].Text; got != "2" {
		t.Errorf("counted %s rows, want 2", got)
	}
	_, err = b.Read(t.Context(), sqltext.Text("SELECT * FROM orders LIMIT 1"))
	wantFault(t, err, fault.Unsupported)
}
