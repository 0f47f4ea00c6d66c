package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/store"
)

type storePort struct{ port }

func newStore(p port, config plugin.Config) (store.Store, error) {
	if config.String("path")+config.String("url") == "" {
		return nil, invalid("path", "the store's place is empty")
	}
	return storePort{p}, nil
}

// stored returns a time as a store keeps it.
func stored(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

func find[T any](all map[string]T, what, key string) (T, error) {
	found, ok := all[key]
	if !ok {
		return found, fault.New(fault.NotFound, "there is no %s %q", what, key)
	}
	return found, nil
}

func addNew[T any](all map[string]T, what, key string, value T) error {
	if _, taken := all[key]; taken {
		return fault.New(fault.Conflict, "the %s %q exists already", what, key)
	}
	all[key] = value
	return nil
}

// update stores what change makes of an entry, unless it fails.
func update[T any](all map[string]T, what, key string, change func(*T) error) error {
	entry, err := find(all, what, key)
	if err == nil {
		err = change(&entry)
	}
	if err == nil {
		all[key] = entry
	}
	return err
}

func (p storePort) Account(ctx context.Context, name string) (store.Account, error) {
	return ask(ctx, p.port, "Account", func() (store.Account, error) { return find(p.world.accounts, "account", name) })
}

func (p storePort) Accounts(ctx context.Context) ([]store.Account, error) {
	return ask(ctx, p.port, "Accounts", func() ([]store.Account, error) {
		return slices.SortedFunc(maps.Values(p.world.accounts), func(a, b store.Account) int { return cmp.Compare(a.Name, b.Name) }), nil
	})
}

func (p storePort) AddAccount(ctx context.Context, account store.Account) error {
	account.CreatedAt = stored(account.CreatedAt)
	return p.do(ctx, "AddAccount", func() error { return addNew(p.world.accounts, "account", account.Name, account) })
}

func (p storePort) ChangeAccount(ctx context.Context, name string, change store.AccountChange) error {
	return p.do(ctx, "ChangeAccount", func() error {
		return update(p.world.accounts, "account", name, func(account *store.Account) (err error) {
			*account, err = change.ApplyTo(*account, slices.Collect(maps.Values(p.world.accounts)))
			return err
		})
	})
}

func (p storePort) AddPlan(ctx context.Context, plan store.Plan) error {
	plan.ExpiresAt, plan.ReviewedAt, plan.Document = stored(plan.ExpiresAt), stored(plan.ReviewedAt), slices.Clone(plan.Document)
	return p.do(ctx, "AddPlan", func() error { return addNew(p.world.plans, "plan", plan.ID, plan) })
}

func (p storePort) Plan(ctx context.Context, id string) (store.Plan, error) {
	plan, err := ask(ctx, p.port, "Plan", func() (store.Plan, error) { return find(p.world.plans, "plan", id) })
	plan.Document = slices.Clone(plan.Document)
	return plan, err
}

func (p storePort) ReviewPlan(ctx context.Context, id string, at time.Time) error {
	return p.changePlan(ctx, "ReviewPlan", id, func(plan *store.Plan) bool {
		plan.ReviewedAt = stored(at)
		return true
	})
}

func (p storePort) ConsumePlan(ctx context.Context, id, run string, at time.Time) error {
	return p.changePlan(ctx, "ConsumePlan", id, func(plan *store.Plan) bool {
		plan.ConsumedBy = run
		return !plan.ReviewedAt.IsZero() && at.Before(plan.ExpiresAt)
	})
}

// changePlan changes a plan that is not consumed, if change says that it may.
func (p storePort) changePlan(ctx context.Context, method, id string, change func(*store.Plan) bool) error {
	return p.do(ctx, method, func() error {
		return update(p.world.plans, "plan", id, func(plan *store.Plan) error {
			if plan.ConsumedBy != "" || !change(plan) {
				return fault.New(fault.Conflict, "the plan %q is consumed, unreviewed or expired", id)
			}
			return nil
		})
	})
}

func (p storePort) SaveRun(ctx context.Context, run store.Run) error {
	run.StartedAt, run.SeenAt = stored(run.StartedAt), stored(run.SeenAt)
	run.Summary, run.Evidence = slices.Clone(run.Summary), slices.Clone(run.Evidence)
	return p.do(ctx, "SaveRun", func() error {
		p.world.runs[run.ID] = run
		return nil
	})
}

func (p storePort) TouchRun(ctx context.Context, id string, at time.Time) error {
	return p.do(ctx, "TouchRun", func() error {
		return update(p.world.runs, "run", id, func(run *store.Run) error {
			run.SeenAt = stored(at)
			return nil
		})
	})
}

func (p storePort) Run(ctx context.Context, id string) (store.Run, error) {
	run, err := ask(ctx, p.port, "Run", func() (store.Run, error) { return find(p.world.runs, "run", id) })
	run.Summary, run.Evidence = slices.Clone(run.Summary), slices.Clone(run.Evidence)
	return run, err
}

func (p storePort) Runs(ctx context.Context, scope store.Scope, limit int) ([]store.Run, error) {
	return ask(ctx, p.port, "Runs", func() (runs []store.Run, _ error) {
		for _, run := range p.world.runs {
			if run.Summary, run.Evidence = slices.Clone(run.Summary), nil; run.Scope == scope {
				runs = append(runs, run)
			}
		}
		slices.SortFunc(runs, func(a, b store.Run) int { return cmp.Or(b.StartedAt.Compare(a.StartedAt), cmp.Compare(b.ID, a.ID)) })
		return runs[:min(len(runs), max(0, limit))], nil
	})
}

func (w *World) liveTokens(now time.Time) map[string]store.Token {
	maps.DeleteFunc(w.tokens, func(_ string, token store.Token) bool { return !now.Before(token.ExpiresAt) })
	return w.tokens
}

func (p storePort) AddToken(ctx context.Context, token store.Token, now time.Time) error {
	token.ExpiresAt = stored(token.ExpiresAt)
	return p.do(ctx, "AddToken", func() error { return addNew(p.world.liveTokens(now), "token", token.Key, token) })
}

func (p storePort) Token(ctx context.Context, key string, now time.Time) (store.Token, error) {
	return ask(ctx, p.port, "Token", func() (store.Token, error) { return find(p.world.liveTokens(now), "token", key) })
}

func (p storePort) DeleteToken(ctx context.Context, key string) error {
	return p.do(ctx, "DeleteToken", func() error {
		delete(p.world.tokens, key)
		return nil
	})
}
