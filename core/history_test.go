package core_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

var messageOnly = warehouse.Column{Name: "message", Type: "String"}

func since(start time.Time, selectors ...string) core.Request {
	return core.Request{Select: selectors, StartTime: start}
}

func TestARebuildThatWouldLoseHistoryNeedsConsent(t *testing.T) {
	s := builtShop(t)
	s.expire("payments", 2)
	s.refuses(selecting("paid"), "history-loss", "partition 0, offsets 0 to 1", "--start-time", "--allow-history-loss")
	s.plan(since(minute(2), "paid"))
	finds(t, s.apply(core.Request{AllowHistoryLoss: true}).Warnings, "history-loss")
	s.holds("tbl__paid", "p2", "p3")
}

func TestLossIsFoundByTimeWhereThereAreNoOffsets(t *testing.T) {
	s := newShop(t)
	s.ScriptColumns("FROM shop.raw__orders", messageOnly, warehouse.Column{Name: warehouse.ColumnTimestamp, Type: "DateTime"})
	s.apply(everything)
	s.expire("raw__orders", 2)
	s.refuses(everything, "history-loss", "from 2025-12-31T00:00:00Z to 2025-12-31T00:02:00Z")
}

func TestGapsBetweenOffsetsAreNoLoss(t *testing.T) {
	s := newShop(t)
	s.must(s.Insert(named("payments"), payment(900)))
	s.apply(everything)
	same(t, "warnings", s.apply(everything).Warnings, nil)
}

func TestRowsThatArriveDuringThePlanAreNoLoss(t *testing.T) {
	s := builtShop(t)
	var partition int64
	s.before(calls("Survey"), func() {
		partition++
		s.must(s.Insert(named("payments"), memory.Row{Message: fmt.Sprint("first of ", partition), Partition: partition}))
	})
	same(t, "warnings", s.plan(selecting("paid")).Warnings, nil)
}

func TestLossThatCannotBeKnownWarns(t *testing.T) {
	s := newShop(t)
	s.write("orders", kafka("orders", "orders", `ttl = "_replay_landed_at + INTERVAL 30 DAY"`))
	s.ScriptColumns("FROM shop.tbl__placed", messageOnly)
	s.apply(everything)
	finds(t, s.plan(everything).Warnings, "history-unknown", `model "revenue"`)
}

func TestATTLShorterThanTheHistoryWarns(t *testing.T) {
	s := newShop(t)
	s.pipeline("billing", model("paid", from("source.payments"), `ttl = "_replay_timestamp + INTERVAL 2 HOUR"`))
	finds(t, s.plan(everything).Warnings, "expired-on-arrival", `model "paid"`)
}

func TestAStartTimeNeedsASelector(t *testing.T) {
	builtShop(t).refuses(since(minute(1)), "bad-start-time", "needs a selector")
}

func TestAStartTimeDiscardsOlderRowsAndLeavesTheSource(t *testing.T) {
	s := builtShop(t)
	s.apply(since(minute(2), "placed"))
	s.holds("tbl__placed", "o2", "o3")
	s.holds("tbl__revenue", "o2", "o3")
	s.holds("raw__orders", allOrders...)

	s.apply(selecting("revenue"))
	same(t, "the start time that a reader inherits", s.relation("tbl__revenue").Mark.StartTime, minute(2))
	s.apply(everything)
	s.holds("tbl__revenue", allOrders...)
}

func TestTheFrontierOfEachMode(t *testing.T) {
	// The times are out of order: c is old, yet comes after b. Only d has landed late.
	rows := []memory.Row{
		{Message: "a", Offset: 0, Time: minute(0), Arrival: minute(1)},
		{Message: "b", Offset: 1, Time: minute(5), Arrival: minute(2)},
		{Message: "c", Offset: 2, Time: minute(1), Arrival: minute(3)},
		{Message: "d", Offset: 3, Time: minute(2), Arrival: minute(6), Partition: 1},
	}
	for _, c := range []struct {
		managed  bool
		mode     schema.ReplayMode
		want     []string
		frontier string
	}{
		{true, schema.ReplayOffsets, []string{"b", "c"}, "[{0 1}]"},
		{false, schema.ReplayOffsets, []string{"b", "c"}, "[{0 1}]"},
		{false, schema.ReplayCursor, []string{"b", "c", "d"}, "[{0 1}]"},
		{true, schema.ReplayTimestamp, []string{"b"}, "[]"},
		{false, schema.ReplayTimestamp, []string{"b"}, "[]"},
		{true, schema.ReplayLandedAt, []string{"d"}, "[]"},
	} {
		t.Run(fmt.Sprintf("%s managed=%t", c.mode, c.managed), func(t *testing.T) {
			s, source := newSite(t), sourceSpec{"events", c.managed, c.mode}
			scenario{Sources: []sourceSpec{source}, Models: []modelSpec{{Name: "seen", Driver: "source.events"}}}.declare(s)
			s.apply(everything)
			s.must(s.Insert(named(source.table()), rows...))
			for _, step := range s.apply(since(minute(5), "seen")).Steps {
				if step.Action == core.ActionBoundary {
					same(t, "the frontier", fmt.Sprint(step.Frontier.Positions), c.frontier)
				}
			}
			s.holds("tbl__seen", c.want...)
		})
	}
}

func TestAStartTimeIsAnInstantInAnyZone(t *testing.T) {
	s := builtShop(t)
	result := s.apply(since(minute(2).In(time.FixedZone("", -7*60*60)), "paid"))
	same(t, "the plan's start time", result.Plan.StartTime.Format(time.RFC3339), "2025-12-31T00:02:00Z")
	s.holds("tbl__paid", "p2", "p3")
}

func TestAStartTimeNeedsAnInputThatExistsAndHasATime(t *testing.T) {
	s := newShop(t)
	s.refuses(since(minute(1), "placed"), "bad-start-time", "ordinary apply first")
	s.ScriptColumns("FROM shop.raw__orders",
		warehouse.Column{Name: warehouse.ColumnPartition, Type: "Int32"}, warehouse.Column{Name: warehouse.ColumnOffset, Type: "Int64"})
	s.apply(everything)
	s.refuses(since(minute(1), "revenue"), "no-lineage", "Project _replay_timestamp in placed")
}

func TestRepeatingAStartTimeTakesInTheNewRows(t *testing.T) {
	s := builtShop(t)
	s.apply(since(minute(3), "paid"))
	s.must(s.Insert(named("payments"), payment(4)))
	same(t, "replayed rows", s.apply(since(minute(3), "paid")).Models[0].ReplayedRows, 2)
	s.holds("tbl__paid", "p3", "p4")
}

func TestAStartTimeMustLieWithinTheHistory(t *testing.T) {
	s := builtShop(t)
	s.apply(since(minute(-60), "paid")) // the table begins at offset 0
	s.expire("payments", 1)
	s.refuses(since(minute(-60), "paid"), "bad-start-time", "earliest start time that passes is 2025-12-31T00:01:00Z")
	s.apply(since(minute(1), "paid"))
	s.refuses(since(s.Now().Add(time.Hour), "paid"), "bad-start-time", "future")
}
