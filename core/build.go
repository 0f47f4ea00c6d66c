package core

import (
	"context"
	"errors"
	"time"

	"github.com/streambuild/stb/core/internal/apply"
	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/lock"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// ParseStartTime reads the instant of a Request's StartTime, and refuses a
// spelling that could mean more than one.
func ParseStartTime(text string) (time.Time, error) { return plan.ParseStartTime(text) }

// Plan says what Apply would do, and changes nothing.
func (s *Session) Plan(ctx context.Context, request Request) (*Plan, error) {
	planner, w, err := s.planner(ctx, false)
	if err != nil {
		return nil, err
	}
	var locked finding.List
	err = lock.Target{Warehouse: w, Database: s.graph.Database()}.CheckFree(ctx)
	if held, ok := errors.AsType[*lock.HeldError](err); ok {
		locked.Add(finding.Warning(finding.Locked, "%s", held))
	} else if err != nil {
		return nil, err
	}
	p, err := planner.Plan(ctx, request)
	if refusal, ok := errors.AsType[schema.Diagnostics](err); ok {
		return nil, append(locked.Diagnostics, refusal...)
	}
	if err != nil {
		return nil, err
	}
	p.Warnings = append(append(p.Warnings, s.diagnostics...), locked.Diagnostics...)
	return p, nil
}

// Apply rebuilds the selected models. approve sees the plan before anything is
// changed, and its error ends the apply. observe is told of progress, by one
// goroutine at a time, and must not block.
//
// The result is nil if nothing was begun, and otherwise says what is live, also
// beside an error. A failed audit is no error; it shows in the result's status.
func (s *Session) Apply(ctx context.Context, request Request, approve func(*Plan) error, observe func(Event)) (*Result, error) {
	planner, w, err := s.planner(ctx, true)
	if err != nil {
		return nil, err
	}
	var run *recording[Result]
	applier := &apply.Applier{Planner: planner, Warehouse: w, Owner: s.owner(commandApply), Now: s.env.Now, Observe: observe}
	applier.Approve = func(p *Plan) error {
		err := approve(p)
		if err == nil {
			run = beginRecording[Result](ctx, s, applier.Owner.ID, commandApply)
		}
		return err
	}
	result, err := applier.Apply(ctx, request)
	if run != nil {
		var audited []AuditResult
		if result != nil {
			audited = result.Audits
		}
		warnings := run.end(ctx, err, audited, result)
		if result != nil {
			result.Warnings = append(result.Warnings, warnings...)
		}
	}
	return result, err
}

func (s *Session) planner(ctx context.Context, recorded bool) (*plan.Planner, warehouse.Warehouse, error) {
	bound, w, err := s.prepare(ctx, recorded)
	return &plan.Planner{Graph: s.graph, Warehouse: w, Source: s.binder.Source, Audits: bound}, w, err
}

// prepare checks the project, then configures its audits and its warehouse.
// A command that is recorded will need the store too.
func (s *Session) prepare(ctx context.Context, recorded bool) ([]binding.Audit, warehouse.Warehouse, error) {
	if err := s.sound(ctx); err != nil {
		return nil, nil, err
	}
	s.binder.Warm(ctx, recorded)
	if err := s.binder.Validate(ctx); err != nil {
		return nil, nil, err
	}
	bound, err := s.binder.Audits(ctx)
	if err != nil {
		return nil, nil, err
	}
	w, err := s.connect(ctx)
	return bound, w, err
}
