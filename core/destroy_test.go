package core_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/store"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

var (
	reset   = core.DestroyRequest{Operation: core.ResetTarget}
	orphans = core.DestroyRequest{Operation: core.DestroyOrphans}
)

func pipelines(names ...string) core.DestroyRequest {
	request := core.DestroyRequest{Operation: core.DestroyPipelines}
	for _, name := range names {
		request.Select = append(request.Select, "pipeline:"+name)
	}
	return request
}

func (s *site) accounts() core.Accounts {
	accounts, err := s.open().Accounts(s.t.Context())
	s.must(err)
	return accounts
}

// administeredShop is built, and has two admins: the operator and a deputy.
func administeredShop(t *testing.T) *site {
	s := builtShop(t)
	for _, name := range []string{"operator", "deputy"} {
		_, err := s.accounts().Add(t.Context(), name, store.Admin, "")
		s.must(err)
	}
	return s
}

func (s *site) freeze(request core.DestroyRequest) *core.FrozenPlan {
	s.t.Helper()
	plan, err := s.open().Freeze(s.t.Context(), request)
	s.must(err)
	return plan
}

func (s *site) reviewed(request core.DestroyRequest) *core.FrozenPlan {
	s.t.Helper()
	plan := s.freeze(request)
	s.must(s.open().Review(s.t.Context(), plan.ID, plan.Fingerprints.Plan))
	return plan
}

func (s *site) run(ctx context.Context, plan *core.FrozenPlan) (*core.Run, error) {
	return s.open().Destroy(ctx, plan.ID, plan.Challenges, func(core.Statement) {})
}

func (s *site) destroy(request core.DestroyRequest) *core.Run {
	s.t.Helper()
	run, err := s.run(s.t.Context(), s.reviewed(request))
	s.must(err)
	return run
}

// rejects checks that a plan is refused for a reason, and that nothing is dropped.
func (s *site) rejects(plan *core.FrozenPlan, reason string) {
	s.t.Helper()
	before := len(s.Calls())
	run, err := s.run(s.t.Context(), plan)
	if run != nil || err == nil || slices.ContainsFunc(s.Calls()[before:], is[warehouse.Drop]) {
		s.t.Fatalf("got %+v and %v, want a refusal before any drop", run, err)
	}
	says(s.t, err.Error(), reason)
}

// standing lists the relations that are not stb's metadata.
func (s *site) standing() (names []string) {
	for _, r := range s.snapshot().Relations {
		if r.Name.Database == database && r.Name.Name[0] != '_' {
			names = append(names, r.Name.Name)
		}
	}
	return names
}

func TestDestroyKeepsSourcesAndOtherPipelines(t *testing.T) {
	s := administeredShop(t)
	run := s.destroy(pipelines("sales"))
	same(t, "what stands", s.standing(), []string{"kafka__orders", "mv__orders", "mv__paid", "payments", "raw__orders", "tbl__paid"})
	var order []string
	for _, statement := range run.Destruction.Statements {
		order = append(order, statement.Relation)
	}
	same(t, "the order", order, []string{"view__top", "mv__revenue", "mv__placed", "tbl__revenue", "tbl__placed"})
	s.isTidy()
	s.apply(everything)
	s.holds("tbl__revenue", allOrders...)
}

func TestDestroyFindsWhatTheFilesNoLongerDeclare(t *testing.T) {
	s := administeredShop(t)
	delete(s.files, "billing.stb.hcl")
	s.pipeline("sales", placed)
	s.destroy(pipelines("billing"))
	same(t, "the challenge", s.destroy(orphans).Destruction.ExpectedChallenges, []string{database})
	same(t, "what stands", s.standing(), []string{"kafka__orders", "mv__orders", "mv__placed", "payments", "raw__orders", "tbl__placed"})
}

func TestResetSparesWhatStbDidNotMake(t *testing.T) {
	s := administeredShop(t)
	s.destroy(pipelines("billing"))
	s.Add(warehouse.Relation{Name: named("tbl__paid"), Columns: []warehouse.Column{{Name: "mine", Type: "String"}}})
	s.Add(warehouse.Relation{Name: named("copy"), Mark: s.relation("tbl__placed").Mark})
	before := s.snapshot()
	plan := s.freeze(reset)
	same(t, "the catalog after planning", s.snapshot(), before)
	says(t, plan.Warnings[0], "stb.shop.shop.orders", "resumes", "--reset-offsets")
	same(t, "whether replay data goes", plan.DropsSources && plan.DropsReplayData, true)

	s.destroy(reset)
	same(t, "what stands", s.standing(), []string{"copy", "payments", "tbl__paid"})
}

func TestADependantPipelineIsNeverAddedSilently(t *testing.T) {
	s := administeredShop(t)
	s.pipeline("reports", model("report", from("model.revenue")))
	s.pipeline("board", view("slide", from("model.report")))
	_, err := s.open().Freeze(t.Context(), pipelines("sales"))
	says(t, fmt.Sprint(err), "--select pipeline:board --select pipeline:reports --select pipeline:sales")
	same(t, "included", s.freeze(pipelines("sales", "board", "reports")).Downstream, []string{"board", "reports"})
}

