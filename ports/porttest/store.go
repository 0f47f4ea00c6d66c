package porttest

import (
	"bytes"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/store"
)

// StoreHarness is what [Store] needs.
type StoreHarness struct {
	// Fresh returns a plugin, and the configuration of a store that has never been used.
	Fresh func(t *testing.T) (plugin.Plugin[store.Store], plugin.Config)
	// Invalid fits the schema and has a value that cannot work.
	Invalid plugin.Config
}

// opener returns another instance of one store, as another process would have.
type opener func() store.Store

// Store runs the contract of the store port.
func Store(t *testing.T, h StoreHarness) {
	p, config := h.Fresh(t)
	sharedCalls(t, plugin.KindStore, p, config, h.Invalid)
	for name, run := range map[string]func(*testing.T, opener){
		"accounts": accounts, "one admin always remains": lastAdmin, "plans": plans,
		"a plan is consumed once": planRace, "runs": runs, "tokens": tokens, "many migrate at once": migrationRace,
	} {
		t.Run(name, func(t *testing.T) {
			p, config := h.Fresh(t)
			run(t, func() store.Store { return configure(t, p, config) })
		})
	}
}

var noon = time.Date(2026, time.March, 1, 12, 0, 0, 123456000, time.UTC)

func admin(name string) store.Account {
	return store.Account{Name: name, Role: store.Admin, Active: true, PasswordHash: "$argon2id$" + name, CreatedAt: noon}
}

// race runs work on so many instances at once, and counts the calls that succeed.
// Any other must be a conflict.
func race(t *testing.T, open opener, count int, work func(s store.Store, i int) error) (won int) {
	errs := make([]error, count)
	var group sync.WaitGroup
	for i := range count {
		s := open()
		group.Go(func() { errs[i] = work(s, i) })
	}
	group.Wait()
	for _, err := range errs {
		if err == nil {
			won++
		} else {
			wantFault(t, "a call that lost", err, fault.Conflict)
		}
	}
	return won
}

func accounts(t *testing.T, open opener) {
	s, ctx := open(), t.Context()
	_, err := s.Account(ctx, "a")
	wantFault(t, "Account", err, fault.NotFound)
	wantFault(t, "ChangeAccount", s.ChangeAccount(ctx, "a", store.AccountChange{}), fault.NotFound)
	for _, name := range []string{"é'x", "a", "A"} {
		must(t, "AddAccount", s.AddAccount(ctx, admin(name)))
	}
	wantFault(t, "AddAccount again", s.AddAccount(ctx, admin("a")), fault.Conflict)
	must(t, "ChangeAccount", s.ChangeAccount(ctx, "a", store.AccountChange{Role: new(store.Viewer), PasswordHash: new("")}))

	changed := admin("a")
	changed.Role, changed.PasswordHash = store.Viewer, ""
	account, err := open().Account(ctx, "a")
	must(t, "Account", err)
	equal(t, "the account", account, changed)
	all, err := s.Accounts(ctx)
	must(t, "Accounts", err)
	equal(t, "the accounts", all, []store.Account{admin("A"), changed, admin("é'x")})
}

func lastAdmin(t *testing.T, open opener) {
	const admins = 6
	for i := range admins {
		must(t, "AddAccount", open().AddAccount(t.Context(), admin(fmt.Sprint(i))))
	}
	changes := []store.AccountChange{{Role: new(store.Viewer)}, {Active: new(false)}}
	equal(t, "admins removed", race(t, open, admins, func(s store.Store, i int) error {
		return s.ChangeAccount(t.Context(), fmt.Sprint(i), changes[i%2])
	}), admins-1)
}

func frozen() store.Plan {
	return store.Plan{ID: "p1", Scope: store.Scope{Project: "p", Target: "t", Database: "d"}, Account: "a", ExpiresAt: noon.Add(time.Hour), Document: []byte("\x00\xff")}
}

