// Package apply carries out a plan under the target's lock, and says what came
// of it. Nothing is rolled back and nothing is resumed: after any failure the
// same command, run again, starts from the live catalog and converges.
package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/streambuild/stb/core/internal/audits"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/lock"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// Applier runs one apply.
type Applier struct {
	Planner   *plan.Planner
	Warehouse warehouse.Warehouse
	Owner     warehouse.Owner
	Now       func() time.Time
	// Approve is shown the plan before the lock is taken. Its error ends the apply.
	Approve func(*plan.Plan) error
	// Observe is told of progress, by one goroutine at a time. It must not block.
	Observe func(Event)
}

// errPlanChanged is the error of an apply whose approved plan no longer holds.
var errPlanChanged = fault.New(fault.Conflict, "the project or the warehouse changed after the plan was made, so nothing was done; plan again to see what would happen now")

// Apply plans, asks for approval, plans again under the lock, and runs the steps
// and then the audits. The result is nil if no step was begun. A failed audit
// is no error; it shows in the result's status.
func (a *Applier) Apply(ctx context.Context, request plan.Request) (*Result, error) {
	target := lock.Target{Warehouse: a.Warehouse, Database: a.Planner.Graph.Database()}
	if err := target.CheckFree(ctx); err != nil {
		return nil, err
	}
	approved, err := a.Planner.Plan(ctx, request)
	if err != nil {
		// Another apply that began meanwhile explains more than what it has half done.
		return nil, firstHeld(target.CheckFree(ctx), err)
	}
	if request.Fingerprint != "" && request.Fingerprint != approved.Fingerprint {
		return nil, errPlanChanged
	}
	if err := a.Approve(approved); err != nil {
		return nil, err
	}

	var r *run
	err = target.Hold(ctx, a.Owner, func() error {
		current, err := a.Planner.Plan(ctx, request)
		if err != nil {
			return err
		}
		if current.Fingerprint != approved.Fingerprint {
			return errPlanChanged
		}
		r = newRun(a, target, current)
		return r.execute(ctx)
	})
	if r == nil {
		return nil, err
	}
	return r.conclude(ctx, err), err
}

func firstHeld(held, otherwise error) error {
	if _, ok := errors.AsType[*lock.HeldError](held); ok {
		return held
	}
	return otherwise
}

// execute runs all that needs the lock. The audits do too, or the next apply
// could drop what they read.
func (r *run) execute(ctx context.Context) error {
	err := r.runSteps(ctx)
	r.keepBooks(ctx)
	if err != nil {
		return err
	}
	r.result.Audits, err = audits.Run(ctx, r.Warehouse, r.target.Database, r.plan.AuditsToRun, r.plan.Pace.Parallelism)
	return err
}

// conclude completes the result. After a failure it reads what is really there.
func (r *run) conclude(ctx context.Context, failure error) *Result {
	result := r.result
	result.Seconds = r.Now().Sub(result.StartedAt).Seconds()
	if result.Audits == nil {
		result.Audits = []audits.Result{}
	}
	switch {
	case failure != nil && ctx.Err() != nil:
		result.Status = Interrupted
	case failure != nil:
		result.Status = Failed
	case audits.AnyFailed(result.Audits):
		result.Status = AuditFailed
	default:
		result.Status = Succeeded
	}
	state := func(*graph.Node) catalog.State { return catalog.Live }
	if failure != nil {
		result.Error = failure.Error()
		state = func(*graph.Node) catalog.State { return Unknown }
		if live, err := catalog.Read(context.WithoutCancel(ctx), r.Warehouse, r.Planner.Graph); err == nil {
			state = live.State
		}
	}
	for _, node := range r.plan.Closure.Nodes {
		model := ModelResult{Name: node.Name, Kind: node.Kind, State: state(node)}
		if o := r.outages[node.Name]; o != nil && model.State == catalog.Live {
			model.UnavailableSeconds = o.ended.Sub(o.began).Seconds()
		}
		if filled, ok := r.filled[node]; ok && model.State == catalog.Live {
			model.Delivery, model.Reason, model.ReplayedRows = Exact, filled.inexact, filled.rows
			if filled.inexact != "" {
				model.Delivery = AtLeastOnce
			}
		}
		result.Models = append(result.Models, model)
	}
	return result
}

// fill is how a model got its rows.
type fill struct {
	rows    int64
	inexact string // why some may have come twice
}

// noteFilled records the models of a cutover. Rows that came twice into a rebuilt
// input, driving or side, are in whatever reads it too.
func (r *run) noteFilled(s *session) {
	for _, root := range s.Roots {
		for _, model := range root.Fills {
			filled := fill{rows: s.rows(), inexact: s.inexact}
			tainted := slices.IndexFunc(model.Inputs, func(e graph.Edge) bool { return r.filled[e.From].inexact != "" })
			if filled.inexact == "" && tainted >= 0 {
				filled.inexact = fmt.Sprintf("its input %s may hold a row twice", model.Inputs[tainted].From.Name)
			}
			r.filled[model] = filled
		}
	}
}
