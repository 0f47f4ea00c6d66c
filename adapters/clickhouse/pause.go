package clickhouse

import (
	"cmp"
	"context"
	"slices"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

func pauseStatements(op warehouse.Pause) []string {
	mark := warehouse.Mark{Format: warehouse.MarkFormat, Role: warehouse.RolePause, Subject: op.Consumer.Name}
	return []string{createToken(op.Record, markComment(mark)), "SYSTEM STOP " + op.Consumer.String()}
}

func resumeStatements(op warehouse.Resume) []string {
	return []string{"SYSTEM START " + op.Consumer.String(), drop(op.Record, warehouse.KindTable)}
}

// pause relies on what STOP does to a cycle: one that is still polling is
// abandoned without a commit, and one that is writing runs to its end.
func (s *server) pause(ctx context.Context, owner string, op warehouse.Pause) error {
	f, err := s.know(ctx)
	if err != nil {
		return err
	}
	if !f.CanPause {
		return fault.New(fault.Unsupported, "%s cannot be paused: the server has no SYSTEM STOP, or pause_sources is false", op.Consumer)
	}
	s.setPaused(op.Consumer, false) // Another process may have resumed it.
	if err := s.awaitRetry(ctx, op.Consumer); err != nil {
		return err
	}
	if err := s.execAll(ctx, statement{owner: owner}, pauseStatements(op)...); err != nil {
		return err
	}
	err = poll(ctx, func() (bool, error) {
		consumers, err := s.consumers(ctx)
		busy := slices.DeleteFunc(consumers, func(c consumer) bool { return c.table != op.Consumer || !c.busy })
		return len(busy) == 0, cmp.Or(err, refuseStuck(busy))
	})
	s.setPaused(op.Consumer, err == nil)
	return err
}

func (s *server) resume(ctx context.Context, owner string, op warehouse.Resume) error {
	s.setPaused(op.Consumer, false)
	for _, sql := range resumeStatements(op) {
		if err := s.exec(ctx, statement{sql: sql, owner: owner}); err != nil && fault.CodeOf(err) != fault.NotFound {
			return err
		}
	}
	return nil
}

func (s *server) setPaused(consumer warehouse.Name, paused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused[consumer] = paused
}

func (s *server) isPaused(consumer warehouse.Name) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.paused[consumer]
}
