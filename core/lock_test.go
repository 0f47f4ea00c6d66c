package core_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestEveryChangeIsMadeUnderTheLock(t *testing.T) {
	s := newShop(t)
	s.apply(everything)
	held := false
	for _, call := range s.Calls() {
		switch call.Method {
		case "Claim", "Release":
			held = call.Method == "Claim"
		case "Execute", "Remember":
			if !held {
				t.Errorf("%s %T ran without the lock", call.Method, call.Op)
			}
		}
	}
	s.isTidy()
}

func TestASecondApplyIsToldWhoHoldsTheLock(t *testing.T) {
	s := newShop(t)
	var refusal error
	s.before(is[warehouse.Replay], sync.OnceFunc(func() { _, refusal = s.try(everything) }))
	first := s.apply(everything)
	says(t, messageOf(t, refusal), "locked by "+first.ID, "operator on workstation", "since 2026-01-01T00:00:00Z", "stb unlock "+first.ID)
	s.holds("tbl__revenue", allOrders...)
}

func TestAClaimThatLosesTheRaceLeavesTheWinnersLock(t *testing.T) {
	s := newShop(t)
	_, err := s.open().Apply(t.Context(), everything, func(*core.Plan) error {
		return s.server().Claim(t.Context(), database, warehouse.Owner{ID: "rival"})
	}, func(core.Event) {})
	says(t, messageOf(t, err), "locked by rival")
	same(t, "the owner", s.lock().Owner, "rival")
}

func TestNobodyReleasesAnothersLock(t *testing.T) {
	s := newShop(t)
	s.before(calls("Remember"), func() { // the lock changes hands under a running apply
		s.unlock(s.lock().Owner)
		s.must(s.server().Claim(t.Context(), database, warehouse.Owner{ID: "rival"}))
	})
	_, err := s.try(everything)
	says(t, messageOf(t, err), "belongs to rival")
	_, err = s.open().Unlock(t.Context(), "someone")
	says(t, messageOf(t, err), "belongs to rival")
	same(t, "the owner", s.lock().Owner, "rival")
}

func TestALockOutlivesItsOwnerUntilItIsRecovered(t *testing.T) {
	s := builtShop(t)
	owner := s.crash(selecting("placed"), is[warehouse.CaptureBoundary])
	s.SetNow(s.Now().Add(365 * 24 * time.Hour))
	_, err := s.try(everything)
	says(t, messageOf(t, err), "stb unlock "+owner)
	finds(t, s.plan(everything).Warnings, "locked", owner)
	s.Produce("orders", memory.Row{Message: "o4"})
	s.holds("raw__orders", allOrders...) // the consumer is still paused

	s.pipeline("draft", model("unfinished", "SELECT 1")) // a model's mistake must not stand in the way
	seen := len(s.Calls())
	same(t, "resumed", s.unlock(owner).Resumed, []string{"kafka__orders"})
	made := s.Calls()[seen:]
	if halt := slices.IndexFunc(made, calls("Halt")); halt < 0 || halt > slices.IndexFunc(made, calls("Execute")) {
		t.Error("the owner's queries were not stopped first")
	}
	s.holds("raw__orders", "o0", "o1", "o2", "o3", "o4")
	s.isTidy()
}

func TestUnlockWaitsForTheInsertsThatUseTemporaryTables(t *testing.T) {
	s := builtShop(t)
	owner := s.crash(selecting("paid"), is[warehouse.SealBoundary])
	slow := s.BeginInsert(named("payments"), payment(4))
	s.unlock(owner)
	s.must(slow.Finish())
	s.isTidy()
}

func TestALockStaysWhileItsQueriesCannotBeStopped(t *testing.T) {
	s := builtShop(t)
	s.fail(func(call memory.Call) bool { return is[warehouse.Replay](call) || call.Method == "Halt" }, memory.Before)
	result, err := s.try(everything)
	says(t, messageOf(t, err), "the lock was not released", "stb unlock "+result.ID)
	same(t, "the owner", s.lock().Owner, result.ID)
}
