package core_test

import (
	"testing"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestWhatTheWarehouseRejectsFailsBeforeTheFirstDrop(t *testing.T) {
	for _, c := range []struct{ declared, code, line string }{
		{model("paid", "SELECT typo FROM ${source.payments}"), "bad-sql", "SELECT typo"},
		{model("paid", from("source.payments"), `engine = "MergeTea"`), "bad-table", "engine ="},
		{model("paid", from("source.payments"), `order_by = ["typo"]`), "bad-table", "order_by ="},
		{model("paid", from("source.payments"), `column "mesage" { codec = "ZSTD" }`), "bad-table", "mesage"},
		{view("totals", "SELECT typo FROM ${source.payments}"), "bad-sql", "SELECT typo"},
	} {
		s := builtShop(t)
		s.ScriptRejection("typo", "unknown identifier `typo`")
		s.pipeline("billing", c.declared)
		says(t, s.refuses(everything, c.code).Location.Source, c.line)
	}
}

func TestATableThatFailsItsRehearsalDropsNothing(t *testing.T) {
	s := builtShop(t)
	s.pipeline("billing", model("paid", from("source.payments"), "settings = { nonsense = 1 }"))
	s.Intercept(func(call memory.Call) memory.Failure {
		if is[warehouse.Rehearse](call) {
			return memory.Failure{Err: fault.New(fault.Rejected, "unknown setting nonsense")}
		}
		return memory.Failure{}
	})
	s.refuses(everything, "bad-table", "unknown setting nonsense", "Nothing was dropped")
}

func TestAReplayInputNeedsLineageAndItsOwnRows(t *testing.T) {
	s := newShop(t)
	s.pipeline("sales", model("placed", from("source.orders"), `engine = "SummingMergeTree"`), revenue)
	s.apply(everything)
	s.refuses(selecting("revenue"), "no-lineage", "merges old rows with new ones")

	s.pipeline("sales", placed, revenue)
	s.ScriptColumns("FROM shop.raw__orders", messageOnly)
	s.apply(everything)
	s.refuses(selecting("revenue"), "no-lineage", "has no lineage columns", "--select placed")
}

func TestATableOverTheDropLimitIsRefused(t *testing.T) {
	s := builtShop(t)
	s.SetServer(warehouse.Server{MaxDropBytes: 3 * memory.RowBytes})
	s.refuses(selecting("paid"), "drop-limit", "tbl__paid", "max_table_size_to_drop")
}

func TestAStrangersTableIsReplacedOnlyIfItMatchesOrIsTakenOver(t *testing.T) {
	s := newShop(t)
	s.Add(warehouse.Relation{Name: named("tbl__paid"), Columns: []warehouse.Column{messageOnly}})
	s.refuses(everything, "foreign-relation", "--take-over tbl__paid")
	s.refuses(core.Request{TakeOver: []string{"paid"}}, "foreign-relation")
	finds(t, s.apply(core.Request{TakeOver: []string{"tbl__paid", "tbl__payd"}}).Warnings, "foreign-relation", "tbl__payd names nothing")
	s.holds("tbl__paid", allPayments...)

	table := s.relation("tbl__paid")
	table.Mark.Project = "warehouse"
	s.Add(table)
	s.refuses(everything, "foreign-relation", "belongs to the project warehouse")
	table.Mark = nil
	s.Add(table)
	s.apply(everything)
	s.holds("tbl__paid", allPayments...)
}

func TestAFormerSourceCannotBeTakenOver(t *testing.T) {
	s := builtShop(t)
	s.write("orders")
	s.pipeline("sales", model("copy", from("source.payments"), `relation_name = "raw__orders"`))
	s.refuses(core.Request{TakeOver: []string{"raw__orders"}}, "foreign-relation", "never replaces a source")
}

func TestAVirtualLayoutIsRefused(t *testing.T) {
	for _, relation := range []warehouse.Relation{
		{Name: named("_streambuild_virtual_deployments")},
		{Name: named("tbl__paid"), Kind: warehouse.KindView, Reads: []warehouse.Name{named("tbl__paid__20260101")}},
	} {
		s := newShop(t)
		s.Add(relation)
		s.refuses(core.Request{TakeOver: []string{relation.Name.Name}}, "virtual-layout", "another database")
	}
}

func TestAMarkFromANewerReleaseIsRefused(t *testing.T) {
	s := newShop(t)
	s.Add(warehouse.Relation{Name: named("tbl__other"), Mark: &warehouse.Mark{Format: warehouse.MarkFormat + 1}})
	s.refuses(everything, "newer-format", "Upgrade")
}