func TestChallenges(t *testing.T) {
	s := administeredShop(t)
	for _, name := range []string{"a", "b", "c"} {
		s.pipeline(name, view("of_"+name, from("source.payments")))
	}
	s.apply(everything)
	same(t, "of three", s.freeze(pipelines("c", "a", "sales")).Challenges, []string{"a", "c", "sales"})
	same(t, "of five", s.freeze(reset).Challenges, []string{"a", "billing", "sales"})

	for target, want := range map[string][]string{
		`target "PROD" { database = "other" }`:                          {"other", "PRODUCTION"},
		block(`target "live"`, `database = "other"`, "production=true"): {"other", "PRODUCTION"},
		`target "preprod" { database = "other" }`:                       {"other"},
	} {
		s.files[schema.RootFile].Data = []byte("project \"shop\" {}\n" + target)
		same(t, target, s.freeze(reset).Challenges, want)
	}
}

func TestBothGatesAreInTheCore(t *testing.T) {
	s := administeredShop(t)
	plan := s.freeze(reset)
	s.rejects(plan, "has not been reviewed")
	says(t, fmt.Sprint(s.open().Review(t.Context(), plan.ID, "another")), "fingerprints differ")
	for _, typed := range [][]string{nil, {"billing"}, {"sales", "billing"}, {"billing", "Sales"}, {"billing", "sales "}} {
		wrong := *s.reviewed(reset)
		wrong.Challenges = typed
		s.rejects(&wrong, "not typed exactly")
	}
}

func TestWhatRejectsAReviewedPlan(t *testing.T) {
	asDeputy := func(s *site, change func(core.Accounts) (core.Account, error)) {
		s.user = "deputy"
		_, err := change(s.accounts())
		s.must(err)
		s.user = "operator"
	}
	for name, c := range map[string]struct {
		change func(*site, *core.FrozenPlan)
		reason string
	}{
		"unknown":         {func(_ *site, p *core.FrozenPlan) { p.ID = "nosuch" }, "is unknown"},
		"expired":         {func(s *site, _ *core.FrozenPlan) { s.SetNow(s.Now().Add(15 * time.Minute)) }, "expired"},
		"another account": {func(s *site, _ *core.FrozenPlan) { s.user = "deputy" }, "belongs to another account"},
		"another target": {func(s *site, _ *core.FrozenPlan) {
			s.files[schema.RootFile].Data = []byte("project \"shop\" {}\ntarget \"ci\" { database = \"shop\" }")
		}, "for another target"},
		"consumed": {func(s *site, p *core.FrozenPlan) { _, err := s.run(s.t.Context(), p); s.must(err) }, "already consumed"},
		"manifest": {func(s *site, _ *core.FrozenPlan) { s.pipeline("billing", paid, view("v", from("model.paid"))) }, "project has changed"},
		"manifest, as the lock is taken": {func(s *site, _ *core.FrozenPlan) {
			s.before(calls("Claim"), func() { s.pipeline("billing") })
		}, "project has changed"},
		"selection": {func(s *site, _ *core.FrozenPlan) { s.pipeline("more", view("v", from("model.placed"))) }, "other pipelines depend"},
		"binding":   {func(s *site, _ *core.FrozenPlan) { s.apply(selecting("revenue")) }, "have changed"},
		"ownership": {func(s *site, _ *core.FrozenPlan) {
			s.execute(warehouse.Drop{Name: named("_streambuild_ownership"), Kind: warehouse.KindTable})
		}, "have changed"},
		"a dependant": {func(s *site, _ *core.FrozenPlan) {
			s.Add(warehouse.Relation{Name: warehouse.Name{Database: "bi", Name: "v"}, Kind: warehouse.KindView, Reads: []warehouse.Name{named("tbl__placed")}})
		}, "bi.v"},
		"a failed scan": {func(s *site, _ *core.FrozenPlan) { s.fail(calls("Snapshot"), memory.Before) }, "scan for dependants failed"},
		"no record":     {func(s *site, _ *core.FrozenPlan) { s.fail(calls("SaveRun"), memory.Before) }, "no record of it could be kept"},
		"disabled": {func(s *site, _ *core.FrozenPlan) {
			asDeputy(s, func(a core.Accounts) (core.Account, error) { return a.SetActive(s.t.Context(), "operator", false) })
		}, "is disabled"},
		"demoted": {func(s *site, _ *core.FrozenPlan) {
			asDeputy(s, func(a core.Accounts) (core.Account, error) { return a.SetRole(s.t.Context(), "operator", store.Viewer) })
		}, "needs the admin role"},
	} {
		t.Run(name, func(t *testing.T) {
			s := administeredShop(t)
			plan := s.reviewed(pipelines("sales"))
			c.change(s, plan)
			s.rejects(plan, c.reason)
		})
	}
}

