package apply

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// runReplays fills a wave's models, and ends its sessions. Small replays run
// side by side, and a large one has all threads to itself.
func (r *run) runReplays(ctx context.Context, steps []*StepResult) error {
	sessions := slices.Collect(maps.Values(r.sessions))
	if err := r.holdMerges(ctx, sessions, true); err != nil {
		return err
	}
	err := sideBySide(ctx, r.plan.Pace.Parallelism, steps, func(ctx context.Context, step *StepResult) error {
		threads := int64(r.plan.Pace.Threads(r.sessions[step.Cutover].rows()))
		if err := r.threads.Acquire(ctx, threads); err != nil {
			return err
		}
		defer r.threads.Release(threads)
		return r.runStep(ctx, step)
	})
	if err == nil {
		err = sideBySide(ctx, r.concurrentDDL(), sessions, r.endSession)
	}
	if err != nil {
		// The part-filled tables go on getting live rows. If this fails too, the next apply replaces them.
		_ = r.holdMerges(context.WithoutCancel(ctx), sessions, false)
		return err
	}
	for _, s := range sessions {
		r.noteFilled(s)
		r.noteRepeats(ctx, s)
	}
	clear(r.sessions)
	return r.holdMerges(ctx, sessions, false)
}

// noteRepeats tells of the rows of an adopted table that the replay took for repeats,
// since a writer may have meant them. In a landing table there is no doubt.
func (r *run) noteRepeats(ctx context.Context, s *session) {
	if !s.history.Repeats || s.From.Kind != graph.Adopted {
		return
	}
	gauge, err := r.Warehouse.Gauge(ctx, s.Input, 0)
	if r.warn(err, "rows that landed twice were replayed once, and not counted"); gauge.Repeats > 0 {
		warning := finding.Warning(finding.LandedTwice, "%d rows of %s are copies of others, position and all, and were replayed once", gauge.Repeats, s.From).
			At(s.From.Locations().Block).Because("If each is an event of its own, map a column that tells them apart, or use timestamp mode.")
		r.result.Warnings = append(r.result.Warnings, schema.Diagnostic(warning))
	}
}

func (r *run) holdMerges(ctx context.Context, sessions []*session, hold bool) error {
	var tables []warehouse.Name
	for _, s := range sessions {
		tables = append(tables, s.Unmerged(s.rows())...)
	}
	return sideBySide(ctx, r.concurrentDDL(), tables, func(ctx context.Context, table warehouse.Name) error {
		return r.do(ctx, warehouse.HoldMerges{Name: table, Hold: hold})
	})
}

// rows counts what each of a session's replays reads.
func (s *session) rows() int64 { return s.Rows(s.history.Survey) }

// replay fills one root, slice by slice. A slice that fails may have written
// part of its rows, so it is never repeated.
func (r *run) replay(ctx context.Context, step *plan.Step) error {
	s := r.sessions[step.Cutover]
	total := s.rows()
	if total == 0 {
		return nil // an aggregate over no rows would still give one
	}
	root := s.Root(step.Node)
	ops, lanes := s.Replays(root, s.boundary, s.history, r.plan.Pace)
	var mu sync.Mutex
	var done int64
	return sideBySide(ctx, lanes, ops, func(ctx context.Context, op warehouse.Replay) error {
		var counted int64
		share := (total-1)/int64(len(ops)) + 1
		advance := func(rows int64) {
			mu.Lock()
			defer mu.Unlock()
			done, counted = done+rows-counted, rows
			r.emit(Event{Kind: Advanced, Step: step, Rows: min(done, total), Total: total})
		}
		// The server counts a row again for each model that reads it.
		_, err := r.Warehouse.Execute(ctx, r.Owner.ID, op, func(p warehouse.Progress) { advance(min(p.Rows/int64(len(root.Fills)), share)) })
		if err == nil {
			advance(share)
		}
		return err
	})
}
