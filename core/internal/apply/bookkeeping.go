package apply

import (
	"context"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/schema"
)

// keepBooks writes down what the steps did, however they ended. No apply reads
// these records to decide anything, so a failure is only a warning.
func (r *run) keepBooks(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	entries := r.plan.Journal(func(node *graph.Node) bool { return r.created[node] })
	journal := make(chan error, 1)
	go func() { journal <- r.Warehouse.Remember(ctx, r.target.Database, entries) }()
	r.warn(r.recordOwnership(ctx), "ownership was not recorded, so destroy can drop these relations only while the project declares them")
	r.warn(<-journal, "the next plan will show no SQL diffs: the history of applied SQL is not writable")
}

func (r *run) warn(failure error, summary string) {
	if failure != nil {
		warning := finding.Warning(finding.BookkeepingFailed, "%s", summary).Because("%s", failure)
		r.result.Warnings = append(r.result.Warnings, schema.Diagnostic(warning))
	}
}

// recordOwnership enters each generation that this run made, and tombstones each that it dropped.
func (r *run) recordOwnership(ctx context.Context) (err error) {
	live := r.completed // marking tables complete, if that came last, has changed no generation
	if steps := r.result.Steps; live == nil || steps[len(steps)-1].State != StepDone {
		if live, err = catalog.Read(ctx, r.Warehouse, r.Planner.Graph); err != nil {
			return err
		}
	}
	return r.Warehouse.Own(ctx, r.target.Database, r.plan.Catalog.Ownerships(live, r.Owner.ID))
}
