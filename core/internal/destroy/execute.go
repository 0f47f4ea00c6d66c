package destroy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/lock"
	"github.com/streambuild/stb/core/internal/runs"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// Evidence is what a destructive run keeps.
type Evidence struct {
	Plan                *Plan        `json:"plan"`
	ReviewedAt          time.Time    `json:"reviewed_at"`
	ConfirmedAt         time.Time    `json:"confirmed_at"`
	ExpectedChallenges  []string     `json:"expected_challenges"`
	SubmittedChallenges []string     `json:"submitted_challenges"`
	Statements          []*Statement `json:"statements"`
	// Remaining names the plan's relations that still exist. Unless RemainingKnown,
	// it is null, and says nothing.
	Remaining      []string `json:"remaining"`
	RemainingKnown bool     `json:"remaining_known"`
	// RemainingUnavailable says why the catalog could not be read at the end.
	RemainingUnavailable string `json:"remaining_unavailable,omitempty"`
}

// Statement is one DROP.
type Statement struct {
	Relation  string         `json:"relation"`
	SQL       string         `json:"sql"`
	State     StatementState `json:"state"`
	StartedAt time.Time      `json:"started_at,omitzero"`
	Seconds   float64        `json:"seconds"`
	Error     string         `json:"error,omitempty"`
}

// StatementState says whether a statement took effect.
type StatementState string

// The states. A statement that failed without effect is pending, with an error.
const (
	Pending  StatementState = "pending"
	Complete StatementState = "complete"
	Unknown  StatementState = "unknown" // it was sent, and the catalog has not been read since
)

// Outcome is a destructive run that has consumed its plan.
type Outcome struct {
	Summary  runs.Summary
	Evidence *Evidence
}

// Execute passes the second gate and runs a reviewed plan. observe is told of
// each statement as it ends. The outcome is nil if nothing was begun.
func (s *Service) Execute(ctx context.Context, id string, typed []string, observe func(Statement)) (*Outcome, error) {
	evidence, err := s.confirm(ctx, id, typed)
	if err != nil {
		return nil, err
	}
	w, err := s.Warehouse(ctx)
	if err != nil {
		return nil, err
	}
	e := &execution{Service: s, warehouse: w, owner: s.Owner(evidence.Plan.Operation.Command()), evidence: evidence, observe: observe}
	err = lock.Target{Warehouse: w, Database: evidence.Plan.Database}.Hold(ctx, e.owner, func() error {
		if err := e.begin(ctx); err != nil {
			return err
		}
		return e.conclude(ctx, e.dropAll(ctx))
	})
	if !e.consumed {
		return nil, err
	}
	return &Outcome{Summary: e.record.Summary, Evidence: evidence}, err
}

// execution is one run of a plan, under the lock.
type execution struct {
	*Service
	warehouse Warehouse
	owner     warehouse.Owner
	evidence  *Evidence
	observe   func(Statement)

	draft    *draft
	record   *runs.Record[*Evidence]
	consumed bool
}

// begin checks everything once more, stores the evidence, and only then consumes the plan.
func (e *execution) begin(ctx context.Context) (err error) {
	p := e.evidence.Plan
	if _, _, err := e.usable(ctx, p.ID); err != nil {
		return err
	}
	if e.draft, err = e.stillHolds(ctx, e.warehouse, p); err != nil {
		return err
	}
	ops := make([]warehouse.Op, len(p.Drops))
	for i, r := range p.Drops {
		ops[i] = e.drop(r)
	}
	rendered, err := e.warehouse.Render(ctx, ops)
	if err != nil {
		return err
	}
	for i, r := range p.Drops {
		e.evidence.Statements = append(e.evidence.Statements, &Statement{Relation: r.Name, SQL: strings.Join(rendered[i], "; "), State: Pending})
	}
	summary := runs.Summary{ID: e.owner.ID, Command: e.owner.Command, Actor: e.Accounts.Actor, Host: e.owner.Host, PID: e.owner.PID}
	if e.record, err = runs.Begin(ctx, e.History, summary, e.evidence); err != nil {
		return fmt.Errorf("nothing was dropped, since no record of it could be kept: %w", err)
	}

	err = e.Plans.ConsumePlan(context.WithoutCancel(ctx), p.ID, e.owner.ID, e.Now())
	if fault.CodeOf(err) == fault.Conflict {
		_, _, reason := e.usable(context.WithoutCancel(ctx), p.ID)
		err = cmp.Or(reason, err)
	}
	if err != nil {
		return errors.Join(err, e.record.End(ctx, runs.Failed, err, e.evidence))
	}
	e.consumed = true
	return nil
}

