package core_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestASelectorReachesEverythingDownstream(t *testing.T) {
	s := newShop(t)
	s.pipeline("reports", model("matched", from("model.paid", "model.revenue")))
	s.apply(everything)
	for selectors, want := range map[string]string{
		"":                     "matched paid placed revenue top",
		"revenue":              "matched revenue top",
		"orders":               "matched placed revenue top",
		"pipeline:billing":     "matched paid",
		"top pipeline:reports": "matched top",
		"changed":              "",
	} {
		got := rebuilt(s.plan(selecting(strings.Fields(selectors)...)))
		slices.Sort(got)
		same(t, "the closure of "+selectors, got, strings.Fields(want))
	}
}

func TestChangedSelectsWhatWasEditedOrIsNotLive(t *testing.T) {
	s := builtShop(t)
	s.pipeline("sales", placed, model("revenue", from("model.placed"), `order_by = ["message"]`), top)
	s.execute(warehouse.Drop{Name: named("mv__paid")})
	same(t, "models", rebuilt(s.plan(selecting("changed"))), []string{"paid", "revenue", "top"})
}

func TestAMisspeltSelectorGetsASuggestion(t *testing.T) {
	s := newShop(t)
	s.refuses(selecting("revenu"), "bad-selector", `Did you mean "revenue"?`)
	s.refuses(selecting("sales"), "bad-selector", `Did you mean "pipeline:sales"?`)
}

func TestWhatIsUpstreamMustExistAndIsLeftAlone(t *testing.T) {
	s := newShop(t)
	s.refuses(selecting("revenue"), "upstream-not-live", "does not exist", "--select placed")
	s.apply(everything)
	table, feed := s.relation("tbl__placed"), s.relation("mv__placed")
	s.apply(selecting("revenue"))
	same(t, "the upstream table", s.relation("tbl__placed"), table)
	same(t, "the upstream feed", s.relation("mv__placed"), feed)
	s.holds("tbl__revenue", allOrders...)

	s.execute(warehouse.Drop{Name: named("mv__placed")})
	s.refuses(selecting("top"), "upstream-not-live", "lost its materialized view")
}

func TestAModelThatMatchesIsRebuiltAllTheSame(t *testing.T) {
	s := builtShop(t)
	before := s.relation("tbl__paid").Generation
	s.apply(selecting("paid"))
	if s.relation("tbl__paid").Generation == before {
		t.Error("the table was not made anew")
	}
	s.holds("tbl__paid", allPayments...)
}

func TestPlanningChangesNothing(t *testing.T) {
	s := newSite(t)
	s.CreateTopic("orders", 1)
	s.write("orders", kafka("orders", "orders"))
	s.pipeline("sales", placed, revenue, top)
	for range 2 { // before the database exists, and with everything live
		before, seen := s.snapshot(), len(s.Calls())
		for _, step := range s.plan(core.Request{ShowSQL: true}).Steps {
			if len(step.Statements) == 0 {
				t.Errorf("the step %s %s shows no statement", step.Action, step.Relation)
			}
		}
		for _, call := range s.Calls()[seen:] {
			if slices.Contains([]string{"Execute", "Claim", "Remember"}, call.Method) {
				t.Errorf("the plan called %s", call.Method)
			}
		}
		same(t, "the catalog", s.snapshot(), before)
		s.apply(everything)
	}
}

func TestDependantsAreDroppedFirstAndCreatedLast(t *testing.T) {
	s := builtShop(t)
	plan := s.plan(selecting("placed"))
	same(t, "steps", steps(plan), []string{
		"drop view__top", "drop mv__revenue", "drop mv__placed", "drain raw__orders", "drop tbl__revenue", "drop tbl__placed",
		"create tbl__placed", "create tbl__revenue", "create view__top", "create mv__revenue",
		"boundary raw__orders", "replay tbl__placed", "complete tbl__placed", "complete tbl__revenue",
	})
	same(t, "the rows that a drop removes", plan.Steps[4].Rows, 4)
	same(t, "the bytes that a drop removes", plan.Steps[4].Bytes, 4*memory.RowBytes)
	same(t, "the models that the replay fills", plan.Steps[11].Fills, []string{"placed", "revenue"})

	var begun []string
	request := core.Request{Select: []string{"placed"}, Parallelism: 1}
	_, err := s.open().Apply(t.Context(), request, approveAll, func(e core.Event) {
		if e.Kind == core.EventStarted {
			begun = append(begun, string(e.Step.Action)+" "+e.Step.Relation)
		}
	})
	s.must(err)
	same(t, "the steps that ran", begun, steps(plan))
}

func TestADeclinedPlanChangesNothing(t *testing.T) {
	s := builtShop(t)
	before, declined := s.snapshot(), errors.New("declined")
	_, err := s.open().Apply(t.Context(), everything, func(*core.Plan) error { return declined }, func(core.Event) {})
	if !errors.Is(err, declined) {
		t.Errorf("got %v, want the approver's error", err)
	}
	same(t, "the catalog", s.snapshot(), before)
}

func TestAnApplyStopsIfTheApprovedPlanNoLongerHolds(t *testing.T) {
	s := newShop(t)
	var meanwhile warehouse.Snapshot
	_, err := s.open().Apply(t.Context(), everything, func(*core.Plan) error {
		s.apply(everything) // now there is something to drop, which nobody approved
		meanwhile = s.snapshot()
		return nil
	}, func(core.Event) {})
	says(t, messageOf(t, err), "changed after the plan was made")
	same(t, "the catalog", s.snapshot(), meanwhile)
}

func messageOf(t *testing.T, err error) string {
	t.Helper()
	if err == nil {
		t.Fatal("got no error")
	}
	return err.Error()
}

func TestTheJournalGivesDiffsAndDecidesNothing(t *testing.T) {
	s := builtShop(t)
	s.pipeline("billing", model("paid", from("source.payments")+"\nWHERE 1"))
	says(t, s.plan(selecting("paid")).Models[0].Diff, "+WHERE 1")

	s.fail(func(call memory.Call) bool { return call.Method == "Recall" || call.Method == "Remember" }, memory.Before)
	result := s.apply(selecting("changed"))
	says(t, result.Warnings.Error(), "unreadable", "not writable")
	s.holds("tbl__paid", allPayments...)

	s.Intercept(nil)
	same(t, "changed models beside a stale journal", rebuilt(s.plan(selecting("changed"))), nil)
	s.execute(warehouse.Drop{Name: named("_streambuild_direct_fingerprints")})
	same(t, "changed models with no journal", rebuilt(s.plan(selecting("changed"))), nil)
}
