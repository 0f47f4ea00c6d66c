package core_test

import (
	"bytes"
	"testing"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestAnAdoptedTableIsChecked(t *testing.T) {
	for want, alter := range map[string]func(*warehouse.Relation){
		"does not exist":             func(r *warehouse.Relation) { r.Name.Name = "payment" },
		`no column "_replay_offset"`: func(r *warehouse.Relation) { r.Columns = r.Columns[:3] },
		"It must be an integer":      func(r *warehouse.Relation) { r.Columns[3].Type = "String" },
		"It must be a DateTime":      func(r *warehouse.Relation) { r.Columns[1].Type = "UInt32" },
		"must itself hold every row": func(r *warehouse.Relation) { r.Engine = "Distributed" },
	} {
		s := newShop(t)
		table := s.relation("payments")
		s.execute(warehouse.Drop{Name: table.Name})
		alter(&table)
		s.Add(table)
		s.refuses(everything, "bad-adopted-table", want)
	}
}

func TestSourcesAreCreatedOnceAndThenKept(t *testing.T) {
	s := builtShop(t)
	s.holds("raw__orders", allOrders...)
	before := make(map[string]warehouse.Relation)
	for _, name := range []string{"raw__orders", "kafka__orders", "mv__orders", "payments"} {
		before[name] = s.relation(name)
	}
	s.apply(selecting("orders", "payments"))
	for name, want := range before {
		same(t, name, s.relation(name), want)
	}
}

func TestAMissingPartOfASourceIsMadeAgain(t *testing.T) {
	s := builtShop(t)
	s.execute(warehouse.Drop{Name: named("mv__orders")})
	s.Produce("orders", memory.Row{Message: "o4"})
	s.apply(everything)
	s.holds("tbl__revenue", "o0", "o1", "o2", "o3", "o4")
}

func TestASourceThatBecameAnotherIsRefusedWithBothValues(t *testing.T) {
	s := builtShop(t)
	s.CreateTopic("purchases", 1)
	s.write("orders", kafka("orders", "purchases"))
	s.refuses(everything, "source-drift", `it is "orders"`, `declares "purchases"`)
	s.write("orders", kafka("orders", "orders", `consumer_group = "mine"`))
	s.refuses(everything, "source-drift", "stb.shop.shop.orders", `"mine"`)
	s.write("orders", block(`source "kafka" "orders"`, `brokers = ["other:9092"]`, `topic = "orders"`))
	s.refuses(everything, "source-drift", "broker:9092", "other:9092")

	s.write("orders", kafka("orders", "orders"))
	s.Add(warehouse.Relation{Name: named("raw__orders"), Columns: []warehouse.Column{{Name: "payload", Type: "JSON"}}})
	s.refuses(everything, "source-drift", "payload JSON", "message String")
}

func TestAHarmlessChangeOfASourceOnlyWarns(t *testing.T) {
	s := builtShop(t)
	before := s.relation("raw__orders")
	s.write("orders", kafka("orders", "orders", `ttl = "_replay_landed_at + INTERVAL 1 DAY"`))
	finds(t, s.apply(everything).Warnings, "source-drift", "ttl")
	same(t, "the landing table", s.relation("raw__orders"), before)
}

func TestAnUnknownTopicIsRefusedAndAnUnreachableBrokerWarns(t *testing.T) {
	s := newShop(t)
	s.write("more", kafka("clicks", "clicks"))
	says(t, s.refuses(everything, "source-failed", `"clicks" does not exist`).Location.Source, "topic =")
	s.fail(func(call memory.Call) bool { return call.Port == plugin.KindSource && call.Method == "Check" }, memory.Before)
	finds(t, s.apply(everything).Warnings, "source-failed", "could not be checked")
}

func TestTwoConsumersNeverShareAGroup(t *testing.T) {
	const group = `consumer_group = "g"`
	s := newSite(t)
	s.CreateTopic("orders", 2)
	s.write("sources", kafka("old", "orders", group), kafka("twin", "orders", group))
	s.pipeline("p", model("a", from("source.old")), model("b", from("source.twin")))
	s.refuses(everything, "shared-group", `source "old"`, `source "twin"`)

	s.apply(selecting("a"))
	s.write("sources", kafka("renamed", "orders", group))
	s.pipeline("p", model("a", from("source.renamed")))
	s.refuses(everything, "shared-group", "DROP TABLE shop.kafka__old")
	s.execute(warehouse.Drop{Name: named("kafka__old")})
	s.apply(everything)
}

func TestAnotherProjectsSourceIsTakenOverOnlyByAnUpdate(t *testing.T) {
	s := builtShop(t)
	s.files["stb.hcl"].Data = bytes.Replace(s.files["stb.hcl"].Data, []byte(`project "shop"`), []byte(`project "store"`), 1)
	s.refuses(everything, "foreign-relation", `belongs to the project "shop"`, "stb source update orders")
	_, err := s.open().UpdateSource(t.Context(), "orders", func(*core.SourceUpdate) error { return nil })
	s.must(err)
	s.apply(core.Request{TakeOver: []string{"tbl__placed", "mv__placed", "tbl__revenue", "mv__revenue", "view__top", "tbl__paid", "mv__paid"}})
	s.holds("tbl__revenue", allOrders...)
}
