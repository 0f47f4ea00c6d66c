package core_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

func TestASlowInsertArrivesOnceWheneverItBegins(t *testing.T) {
	s := builtShop(t)
	var mu sync.Mutex
	var slow []*memory.Insert
	s.before(calls("Execute"), func() {
		mu.Lock()
		defer mu.Unlock()
		slow = append(slow, s.BeginInsert(named("payments"), payment(4+len(slow))))
	})
	result := s.apply(selecting("paid"))
	for _, insert := range slow {
		s.must(insert.Finish())
	}
	same(t, "delivery", result.Models[0].Delivery, core.Exact)
	s.holds("tbl__paid", s.messages("payments")...)
}

func TestABoundaryInDoubtIsTriedAgain(t *testing.T) {
	s := builtShop(t)
	s.SetServer(warehouse.Server{Cores: 1}) // with no pause, a cycle can begin in mid-boundary
	s.before(is[warehouse.SealBoundary], sync.OnceFunc(func() { s.Produce("orders", memory.Row{Message: "o4"}) }))
	same(t, "delivery", outcomes(s.apply(selecting("placed")))["revenue"].Delivery, core.Exact)
	s.holds("tbl__revenue", "o0", "o1", "o2", "o3", "o4")
	s.isTidy()
}

func TestDoubtThatRemainsIsReportedDownstreamAndMissesNothing(t *testing.T) {
	s := newShop(t)
	s.pipeline("reports", model("matched", from("source.orders", "model.paid")))
	next := 4
	s.before(is[warehouse.SealBoundary], func() {
		s.must(s.BeginInsert(named("payments"), payment(next)).Anonymous().Finish())
		next++
	})
	models := outcomes(s.apply(everything))
	same(t, "the delivery of paid", models["paid"].Delivery, core.AtLeastOnce)
	says(t, models["paid"].Reason, "cannot be told apart")
	says(t, models["matched"].Reason, "its input paid")
	same(t, "the delivery of an unrelated model", models["placed"].Delivery, core.Exact)
	same(t, "distinct rows", slices.Compact(s.messages("tbl__paid")), s.messages("payments"))
}

func TestTimestampModeOfAnAdoptedTableNeverClaimsToBeExact(t *testing.T) {
	s := newShop(t)
	s.write("payments", s.adopt("payments", schema.ReplayTimestamp))
	s.must(s.Insert(named("payments"),
		memory.Row{Message: "future", Time: s.Now().AddDate(1, 0, 0)}, memory.Row{Message: "null"}, memory.Row{Message: "old", Time: epoch}))
	outcome := s.apply(selecting("paid")).Models[0]
	same(t, "delivery", outcome.Delivery, core.AtLeastOnce)
	says(t, outcome.Reason, "timestamp mode")
	s.holds("tbl__paid", "future", "null", "old")
}

func TestAMessageThatLandedTwiceIsReplayedOnceAndAReusedOffsetIsKept(t *testing.T) {
	s := builtShop(t)
	s.must(s.Insert(named("raw__orders"),
		memory.Row{Message: "o0", Offset: 0, Time: minute(0)}, memory.Row{Message: "reborn", Offset: 1, Time: minute(9)}))
	s.apply(everything)
	s.holds("tbl__revenue", "o0", "o1", "o2", "o3", "reborn")
}

func TestASideInputIsCompleteBeforeItIsJoined(t *testing.T) {
	s := newShop(t)
	s.pipeline("reports",
		model("matched", from("model.placed", "model.paid")),
		model("shares", from("model.placed", "model.revenue"))) // revenue comes from its driver
	s.apply(everything)
	for _, table := range []string{"tbl__matched", "tbl__shares"} {
		s.holds(table, allOrders...)
		if slices.ContainsFunc(s.Rows(named(table)), func(row memory.Row) bool { return row.PartialJoin }) {
			t.Errorf("%s has joined a part-filled table", table)
		}
	}
}

// largePayments has so many rows that only the newest are in a boundary's tail.
func largePayments(t *testing.T, n int) *site {
	s := newShop(t)
	rows := make([]memory.Row, n)
	for i := range rows {
		rows[i] = memory.Row{Message: fmt.Sprint(i), Offset: int64(10 + i), Time: epoch}
	}
	s.must(s.Insert(named("payments"), rows...))
	return s
}

func TestALargeHistoryIsReplayedInSlices(t *testing.T) {
	t.Parallel()
	const rows = 100_001
	s := largePayments(t, rows)
	s.SetServer(warehouse.Server{Cores: 1, QueryMemory: 1 << 20})
	replays := 0
	s.before(is[warehouse.Replay], func() { replays++ })
	same(t, "delivery", s.apply(selecting("paid")).Models[0].Delivery, core.Exact)
	same(t, "slices", replays, 2)
	same(t, "rows", s.relation("tbl__paid").Rows, rows+4)
}

func TestARowFarOutOfOrderDuringTheReplayIsReported(t *testing.T) {
	t.Parallel()
	s := largePayments(t, 21_000)
	s.before(is[warehouse.Replay], func() { s.must(s.Insert(named("payments"), payment(5))) })
	outcome := s.apply(selecting("paid")).Models[0]
	same(t, "delivery", outcome.Delivery, core.AtLeastOnce)
	says(t, outcome.Reason, "during the replay")
}
