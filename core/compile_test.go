package core_test

import (
	"testing"

	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/schema"
)

func (s *site) validate() schema.Diagnostics {
	findings, err := s.open().Validate(s.t.Context())
	s.must(err)
	return findings
}

func TestMistakesInAModel(t *testing.T) {
	for name, c := range map[string]struct{ sql, code, text string }{
		"two drivers":          {"SELECT * FROM ${model.placed} JOIN ${model.paid} USING id", "bad-input", `two driving inputs, "placed" and "paid"`},
		"no driver":            {"SELECT * FROM ${reference(model.placed)}", "bad-input", "no driving input"},
		"driver in a comment":  {"SELECT 1 -- FROM ${model.placed}", "bad-input", "no driving input"},
		"driver not leftmost":  {"SELECT * FROM ${reference(model.paid)} JOIN ${model.placed} USING id", "bad-input", "not the first table"},
		"driver in a late CTE": {"WITH p AS (SELECT * FROM ${model.placed}) SELECT * FROM numbers(1), p", "bad-input", "not the first table"},
		"driver twice":         {from("model.placed", "model.placed"), "partial-query", "twice"},
		"driver's CTE twice":   {"WITH p AS (SELECT * FROM ${model.placed}) SELECT * FROM p JOIN p AS q USING id", "partial-query", "twice"},
		"union":                {"SELECT * FROM ${model.placed} UNION ALL SELECT * FROM ${reference(model.paid)}", "partial-query", "UNION"},
		"union in a CTE":       {"WITH p AS (SELECT 1 FROM ${model.placed} UNION ALL SELECT 2) SELECT * FROM p", "partial-query", "UNION"},
		"final":                {"SELECT * FROM ${model.placed} FINAL", "partial-query", "FINAL"},
		"a view as the driver": {from("view.top"), "bad-input", `reads view "top"`},
		"a view as a side":     {from("model.placed", "view.top"), "bad-input", `reads view "top"`},
		"two statements":       {"SELECT * FROM ${model.placed}; SELECT 1", "bad-sql", "more than one statement"},
		"open bracket":         {"SELECT * FROM (SELECT * FROM ${model.placed}", "bad-sql", "never closed"},
		"stray bracket":        {"SELECT * FROM ${model.placed})", "bad-sql", "never opened"},
		"open quote":           {"SELECT * FROM ${model.placed} WHERE a = 'b", "bad-sql", "never closed"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.pipeline("draft", model("wrong", c.sql))
			at := s.refuses(everything, c.code, `model "wrong"`, c.text).Location
			same(t, "the file", at.File, "draft.stb.hcl")
			same(t, "the line", at.Line, 3)
		})
	}
}

func TestQueriesThatAMaterializedViewRunsWhole(t *testing.T) {
	for name, sql := range map[string]string{
		"a CTE":                    "WITH p AS (SELECT * FROM ${model.placed}) SELECT * FROM p",
		"a final semicolon":        "SELECT * FROM ${model.placed};\n",
		"a qualified column":       "SELECT ${model.placed}.message FROM ${model.placed}",
		"a reference in a comment": "SELECT * /* ${model.paid} */ FROM ${model.placed} -- ${view.top}",
		"itself in a comment":      "-- fills ${model.right}\nSELECT * FROM ${model.placed}",
		"a union in a filter":      "SELECT * FROM ${model.placed} WHERE 1 IN (SELECT 1 UNION ALL SELECT 2)",
		"a side input read FINAL":  "SELECT * FROM ${model.placed} JOIN ${reference(model.paid)} FINAL USING message",
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.pipeline("draft", model("right", sql))
			s.apply(everything)
			s.holds("tbl__right", allOrders...)
		})
	}
}

func TestAllMistakesComeAtOnceAndOffline(t *testing.T) {
	s := newShop(t)
	s.pipeline("draft", model("a", from("model.plced")), model("b", "SELECT 1"), model("c", from("view.top")))
	s.write("more", kafka("clicks", "clicks", "topik = 1"), `source "pulsar" "events" {}`)
	says(t, s.validate().Error(), `Did you mean "placed"?`, "no driving input", `reads view "top"`, "topik", `no plugin serves "pulsar"`)
	same(t, "calls of ports", len(s.Calls()), 0)
}

func TestACycleIsShownAsItsPath(t *testing.T) {
	s := newShop(t)
	s.pipeline("draft", model("a", from("model.b")), model("b", from("model.placed", "model.c")), model("c", from("model.a")))
	s.refuses(everything, "cycle", "a -> b -> c -> a")
	s.pipeline("draft", model("a", from("model.a")))
	s.refuses(everything, "cycle", "a -> a")
}

func TestTwoDeclarationsCannotShareARelation(t *testing.T) {
	for _, taken := range []string{"tbl__placed", "mv__placed", "view__top", "raw__orders", "kafka__orders", "payments"} {
		s := newShop(t)
		s.pipeline("draft", model("usurper", from("source.orders"), `relation_name = "`+taken+`"`))
		s.refuses(everything, "name-clash", `model "usurper"`, "shop."+taken)
	}
}

func TestAnAdoptedDriverNeedsAReplayBlock(t *testing.T) {
	s := newShop(t)
	s.write("payments", `source "table" "payments" { table = "payments" }`)
	s.refuses(everything, "no-lineage", "no replay block")
	s.pipeline("billing", model("paid", from("source.orders", "source.payments")))
	same(t, "findings when it is only a side input", s.validate(), nil)
}

func TestTheGraphSaysHowEachInputIsRead(t *testing.T) {
	s := newShop(t)
	s.pipeline("sales", placed, model("joined",
		"SELECT * FROM ${model.placed}, ${reference(model.paid)}, ${mutable(source.payments)} -- ${source.orders}"))
	graph, err := s.open().Graph(t.Context())
	s.must(err)
	same(t, "edges", graph.Edges, []core.Edge{
		{From: "payments", To: "paid", Kind: core.EdgeDriving},
		{From: "orders", To: "placed", Kind: core.EdgeDriving},
		{From: "placed", To: "joined", Kind: core.EdgeDriving},
		{From: "paid", To: "joined", Kind: core.EdgeReference},
		{From: "payments", To: "joined", Kind: core.EdgeMutable},
	})
	finds(t, s.plan(everything).Warnings, "mutable-side", `model "joined"`)
}