func (e *execution) drop(r Relation) warehouse.Drop {
	return warehouse.Drop{Name: e.draft.name(r.Name), Kind: r.Kind}
}

// dropAll runs the statements in order, and stops at the first that fails.
func (e *execution) dropAll(ctx context.Context) error {
	var triggers []warehouse.Name // where inserts may still be on their way through a dropped view
	for i, r := range e.evidence.Plan.Drops {
		if r.Kind == warehouse.KindTable && len(triggers) > 0 {
			if _, err := e.warehouse.Execute(ctx, e.owner.ID, warehouse.Drain{Tables: triggers}, nil); err != nil {
				return fmt.Errorf("wait for running inserts: %w", err)
			}
			if err := e.recheck(ctx, e.evidence.Plan.Drops[i:]); err != nil {
				return err
			}
			triggers = nil
		}
		if err := e.run(ctx, r, e.evidence.Statements[i]); err != nil {
			return err
		}
		if trigger := e.draft.live.Relation(e.draft.name(r.Name)).Trigger; !trigger.IsZero() && !e.draft.dropped[trigger] {
			triggers = append(triggers, trigger)
		}
	}
	return nil
}

// recheck follows a wait, in which a name may have passed to a newcomer or gained a dependant.
func (e *execution) recheck(ctx context.Context, rest []Relation) error {
	live, err := catalog.Read(ctx, e.warehouse, e.draft.graph)
	if err != nil {
		return err
	}
	for _, r := range rest {
		if now := live.Relation(e.draft.name(r.Name)); now != nil && now.Generation != r.Generation {
			return fault.New(fault.Conflict, "%s was replaced while running inserts were awaited, and is not the relation that was reviewed", now.Name)
		}
	}
	return e.draft.checkDependants(live).Err()
}

// run stores that a statement is about to be sent, so that even a kill leaves a true record.
func (e *execution) run(ctx context.Context, r Relation, statement *Statement) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	statement.State, statement.StartedAt = Unknown, e.Now().UTC()
	if err := e.record.Save(ctx, e.evidence); err != nil {
		statement.State, statement.StartedAt = Pending, time.Time{}
		return err
	}
	sent := e.Now()
	_, err := e.warehouse.Execute(ctx, e.owner.ID, e.drop(r), nil)
	statement.Seconds = e.Now().Sub(sent).Seconds()
	if err != nil {
		statement.Error, err = err.Error(), fmt.Errorf("drop %s: %w", r.Name, err)
	} else {
		statement.State = Complete
	}
	e.observe(*statement)
	return err
}

// conclude ends a success, a failure and an interrupt alike: it reads the
// catalog, tombstones each drop that took effect, and stores the final state.
func (e *execution) conclude(ctx context.Context, failure error) error {
	lasting := context.WithoutCancel(ctx)
	if err := e.readRemains(lasting); err != nil {
		e.evidence.RemainingUnavailable = "unavailable: " + err.Error()
		failure = errors.Join(failure, fmt.Errorf("what remains is unavailable: %w", err))
	}
	var tombstones []warehouse.Ownership
	for i, r := range e.evidence.Plan.Drops {
		if e.evidence.Statements[i].State == Complete {
			tombstones = append(tombstones, warehouse.Ownership{
				Relation: r.Name, Generation: r.Generation, Kind: r.Kind, Project: e.evidence.Plan.Project,
				Pipeline: r.Pipeline, Subject: r.Subject, Role: r.Role, Run: e.owner.ID, Dropped: true,
			})
		}
	}
	if err := e.warehouse.Own(lasting, e.evidence.Plan.Database, tombstones); err != nil {
		failure = errors.Join(failure, fmt.Errorf("write the tombstones: %w", err))
	}
	return errors.Join(failure, e.record.End(ctx, runs.StatusOf(ctx, failure), failure, e.evidence))
}

// readRemains makes the statements' states agree with the catalog.
func (e *execution) readRemains(ctx context.Context) error {
	if slices.ContainsFunc(e.evidence.Statements, func(s *Statement) bool { return s.State == Unknown }) {
		if err := e.warehouse.Halt(ctx, e.owner.ID); err != nil {
			return err
		}
	}
	live, err := catalog.Read(ctx, e.warehouse, e.draft.graph)
	if err != nil {
		return err
	}
	e.evidence.Remaining, e.evidence.RemainingKnown = []string{}, true
	for i, r := range e.evidence.Plan.Drops {
		statement := e.evidence.Statements[i]
		if now := live.Relation(e.draft.name(r.Name)); now != nil && now.Generation == r.Generation {
			statement.State, e.evidence.Remaining = Pending, append(e.evidence.Remaining, r.Name)
		} else if statement.State == Unknown {
			statement.State = Complete
		}
	}
	return nil
}
