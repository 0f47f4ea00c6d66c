package core_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/schema"
)

// The members of the shop that most tests use:
//
//	orders (Kafka) -> placed -> revenue -> top (a view)     pipeline sales
//	payments (adopted) -> paid                              pipeline billing
var (
	placed  = model("placed", from("source.orders"))
	revenue = model("revenue", from("model.placed"))
	top     = view("top", from("model.revenue"))
	paid    = model("paid", from("source.payments"))

	everything  = core.Request{}
	allOrders   = []string{"o0", "o1", "o2", "o3"}
	allPayments = []string{"p0", "p1", "p2", "p3"}
)

// newShop has four rows waiting in each source, a minute apart.
func newShop(t *testing.T) *site {
	s := newSite(t)
	s.write("orders", kafka("orders", "orders"))
	s.write("payments", s.adopt("payments", schema.ReplayOffsets))
	s.pipeline("sales", placed, revenue, top)
	s.pipeline("billing", paid)
	for i := range 4 {
		s.Produce("orders", memory.Row{Message: allOrders[i], Time: minute(i)})
		s.must(s.Insert(named("payments"), payment(i)))
	}
	return s
}

func builtShop(t *testing.T) *site {
	s := newShop(t)
	s.apply(everything)
	return s
}

func payment(n int) memory.Row {
	return memory.Row{Message: fmt.Sprint("p", n), Offset: int64(n), Time: minute(n)}
}

// expire removes the rows of a table that are older than a minute.
func (s *site) expire(table string, before int) {
	s.DeleteRows(named(table), func(row memory.Row) bool { return row.Time.Before(minute(before)) })
}

// crash applies until a call matches, and fails every call from that one on.
// It returns the owner of the lock that is left.
func (s *site) crash(request core.Request, at func(memory.Call) bool) string {
	s.t.Helper()
	var dead atomic.Bool
	s.fail(func(call memory.Call) bool {
		if at(call) {
			dead.Store(true)
		}
		return dead.Load()
	}, memory.Before)
	_, err := s.try(request)
	s.Intercept(nil)
	if err == nil {
		s.t.Fatalf("the apply succeeded without reaching the call at which it was to crash")
	}
	return s.lock().Owner
}

func (s *site) lock() core.Lock {
	lock, err := s.open().Lock(s.t.Context())
	s.must(err)
	return lock
}

func (s *site) unlock(owner string) core.Recovery {
	s.t.Helper()
	recovery, err := s.open().Unlock(s.t.Context(), owner)
	s.must(err)
	return recovery
}

func rebuilt(plan *core.Plan) []string {
	var names []string
	for _, model := range plan.Models {
		names = append(names, model.Name)
	}
	return names
}

func steps(plan *core.Plan) []string {
	var lines []string
	for _, step := range plan.Steps {
		lines = append(lines, fmt.Sprint(step.Action, " ", step.Relation))
	}
	return lines
}

func outcomes(result *core.Result) map[string]core.ModelResult {
	byName := make(map[string]core.ModelResult)
	for _, model := range result.Models {
		byName[model.Name] = model
	}
	return byName
}
