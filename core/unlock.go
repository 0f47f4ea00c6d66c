package core

import (
	"context"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/lock"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Lock says who holds the target's lock.
func (s *Session) Lock(ctx context.Context) (Lock, error) {
	w, err := s.connect(ctx)
	if err != nil {
		return Lock{}, err
	}
	return lock.Target{Warehouse: w, Database: s.graph.Database()}.State(ctx)
}

// Recovery says what it took to recover a lock.
type Recovery struct {
	lock.Recovery
	Warnings schema.Diagnostics `json:"warnings"`
}

// Unlock recovers the lock of an owner that has crashed: it stops the owner's queries, resumes
// the sources that it paused, removes its temporary relations and records the others as owned.
func (s *Session) Unlock(ctx context.Context, owner string) (Recovery, error) {
	w, err := s.connect(ctx)
	if err != nil {
		return Recovery{}, err
	}
	recovery := Recovery{Warnings: schema.Diagnostics{}}
	if recovery.Recovery, err = (lock.Target{Warehouse: w, Database: s.graph.Database()}).Recover(ctx, owner); err != nil {
		return recovery, err
	}
	if failure := s.recordRemains(ctx, w, owner); failure != nil {
		warning := finding.Warning(finding.BookkeepingFailed, "the ownership of what %s made was not recorded", owner).Because("%s", failure)
		recovery.Warnings = append(recovery.Warnings, schema.Diagnostic(warning))
	}
	return recovery, nil
}

func (s *Session) recordRemains(ctx context.Context, w warehouse.Warehouse, owner string) error {
	live, err := catalog.Read(ctx, w, s.graph)
	if err != nil {
		return err
	}
	ledger, err := w.Ownerships(ctx, s.graph.Database())
	if err != nil {
		return err
	}
	return w.Own(ctx, s.graph.Database(), live.Unrecorded(ledger, owner))
}
