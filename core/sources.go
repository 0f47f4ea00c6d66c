package core

import (
	"context"

	"github.com/streambuild/stb/core/internal/importer"
	"github.com/streambuild/stb/core/internal/update"
)

// UpdateSource makes a live managed source what the project declares, and keeps
// its rows. approve sees the plan unless it changes nothing, and its error ends the update.
func (s *Session) UpdateSource(ctx context.Context, name string, approve func(*SourceUpdate) error) (*SourceUpdate, error) {
	w, err := s.soundWarehouse(ctx)
	if err != nil {
		return nil, err
	}
	nodes, err := s.managedSources([]string{name})
	if err != nil {
		return nil, err
	}
	stream, err := s.binder.Source(ctx, nodes[0])
	if err != nil {
		return nil, err
	}
	var run *recording[SourceUpdate]
	updater := update.Updater{Graph: s.graph, Node: nodes[0], Stream: stream, Warehouse: w, Owner: s.owner(commandSourceUpdate)}
	plan, err := updater.Update(ctx, func(p *SourceUpdate) error {
		err := approve(p)
		if err == nil {
			run = beginRecording[SourceUpdate](ctx, s, updater.Owner.ID, commandSourceUpdate)
		}
		return err
	})
	if run != nil {
		plan.Warnings = append(plan.Warnings, run.end(ctx, err, nil, plan)...)
	}
	return plan, err
}

// Import returns declarations for what a database on the target's warehouse
// holds and the project does not declare. It only reads.
func (s *Session) Import(ctx context.Context, database string) (*Import, error) {
	w, err := s.soundWarehouse(ctx)
	if err != nil {
		return nil, err
	}
	return importer.Import(ctx, w, s.graph, database)
}
