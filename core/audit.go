package core

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/streambuild/stb/core/internal/audits"
	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/store"
	"github.com/streambuild/stb/schema"
)

// AuditReport is the outcome of some audits.
type AuditReport struct {
	ID       string             `json:"id"`     // of the run
	Passed   bool               `json:"passed"` // no audit of error severity failed
	Audits   []AuditResult      `json:"audits"`
	Warnings schema.Diagnostics `json:"warnings"`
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
		if node := audits.Unready(a, live); node != nil {
			findings.Add(finding.Error(finding.UpstreamNotLive, "audit %q reads %s, which is %s", a.Name, node, live.State(node).Words()).
				At(a.Location).Because("Run `stb apply` first."))
		}
	}
	if err := findings.Err(); err != nil {
		return nil, err
	}
	report := &AuditReport{ID: s.runID(), Warnings: schema.Diagnostics{}}
	run := beginRecording[AuditReport](ctx, s, report.ID, commandAudit)
	report.Audits, err = audits.Run(ctx, w, s.graph.Database(), chosen, live.Server.Cores)
	return report.conclude(ctx, run, err), err
}

func (r *AuditReport) conclude(ctx context.Context, run *recording[AuditReport], failure error) *AuditReport {
	r.Passed = failure == nil && !audits.AnyFailed(r.Audits)
	r.Warnings = append(r.Warnings, run.end(ctx, failure, r.Audits, r)...)
	return r
}

// postponement is how soon an audit that had to wait is looked at again.
const postponement = 2 * time.Second

// AuditDue runs each audit with an `every` that nobody has run in its present
// period, unless something that it reads is being rebuilt. It returns when to
// call again, which is zero if the project schedules nothing.
func (s *Session) AuditDue(ctx context.Context) (next time.Time, _ error) {
	if s.graph == nil || !slices.ContainsFunc(s.graph.Project.Audits, func(a *schema.Audit) bool { return a.Every > 0 }) {
		return time.Time{}, nil
	}
	all, w, err := s.prepare(ctx, true)
	if err != nil {
		return time.Time{}, err
	}
	before, err := catalog.Read(ctx, w, s.graph)
	if err != nil {
		return time.Time{}, err
	}
	due, next, err := s.claimDue(ctx, all, before)
	if err != nil || len(due) == 0 {
		return next, err
	}
	results, err := audits.Run(ctx, w, s.graph.Database(), due, before.Server.Cores)
	if err != nil {
		return next, err
	}
	after, err := catalog.Read(ctx, w, s.graph)
	if err != nil {
		return next, err
	}
	report := &AuditReport{ID: s.runID(), Warnings: schema.Diagnostics{}}
	for i, a := range due {
		// A rebuild that began meanwhile makes the result worthless, and runs the audit itself.
		rebuilt := func(n *graph.Node) bool {
			return after.Relation(n.Relation) == nil || after.Relation(n.Relation).Generation != before.Relation(n.Relation).Generation
		}
		if !slices.ContainsFunc(audits.Inputs(a), rebuilt) {
			report.Audits = append(report.Audits, results[i])
		}
	}
	if len(report.Audits) > 0 {
		report.conclude(ctx, beginRecording[AuditReport](ctx, s, report.ID, commandAudit), nil)
	}
	return next, nil
}

// claimDue takes each audit's present period in the store, where only one server can.
func (s *Session) claimDue(ctx context.Context, all []binding.Audit, live *catalog.Catalog) (due []binding.Audit, next time.Time, _ error) {
	control, err := s.control(ctx)
	if err != nil {
		return nil, next, err
	}
	now, project := s.env.Now(), s.graph.Project
	for _, a := range all {
		if a.Every == 0 {
			continue
		}
		period := now.Truncate(a.Every)
		again := period.Add(a.Every)
		if audits.Unready(a, live) != nil {
			again = now.Add(postponement)
		} else {
			// The claim outlasts its period, for a server whose clock is behind.
			key := fmt.Sprintf("audit/%q/%q/%q/%s/%d", project.Name, project.Target.Name, project.Target.Database, a.Name, period.Unix())
			claim := store.Token{Key: key, ExpiresAt: again.Add(time.Hour)}
			if err := control.AddToken(ctx, claim, now); err == nil {
				due = append(due, a)
			} else if fault.CodeOf(err) != fault.Conflict {
				return nil, next, err
			}
		}
		if next.IsZero() || again.Before(next) {
			next = again
		}
	}
	return due, next, nil
}
