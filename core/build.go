package core

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/streambuild/stb/core/internal/apply"
	"github.com/streambuild/stb/core/internal/audits"
	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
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
		warnings := run.end(ctx, err, result != nil && result.Status == AuditFailed, result)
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

// Audit runs the audits that are named by a selector, or that read something
// which the selectors reach. With no selector it runs all.
func (s *Session) Audit(ctx context.Context, selectors []string) (*AuditReport, error) {
	all, w, err := s.prepare(ctx, true)
	if err != nil {
		return nil, err
	}
	live, err := catalog.Read(ctx, w, s.graph)
	if err != nil {
		return nil, err
	}
	chosen, err := audits.Select(all, s.graph, selectors, live.Changed)
	if err != nil {
		return nil, err
	}
	var findings finding.List
	for _, a := range chosen {
		unready := slices.IndexFunc(a.Reads, func(n *graph.Node) bool {
			return live.State(n) == catalog.Missing || live.State(n) == catalog.PartFilled
		})
		if unready >= 0 {
			node := a.Reads[unready]
			findings.Add(finding.Error(finding.UpstreamNotLive, "audit %q reads %s, which is %s", a.Name, node, live.State(node).Words()).
				At(a.Location).Because("Run `stb apply` first."))
		}
	}
	if err := findings.Err(); err != nil {
		return nil, err
	}
	report := &AuditReport{ID: s.env.NewID(), Warnings: schema.Diagnostics{}}
	run := beginRecording[AuditReport](ctx, s, report.ID, commandAudit)
	report.Audits, err = audits.Run(ctx, w, s.graph.Database(), chosen, live.Server.Cores)
	report.Passed = err == nil && !audits.AnyFailed(report.Audits)
	report.Warnings = append(report.Warnings, run.end(ctx, err, !report.Passed, report)...)
	return report, err
}

// AuditReport is the outcome of Session.Audit.
type AuditReport struct {
	ID       string             `json:"id"`     // of the run
	Passed   bool               `json:"passed"` // no audit of error severity failed
	Audits   []AuditResult      `json:"audits"`
	Warnings schema.Diagnostics `json:"warnings"`
}