func TestEvidenceComesFirstAndNewRowsRejectNothing(t *testing.T) {
	s := administeredShop(t)
	plan := s.reviewed(pipelines("sales"))
	s.Produce("orders", memory.Row{Message: "late"})
	before := len(s.Calls())
	_, err := s.run(t.Context(), plan)
	s.must(err)
	var order []int
	for _, matches := range []func(memory.Call) bool{calls("Claim"), calls("SaveRun"), calls("ConsumePlan"), is[warehouse.Drop]} {
		order = append(order, slices.IndexFunc(s.Calls()[before:], matches))
	}
	if order[0] < 0 || !slices.IsSorted(order) {
		t.Errorf("the lock, the evidence, the consumption and the first drop come at calls %v", order)
	}
}

func TestAFailureOrInterruptAtEachStatementLeavesATrueRecord(t *testing.T) {
	for n := range len(administeredShop(t).freeze(reset).Drops) {
		for _, when := range []memory.Moment{memory.Before, memory.After} {
			for _, status := range []string{"failed", "interrupted"} {
				s := administeredShop(t)
				plan := s.reviewed(reset)
				ctx, interrupt := context.WithCancel(t.Context())
				s.fail(func(call memory.Call) bool {
					drop, ok := call.Op.(warehouse.Drop)
					if ok = ok && drop.Name.Name == plan.Drops[n].Name; ok && status == "interrupted" {
						interrupt()
					}
					return ok
				}, when)
				run, _ := s.run(ctx, plan)
				interrupt()
				s.Intercept(nil)
				s.recordIsTrue(run.ID, status)
			}
		}
	}
}

func (s *site) recordIsTrue(id, status string) {
	s.t.Helper()
	run, err := s.open().Run(s.t.Context(), id)
	s.must(err)
	same(s.t, "the status", string(run.Status), status)
	ledger, err := s.server().Ownerships(s.t.Context(), database)
	s.must(err)
	for _, statement := range run.Destruction.Statements {
		gone := !slices.Contains(s.standing(), statement.Relation)
		tombstoned := slices.ContainsFunc(ledger, func(o warehouse.Ownership) bool { return o.Relation == statement.Relation && o.Dropped })
		same(s.t, "complete, not remaining, tombstoned: "+statement.Relation,
			[]bool{statement.State == core.StatementComplete, !slices.Contains(run.Destruction.Remaining, statement.Relation), tombstoned},
			[]bool{gone, gone, gone})
	}
	s.isTidy()
}

func TestAnUnreadableCatalogIsUnavailableNotEmpty(t *testing.T) {
	s := administeredShop(t)
	plan, down := s.reviewed(reset), false
	s.fail(func(call memory.Call) bool {
		down = down || is[warehouse.Drop](call)
		return down && call.Port == plugin.KindWarehouse
	}, memory.Before)
	run, _ := s.run(t.Context(), plan)
	stored, err := s.open().Run(t.Context(), run.ID)
	s.must(err)
	if e := stored.Destruction; e.RemainingKnown || e.Remaining != nil || e.Statements[0].State != "unknown" {
		t.Errorf("the evidence claims to know what remains: %+v", e)
	}
	says(t, stored.Destruction.RemainingUnavailable, "unavailable")
}

func TestWhatChangesDuringTheWaitForInsertsIsNotDropped(t *testing.T) {
	for reason, change := range map[string]func(*site){
		"was replaced": func(s *site) {
			s.Add(warehouse.Relation{Name: named("tbl__paid"), Columns: []warehouse.Column{{Name: "mine", Type: "String"}}})
		},
		"depends on": func(s *site) {
			s.Add(warehouse.Relation{Name: named("theirs"), Kind: warehouse.KindView, Reads: []warehouse.Name{named("tbl__paid")}})
		},
	} {
		s := administeredShop(t)
		plan := s.reviewed(pipelines("billing"))
		s.before(is[warehouse.Drain], func() { change(s) })
		_, err := s.run(t.Context(), plan)
		says(t, fmt.Sprint(err), reason)
		same(t, "whether the table stands", slices.Contains(s.standing(), "tbl__paid"), true)
	}
}

func TestWhatAKilledApplyMadeCanBeDestroyed(t *testing.T) {
	s := administeredShop(t)
	before, killed := s.standing(), false
	s.pipeline("late", model("unfinished", from("source.orders")))
	s.fail(func(call memory.Call) bool {
		killed = killed || is[warehouse.Replay](call)
		return killed
	}, memory.Before)
	result, _ := s.try(selecting("unfinished"))
	s.Intercept(nil)
	_, err := s.open().Unlock(t.Context(), result.ID)
	s.must(err)

	delete(s.files, "late.stb.hcl")
	same(t, "the orphans' pipelines", s.status().OrphanPipelines, []string{"late"})
	s.destroy(pipelines("late"))
	same(t, "what stands", s.standing(), before)
}

func TestARenamedPipelineIsPointedTo(t *testing.T) {
	s := administeredShop(t)
	delete(s.files, "billing.stb.hcl")
	s.pipeline("finance", model("paid", from("source.payments")))
	_, err := s.open().Freeze(t.Context(), pipelines("billing"))
	says(t, fmt.Sprint(err), "--select pipeline:finance")
}
