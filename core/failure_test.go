package core_test

import (
	"context"
	"errors"
	"testing"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestAFailureSaysWhatIsLiveAndTheNextApplyConverges(t *testing.T) {
	s := builtShop(t)
	s.fail(func(call memory.Call) bool {
		replay, ok := call.Op.(warehouse.Replay)
		return ok && replay.Into == named("tbl__placed")
	}, memory.Midway)
	result, err := s.try(everything)
	says(t, messageOf(t, err), "replay tbl__placed", errBroken.Error())
	same(t, "status", result.Status, core.Failed)
	same(t, "top", outcomes(result)["top"].State, core.StateLive)
	same(t, "paid, which is replayed beside it", outcomes(result)["paid"].State, core.StatePartFilled)
	same(t, "revenue", outcomes(result)["revenue"], core.ModelResult{Name: "revenue", Kind: core.KindModel, State: core.StatePartFilled})
	s.holds("tbl__placed", "o0", "o1") // nothing is rolled back
	s.isTidy()

	s.Intercept(nil)
	same(t, "what the catalog says is left to do", rebuilt(s.apply(selecting("changed")).Plan), []string{"paid", "placed", "revenue", "top"})
	s.holds("tbl__revenue", allOrders...)
}

func TestAPartFilledTableIsNeverAnInput(t *testing.T) {
	s := builtShop(t)
	s.unlock(s.crash(selecting("placed"), is[warehouse.Replay]))
	s.refuses(selecting("revenue"), "upstream-not-live", "part-filled", "--select placed")
	s.pipeline("reports", model("matched", from("source.payments", "model.placed")))
	s.refuses(selecting("matched"), "upstream-not-live", "part-filled")
}

func TestAnInterruptResumesTheSourceAndReleasesTheLock(t *testing.T) {
	s := builtShop(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s.before(is[warehouse.SealBoundary], interrupt)
	result, err := s.open().Apply(ctx, selecting("placed"), approveAll, func(core.Event) {})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancellation", err)
	}
	same(t, "status", result.Status, core.Interrupted)
	same(t, "placed", outcomes(result)["placed"].State, core.StatePartFilled)
	s.Produce("orders", memory.Row{Message: "o4"})
	s.holds("raw__orders", "o0", "o1", "o2", "o3", "o4")
	s.isTidy()
}

func TestOnlyTheLiveCatalogSaysWhatExists(t *testing.T) {
	s := builtShop(t)
	s.execute(warehouse.Drop{Name: named("mv__paid")})
	s.execute(warehouse.Drop{Name: named("tbl__paid")})
	plan := s.apply(selecting("changed")).Plan
	same(t, "models", rebuilt(plan), []string{"paid"})
	same(t, "change", plan.Models[0].Change, core.ChangeNew)
	s.holds("tbl__paid", allPayments...)

	feed := s.relation("mv__revenue")
	feed.Structure = "altered by hand"
	s.Add(feed)
	same(t, "models after an alteration", rebuilt(s.plan(selecting("changed"))), []string{"revenue", "top"})
}
