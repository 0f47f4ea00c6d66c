package apply

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/lock"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// run is the execution of one plan.
type run struct {
	*Applier
	target lock.Target
	plan   *plan.Plan
	result *Result

	scratches atomic.Int64
	threads   *semaphore.Weighted // the parallelism, shared out among replays
	completed *catalog.Catalog    // as the tables that are being marked complete stand
	filled    map[*graph.Node]fill

	// pausing is held with consumers paused, so that no step resumes another's.
	pausing sync.Mutex

	mu       sync.Mutex                 // orders events, and guards what follows
	sessions map[*plan.Cutover]*session // of the wave under way
	created  map[*graph.Node]bool
	outages  map[string]*outage // by model or view
}

// outage is the time for which a model or view is absent or part-filled.
type outage struct{ began, ended time.Time }

func newRun(a *Applier, target lock.Target, p *plan.Plan) *run {
	result := &Result{
		ID: a.Owner.ID, StartedAt: a.Now().UTC(), Plan: p, Warnings: p.Warnings,
		Models: []ModelResult{}, Steps: make([]*StepResult, len(p.Steps)),
	}
	for i, step := range p.Steps {
		result.Steps[i] = &StepResult{Step: step, State: StepPending}
	}
	return &run{
		Applier: a, target: target, plan: p, result: result,
		threads: semaphore.NewWeighted(int64(p.Pace.Parallelism)), sessions: make(map[*plan.Cutover]*session), outages: make(map[string]*outage),
		filled: make(map[*graph.Node]fill), created: make(map[*graph.Node]bool),
	}
}

func (r *run) runSteps(ctx context.Context) error {
	for rest := r.result.Steps; len(rest) > 0; {
		length := slices.IndexFunc(rest, func(s *StepResult) bool { return s.Stage != rest[0].Stage })
		if length < 0 {
			length = len(rest)
		}
		if err := r.runStage(ctx, rest[:length]); err != nil {
			return err
		}
		rest = rest[length:]
	}
	return nil
}

// runStage runs steps of one action side by side.
func (r *run) runStage(ctx context.Context, steps []*StepResult) (err error) {
	switch steps[0].Action {
	case plan.Replay:
		return r.runReplays(ctx, steps)
	case plan.Complete:
		if r.completed, err = catalog.Read(ctx, r.Warehouse, r.Planner.Graph); err != nil {
			return err
		}
	}
	return sideBySide(ctx, r.concurrentDDL(), steps, r.runStep)
}

// concurrentDDL is higher than the parallelism unless that is 1, since DDL mostly waits for the disk.
func (r *run) concurrentDDL() int { return 3*r.plan.Pace.Parallelism - 2 }

// sideBySide calls work for each item, limit at a time, and stops at the first error.
func sideBySide[T any](ctx context.Context, limit int, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return work(ctx, item)
		})
	}
	return group.Wait()
}

func (r *run) runStep(ctx context.Context, step *StepResult) error {
	r.emit(Event{Kind: Started, Step: step.Step})
	began := r.Now()
	err := r.perform(ctx, step.Step)
	step.State, step.Seconds = StepDone, r.Now().Sub(began).Seconds()
	if err != nil {
		step.State, step.Error = StepFailed, err.Error()
	}
	r.noteOutage(step.Step, began)
	r.emit(Event{Kind: Ended, Step: step.Step, Result: *step})

	switch {
	case err == nil:
		return nil
	case step.Action == plan.Rehearse && fault.CodeOf(err) == fault.Rejected:
		return finding.Error(finding.BadTable, "the warehouse rejects the table of %s", step.Node).
			At(step.Node.Locations().Block).Because("%s. Nothing was dropped.", err).Err()
	case step.Action == plan.Create && step.Kind == warehouse.KindConsumer && fault.CodeOf(err) == fault.Rejected:
		return plan.RejectedConsumer(step.Node, err)
	default:
		return fmt.Errorf("%s %s: %w", step.Action, step.Relation, err)
	}
}

// noteOutage stretches an outage from the first step on a model or view to the end of the last.
func (r *run) noteOutage(step *plan.Step, began time.Time) {
	if step.Action != plan.Drop && step.Action != plan.Create && step.Action != plan.Complete {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outages[step.Subject] == nil {
		r.outages[step.Subject] = &outage{began: began}
	}
	r.outages[step.Subject].ended = r.Now()
}

func (r *run) perform(ctx context.Context, step *plan.Step) error {
	switch step.Action {
	case plan.Boundary:
		return r.beginSession(ctx, step)
	case plan.Replay:
		return r.replay(ctx, step)
	case plan.Drain:
		return r.whilePaused(ctx, step.Consumers, func() error { return r.do(ctx, step.Op) })
	}
	op := step.OpIn(r.scratch())
	if mark, ok := op.(warehouse.SetMark); ok {
		mark.Mark.Built = r.completed.Built(step.Node)
		op = mark
	}
	err := r.do(ctx, op)
	if err == nil && step.Action == plan.Create {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.created[step.Node] = true
	}
	return err
}

// do runs ops in order, until one fails.
func (r *run) do(ctx context.Context, ops ...warehouse.Op) error {
	for _, op := range ops {
		if _, err := r.Warehouse.Execute(ctx, r.Owner.ID, op, nil); err != nil {
			return err
		}
	}
	return nil
}

// whilePaused runs work with consumers stopped. If it fails before they are
// resumed, the recovery of the lock finds their records and resumes them.
func (r *run) whilePaused(ctx context.Context, consumers []warehouse.Name, work func() error) error {
	if len(consumers) == 0 {
		return work()
	}
	r.pausing.Lock()
	defer r.pausing.Unlock()
	began := r.Now()
	var pauses, resumes []warehouse.Op
	for _, consumer := range consumers {
		record := r.scratch()
		pauses = append(pauses, warehouse.Pause{Consumer: consumer, Record: record})
		resumes = append(resumes, warehouse.Resume{Consumer: consumer, Record: record})
	}
	err := sideBySide(ctx, len(pauses), pauses, func(ctx context.Context, op warehouse.Op) error { return r.do(ctx, op) })
	if err == nil {
		err = work()
	}
	if err == nil {
		err = r.do(ctx, resumes...)
	}
	r.result.PausedSeconds += r.Now().Sub(began).Seconds()
	return err
}

// scratch returns a new name for a temporary relation.
func (r *run) scratch() warehouse.Name {
	return r.target.Scratch(r.Owner.ID, strconv.FormatInt(r.scratches.Add(1), 10))
}

func (r *run) emit(event Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Observe(event)
}
