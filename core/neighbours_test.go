package core_test

import (
	"testing"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestAnOrphanKeepsItsRowsAndLosesItsFeedWhenItsInputIsRebuilt(t *testing.T) {
	for name, members := range map[string][]string{
		"deleted":            {placed},
		"renamed":            {placed, model("takings", from("model.placed"))},
		"turned into a view": {placed, view("revenue", from("model.placed"))},
	} {
		t.Run(name, func(t *testing.T) {
			s := builtShop(t)
			s.pipeline("sales", members...)
			var orphans []string
			for _, orphan := range s.apply(selecting("paid")).Plan.Orphans {
				orphans = append(orphans, orphan.Name)
			}
			same(t, "orphans", orphans, []string{"mv__revenue", "tbl__revenue", "view__top"})
			same(t, "the feed after a rebuild elsewhere", s.relation("mv__revenue").Kind, warehouse.KindMaterializedView)

			first := s.apply(everything).Plan.Steps
			for first[0].Action == core.ActionRehearse {
				first = first[1:]
			}
			says(t, first[0].Relation+": "+first[0].Reason, "mv__revenue: it is an orphan")
			s.Produce("orders", memory.Row{Message: "o4"})
			s.holds("tbl__revenue", allOrders...)
			s.isTidy()
		})
	}
}

func TestAnOrphanThatJoinsARebuiltTableBreaksNoInsert(t *testing.T) {
	s := newShop(t)
	s.pipeline("reports", model("matched", from("source.payments", "model.revenue")))
	s.apply(everything)
	s.pipeline("reports")
	slow := s.BeginInsert(named("payments"), payment(4))
	s.apply(selecting("revenue"))
	s.must(slow.Finish())
	s.holds("tbl__paid", "p0", "p1", "p2", "p3", "p4")
}

func TestAViewDoesNotDropTheRowsOfTheModelThatItReplaces(t *testing.T) {
	s := builtShop(t)
	s.pipeline("billing", block(`view "paid"`, `relation_name = "tbl__paid"`, `sql = "SELECT * FROM ${source.payments}"`))
	s.refuses(everything, "foreign-relation", "rows of a former model")
}

func TestAStrangersDependantBlocksTheRebuild(t *testing.T) {
	outside := warehouse.Name{Database: "finance", Name: "mirror"}
	for way, dependant := range map[string]warehouse.Relation{
		"DROP VIEW finance.mirror":       {Name: outside, Kind: warehouse.KindMaterializedView, Trigger: named("tbl__revenue")},
		"Remove that default":            {Name: outside, Reads: []warehouse.Name{named("tbl__revenue")}},
		"DROP DICTIONARY finance.mirror": {Name: outside, Kind: warehouse.KindDictionary, Reads: []warehouse.Name{named("tbl__revenue")}},
	} {
		s := builtShop(t)
		s.Add(dependant)
		s.refuses(selecting("placed"), "foreign-dependant", "shop.tbl__revenue", way)
		s.apply(selecting("paid"))
	}
}

func TestALiveModelThatStillReadsARebuiltTableMustBeSelected(t *testing.T) {
	s := builtShop(t)
	s.pipeline("sales", placed, model("revenue", from("source.orders")), top)
	s.refuses(selecting("placed"), "stale-reader", "--select revenue")
	s.apply(selecting("placed", "revenue"))
	s.holds("tbl__revenue", allOrders...)
}
