// Package update brings a live managed source into line with its declaration,
// and keeps its rows. It is the one way in which a source is ever changed.
package update

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/lock"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Warehouse is what an update needs of the warehouse.
type Warehouse interface {
	lock.Warehouse
	warehouse.Analyzer
	warehouse.Archivist
	warehouse.Historian
	warehouse.Ledger
	warehouse.Monitor
}

// Updater updates one source.
type Updater struct {
	Graph     *graph.Graph
	Node      *graph.Node
	Stream    source.Source
	Warehouse Warehouse
	Owner     warehouse.Owner

	landing source.Landing
}

// Update plans, asks for approval unless there is nothing to change, and then
// changes the source under the lock. After a failure it can be run again.
func (u *Updater) Update(ctx context.Context, approve func(*Plan) error) (_ *Plan, err error) {
	target := lock.Target{Warehouse: u.Warehouse, Database: u.Graph.Database()}
	if err := target.CheckFree(ctx); err != nil {
		return nil, err
	}
	if u.landing, err = u.Stream.Landing(ctx, binding.Scope(u.Graph, u.Node)); err != nil {
		return nil, err
	}
	approved, err := u.plan(ctx)
	if err != nil || len(approved.Changes) == 0 {
		return approved, err
	}
	if err := approve(approved); err != nil {
		return nil, err
	}
	err = target.Hold(ctx, u.Owner, func() error {
		current, err := u.plan(ctx)
		if err != nil {
			return err
		}
		if !slices.Equal(current.Changes, approved.Changes) {
			return errors.New("the source changed after the plan was made, so nothing was done; run the command again to see the new plan")
		}
		if err := u.prepare(ctx, current, target.Scratch(u.Owner.ID, "consumer")); err != nil {
			return err
		}
		if err := u.change(ctx, current, target.Scratch(u.Owner.ID, "pause")); err != nil {
			return fmt.Errorf("%w. Its rows are kept; run `stb source update %s` again to finish", err, u.Node.Name)
		}
		u.keepBooks(ctx, current.live, approved)
		return nil
	})
	approved.Applied = err == nil
	return approved, err
}

func (u *Updater) keepBooks(ctx context.Context, before *catalog.Catalog, p *Plan) {
	after, err := catalog.Read(ctx, u.Warehouse, u.Graph)
	if err == nil {
		err = u.Warehouse.Own(ctx, p.Database, before.Ownerships(after, u.Owner.ID))
	}
	if err != nil {
		p.Warnings = append(p.Warnings, schema.Diagnostic(finding.Warning(finding.BookkeepingFailed, "ownership was not recorded").Because("%s", err)))
	}
}
