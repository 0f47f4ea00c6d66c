package core_test

import (
	"testing"

	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/warehouse"
)

func (s *site) status() *core.Status {
	s.t.Helper()
	status, err := s.open().Status(s.t.Context())
	s.must(err)
	return status
}

// ailments maps each unhealthy source and model to what is wrong with it.
func ailments(status *core.Status) map[string]string {
	found := make(map[string]string)
	for _, source := range status.Sources {
		switch {
		case source.Healthy:
		case source.Paused:
			found[source.Name] = "paused"
		default:
			found[source.Name] = source.State.Words()
		}
	}
	for _, model := range status.Models {
		switch {
		case model.Healthy:
		case model.Drift != "":
			found[model.Name] = model.Drift
		default:
			found[model.Name] = model.State.Words()
		}
	}
	return found
}

func TestStatusNamesWhatIsUnhealthyUntilItIsRebuilt(t *testing.T) {
	for name, c := range map[string]struct {
		harm func(*site)
		want map[string]string
	}{
		"part-filled": {
			func(s *site) { s.unlock(s.crash(selecting("paid"), is[warehouse.Replay])) },
			map[string]string{"paid": "part-filled"},
		},
		"new": {
			func(s *site) { s.pipeline("billing", paid, model("settled", from("model.paid"))) },
			map[string]string{"settled": "missing"},
		},
		"edited": {
			func(s *site) { s.pipeline("billing", model("paid", from("source.payments")+" WHERE 1")) },
			map[string]string{"paid": "the project has changed since it was built"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := builtShop(t)
			c.harm(s)
			same(t, "ailments", ailments(s.status()), c.want)
			same(t, "healthy", s.status().Healthy, false)
			s.apply(selecting("changed"))
			same(t, "healthy after an apply", s.status().Healthy, true)
		})
	}
}

func TestLayoutAndCommentsAreNoDrift(t *testing.T) {
	s := builtShop(t)
	s.pipeline("billing", model("paid", "SELECT\n  * -- all of them\nFROM ${source.payments};"))
	same(t, "ailments", ailments(s.status()), nil)
}

func TestStatusOfAnEmptyTargetChangesNothing(t *testing.T) {
	s := newShop(t)
	before := s.snapshot()
	same(t, "ailments", ailments(s.status()),
		map[string]string{"orders": "missing", "placed": "missing", "revenue": "missing", "top": "missing", "paid": "missing"})
	same(t, "the catalog", s.snapshot(), before)
}

func TestStatusShowsTheLockAndThePauseThatACrashLeft(t *testing.T) {
	s := builtShop(t)
	owner := s.crash(selecting("placed"), is[warehouse.SealBoundary])
	status := s.status()
	same(t, "healthy", status.Healthy, false)
	same(t, "locked", status.Lock.Locked, true)
	same(t, "owner", status.Lock.Owner, owner)
	same(t, "orders", ailments(status)["orders"], "paused")

	s.unlock(owner)
	status = s.status()
	same(t, "locked after the unlock", status.Lock.Locked, false)
	same(t, "orders after the unlock", ailments(status)["orders"], "")
}
