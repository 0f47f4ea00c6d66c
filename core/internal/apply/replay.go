package apply

import (
	"context"

	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/warehouse"
)

// smallHistory is the size under which one statement cannot keep several threads busy.
const smallHistory = 500_000

// concurrentRoots is how many of a cutover's replays run at once.
func (s *session) concurrentRoots() int {
	if s.Rows(s.history.Survey) < smallHistory {
		return s.pace.Parallelism
	}
	return 1
}

// replay fills one root, slice by slice. A slice that fails may have written
// part of its rows, so it is never repeated.
func (r *run) replay(ctx context.Context, step *plan.Step) error {
	s := r.session
	total := s.Rows(s.history.Survey)
	if total == 0 {
		return nil // an aggregate over no rows would still give one
	}
	ops := s.Replays(s.Root(step.Node), s.boundary, s.history, s.pace.Parallelism/s.concurrentRoots())
	for i, op := range ops {
		// The server also counts the rows that flow on downstream, so a slice's share caps its progress.
		done, next := total*int64(i)/int64(len(ops)), total*int64(i+1)/int64(len(ops))
		_, err := r.Warehouse.Execute(ctx, r.Owner.ID, op, func(p warehouse.Progress) {
			r.emit(Event{Kind: Advanced, Step: step, Rows: min(done+p.Rows, next), Total: total})
		})
		if err != nil {
			return err
		}
		r.emit(Event{Kind: Advanced, Step: step, Rows: next, Total: total})
	}
	return nil
}