func plans(t *testing.T, open opener) {
	s, ctx, plan := open(), t.Context(), frozen()
	_, err := s.Plan(ctx, plan.ID)
	wantFault(t, "Plan", err, fault.NotFound)
	wantFault(t, "ReviewPlan", s.ReviewPlan(ctx, plan.ID, noon), fault.NotFound)
	wantFault(t, "ConsumePlan", s.ConsumePlan(ctx, plan.ID, "r", noon), fault.NotFound)
	must(t, "AddPlan", s.AddPlan(ctx, plan))
	wantFault(t, "AddPlan again", s.AddPlan(ctx, plan), fault.Conflict)
	wantFault(t, "ConsumePlan before a review", s.ConsumePlan(ctx, plan.ID, "r", noon), fault.Conflict)
	must(t, "ReviewPlan", s.ReviewPlan(ctx, plan.ID, noon))
	wantFault(t, "ConsumePlan at its expiry", s.ConsumePlan(ctx, plan.ID, "r", plan.ExpiresAt), fault.Conflict)
	must(t, "ConsumePlan", s.ConsumePlan(ctx, plan.ID, "r", noon))
	wantFault(t, "ReviewPlan once consumed", s.ReviewPlan(ctx, plan.ID, plan.ExpiresAt), fault.Conflict)

	plan.ReviewedAt, plan.ConsumedBy = noon, "r"
	got, err := open().Plan(ctx, plan.ID)
	must(t, "Plan", err)
	equal(t, "the plan", got, plan)
}

func planRace(t *testing.T, open opener) {
	plan := frozen()
	plan.ReviewedAt = noon
	must(t, "AddPlan", open().AddPlan(t.Context(), plan))
	equal(t, "winners", race(t, open, 8, func(s store.Store, i int) error {
		return s.ConsumePlan(t.Context(), plan.ID, fmt.Sprint("run", i), noon)
	}), 1)
}

func runs(t *testing.T, open opener) {
	s, ctx, scope := open(), t.Context(), store.Scope{Project: "p", Target: "t", Database: "d"}
	_, err := s.Run(ctx, "r0")
	wantFault(t, "Run", err, fault.NotFound)
	wantFault(t, "TouchRun", s.TouchRun(ctx, "r0", noon), fault.NotFound)
	var saved []store.Run
	for i := range 4 {
		run := store.Run{ID: fmt.Sprint("r", i), Scope: scope, StartedAt: noon.Add(-time.Duration(i) * time.Second), SeenAt: noon, Summary: []byte("s")}
		if i == 1 {
			run.Scope.Target = "another"
		}
		must(t, "SaveRun", s.SaveRun(ctx, run))
		saved = append(saved, run)
		run.ID, run.Scope.Database = run.ID+" elsewhere", "another"
		must(t, "SaveRun", s.SaveRun(ctx, run))
	}
	const beyondOneMessage = 5 << 20 // gRPC's default limit is 4 MiB
	saved[0].Summary, saved[0].Evidence = []byte("ended"), bytes.Repeat([]byte{0}, beyondOneMessage)
	must(t, "SaveRun again", s.SaveRun(ctx, saved[0]))
	saved[0].SeenAt = noon.Add(time.Minute)
	must(t, "TouchRun", s.TouchRun(ctx, "r0", saved[0].SeenAt))

	got, err := open().Run(ctx, "r0")
	must(t, "Run", err)
	equal(t, "whether the evidence is whole", bytes.Equal(got.Evidence, saved[0].Evidence), true)
	saved[0].Evidence = nil
	newest, err := s.Runs(ctx, scope, 2)
	must(t, "Runs", err)
	equal(t, "the newest runs", newest, []store.Run{saved[0], saved[2]})
}

func migrationRace(t *testing.T, open opener) {
	equal(t, "first calls that succeed", race(t, open, 6, func(s store.Store, i int) error {
		return s.AddAccount(t.Context(), admin(fmt.Sprint(i)))
	}), 6)
}

func tokens(t *testing.T, open opener) {
	s, ctx := open(), t.Context()
	token := store.Token{Key: "it's", Value: "a value", ExpiresAt: noon.Add(time.Minute)}
	equal(t, "winners", race(t, open, 4, func(s store.Store, _ int) error { return s.AddToken(ctx, token, noon) }), 1)
	got, err := s.Token(ctx, token.Key, noon)
	must(t, "Token", err)
	equal(t, "the token", got, token)

	_, err = s.Token(ctx, token.Key, token.ExpiresAt)
	wantFault(t, "Token once it has expired", err, fault.NotFound)
	must(t, "AddToken in place of an expired one", s.AddToken(ctx, store.Token{Key: token.Key, ExpiresAt: noon.Add(time.Hour)}, token.ExpiresAt))
	for range 2 {
		must(t, "DeleteToken", s.DeleteToken(ctx, token.Key))
	}
	_, err = s.Token(ctx, token.Key, noon)
	wantFault(t, "Token once it is deleted", err, fault.NotFound)
}
