package destroy

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/streambuild/stb/core/internal/accounts"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/lock"
	"github.com/streambuild/stb/core/internal/runs"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/store"
	"github.com/streambuild/stb/ports/warehouse"
)

// Warehouse is what destructive operations need of the warehouse.
type Warehouse interface {
	lock.Warehouse
	warehouse.Analyzer
	warehouse.Ledger
}

// Service is the only way to a destructive operation, for every caller.
type Service struct {
	Graph *graph.Graph
	// Reload reads the project's files again.
	Reload    func(context.Context) (*graph.Graph, error)
	Warehouse func(context.Context) (Warehouse, error)
	Plans     store.Plans
	Accounts  accounts.Directory
	History   runs.History
	Now       func() time.Time
	NewID     func() string
	Owner     func(command string) warehouse.Owner
}

// Freeze plans a request and stores the plan for its author.
func (s *Service) Freeze(ctx context.Context, request Request) (*Plan, error) {
	if err := s.Accounts.RequireAdmin(ctx); err != nil {
		return nil, err
	}
	if op := request.Operation; op != Pipelines && (op != Orphans && op != Reset || len(request.Select) > 0) {
		return nil, fault.New(fault.Invalid, "the operation must be %s, with pipelines selected, or %s or %s, with none", Pipelines, Orphans, Reset)
	}
	w, err := s.Warehouse(ctx)
	if err != nil {
		return nil, err
	}
	if err := (lock.Target{Warehouse: w, Database: s.Graph.Database()}).CheckFree(ctx); err != nil {
		return nil, err
	}
	d, err := newDraft(ctx, w, s.Graph, request)
	if err != nil {
		return nil, err
	}
	p := d.plan
	p.ID, p.Account, p.CreatedAt = s.NewID(), s.Accounts.Actor, s.Now().UTC().Truncate(time.Second)
	p.ExpiresAt = p.CreatedAt.Add(lifetime)
	document, err := json.Marshal(p)
	if err == nil {
		err = s.Plans.AddPlan(ctx, store.Plan{ID: p.ID, Scope: s.History.Scope, Account: p.Account, ExpiresAt: p.ExpiresAt, Document: document})
	}
	if err != nil {
		return nil, fmt.Errorf("store the plan: %w", err)
	}
	return p, nil
}

// Recall returns a frozen plan that the actor may still use.
func (s *Service) Recall(ctx context.Context, id string) (*Plan, error) {
	p, _, err := s.usable(ctx, id)
	return p, err
}

// usable reads the account and the plan afresh, and returns the plan with the time of its review.
func (s *Service) usable(ctx context.Context, id string) (*Plan, time.Time, error) {
	if err := s.Accounts.RequireAdmin(ctx); err != nil {
		return nil, time.Time{}, err
	}
	stored, err := s.Plans.Plan(ctx, id)
	if fault.CodeOf(err) == fault.NotFound {
		err = fault.New(fault.NotFound, "the plan %q is unknown to this target's control store; make one with --plan-only", id)
	}
	if err != nil {
		return nil, time.Time{}, err
	}
	p := new(Plan)
	if err := json.Unmarshal(stored.Document, p); err != nil {
		return nil, time.Time{}, fmt.Errorf("the stored plan %s is damaged: %w", id, err)
	}
	p.Reviewed = !stored.ReviewedAt.IsZero()
	return p, stored.ReviewedAt, s.check(p, stored)
}

func (s *Service) check(p *Plan, stored store.Plan) error {
	switch {
	case p.Format > planFormat:
		return fault.New(fault.Unsupported, "the plan %s was made by a newer release of stb", p.ID)
	case stored.Account != s.Accounts.Actor:
		return fault.New(fault.Denied, "the plan %s belongs to another account, %s; make one of your own", p.ID, stored.Account)
	case stored.Scope != s.History.Scope:
		return fault.New(fault.Conflict, "the plan %s is for another target: %s of the project %s, with the database %s", p.ID, p.Target, p.Project, p.Database)
	case stored.ConsumedBy != "":
		return fault.New(fault.Conflict, "the plan %s is already consumed, by the run %s; a plan is good once", p.ID, stored.ConsumedBy)
	case !s.Now().Before(stored.ExpiresAt):
		return fault.New(fault.Conflict, "the plan %s expired at %s; make a new one", p.ID, stored.ExpiresAt.Format(time.RFC3339))
	default:
		return nil
	}
}

// Review is the first gate: the decision to continue, by one who has seen the
// plan with that fingerprint.
func (s *Service) Review(ctx context.Context, id, fingerprint string) error {
	p, _, err := s.usable(ctx, id)
	if err != nil {
		return err
	}
	if fingerprint != p.Fingerprints.Plan {
		return fault.New(fault.Conflict, "what was reviewed is not the plan %s: the fingerprints differ", id)
	}
	return s.Plans.ReviewPlan(ctx, id, s.Now())
}

// confirm is the second gate.
func (s *Service) confirm(ctx context.Context, id string, typed []string) (*Evidence, error) {
	p, reviewedAt, err := s.usable(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case reviewedAt.IsZero():
		return nil, fault.New(fault.Conflict, "the plan %s has not been reviewed; that comes before the challenges", id)
	case !slices.Equal(typed, p.Challenges):
		return nil, fault.New(fault.Invalid, "a challenge was not typed exactly, so nothing was dropped")
	}
	return &Evidence{
		Plan: p, ReviewedAt: reviewedAt, ConfirmedAt: s.Now().UTC(),
		ExpectedChallenges: p.Challenges, SubmittedChallenges: typed, Statements: []*Statement{},
	}, nil
}

// stillHolds plans again, from the files and the warehouse as they are now.
func (s *Service) stillHolds(ctx context.Context, w Warehouse, p *Plan) (*draft, error) {
	reject := func(reason error) error {
		return fmt.Errorf("the plan %s no longer holds, so nothing was dropped: %w", p.ID, reason)
	}
	g, err := s.Reload(ctx)
	if err != nil {
		return nil, reject(err)
	}
	d, err := newDraft(ctx, w, g, Request{Operation: p.Operation, Select: p.Selection})
	switch {
	case err != nil:
		return nil, reject(err)
	case d.plan.Fingerprints.Manifest != p.Fingerprints.Manifest:
		return nil, reject(fault.New(fault.Conflict, "the project has changed since it was made; make a new plan"))
	case d.plan.Fingerprints.Plan != p.Fingerprints.Plan:
		return nil, reject(fault.New(fault.Conflict, "the relations in its scope, their structure or their ownership have changed since it was made; make a new plan"))
	}
	return d, nil
}
