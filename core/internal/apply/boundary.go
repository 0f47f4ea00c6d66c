package apply

import (
	"context"
	"fmt"

	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/warehouse"
)

// attempts is how often a boundary is tried before its doubt is accepted.
const attempts = 4

// session is a cutover in progress: its feeds are attached and its history is fixed.
type session struct {
	*plan.Cutover
	boundary warehouse.Boundary
	survey   warehouse.Survey // from which the boundary was made
	history  warehouse.History
	// settled counts the rows on the old side of the cut when the tail was captured.
	settled int64
	inexact string
}

// beginSession attaches a cutover's feeds. While some row's fate is in doubt it
// starts over, which costs little, since nothing has been replayed yet.
func (r *run) beginSession(ctx context.Context, step *plan.Step) (err error) {
	s := &session{Cutover: step.Cutover, inexact: step.Cutover.Inexact}
	for attempt := 0; ; attempt++ {
		uncertain, err := r.attach(ctx, s, attempt)
		if err != nil {
			return err
		}
		if uncertain == 0 || s.inexact != "" {
			break
		}
		if attempt+1 == attempts {
			s.inexact = doubt(s, uncertain)
			break
		}
		r.emit(Event{Kind: Noted, Step: step, Note: fmt.Sprintf("%d rows crossed the boundary unaccounted for; starting over", uncertain)})
		if err := r.detach(ctx, s); err != nil {
			return err
		}
	}
	s.history, err = r.Warehouse.Divide(ctx, s.boundary, s.StartTime, s.SliceRows(r.plan.Pace, s.survey))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sessions[s.Cutover] = s
	return err
}

func doubt(s *session, rows int64) string {
	if s.Input.Lineage.Offset == "" {
		return fmt.Sprintf("%d rows arrived at the boundary, and %s has no offsets to tell them from history", rows, s.From)
	}
	return fmt.Sprintf("%d rows of %s arrived at the boundary far out of order, or in inserts that cannot be told apart", rows, s.From)
}

// attach makes one attempt at the boundary, and counts the rows left in doubt.
func (r *run) attach(ctx context.Context, s *session, attempt int) (uncertain int64, err error) {
	survey := s.Survey
	if survey == nil || attempt > 0 || len(r.filled) > 0 { // the plan's survey is fresh only for the first wave
		fresh, err := r.Warehouse.Survey(ctx, s.Input, s.StartTime)
		if err != nil {
			return 0, err
		}
		survey = &fresh
	}
	b := s.Boundary(r.scratch(), *survey, attempt)
	s.boundary, s.survey = b, *survey
	drain := warehouse.Drain{Tables: []warehouse.Name{s.Input.Table}}
	createFeed := func(ctx context.Context, root *plan.Root) error { return r.do(ctx, root.Feed) }

	err = r.whilePaused(ctx, s.Consumers, func() (err error) {
		if err := r.do(ctx, warehouse.OpenBoundary{Boundary: b}); err != nil {
			return err
		}
		if err := sideBySide(ctx, r.concurrentDDL(), s.Roots, createFeed); err != nil {
			return err
		}
		if err := r.do(ctx, warehouse.SealBoundary{Boundary: b}, drain, warehouse.CaptureBoundary{Boundary: b}); err != nil {
			return err
		}
		if s.mayGetLateRows() {
			if s.settled, err = r.Warehouse.CountSettled(ctx, b); err != nil {
				return err
			}
		}
		return r.do(ctx, drain, warehouse.CloseBoundary{Boundary: b})
	})
	if err != nil {
		return 0, err
	}
	return r.Warehouse.CountUncertain(ctx, b)
}

// mayGetLateRows reports whether a row could yet land on the old side of the
// cut. In a landing table none can: the warehouse stamps its arrival.
func (s *session) mayGetLateRows() bool {
	return s.inexact == "" && (!s.From.IsSource() || s.Input.Lineage.Arrival == "")
}

// detach undoes an attempt: it drops the roots' feeds and empties what they filled.
func (r *run) detach(ctx context.Context, s *session) error {
	var drops, truncations []warehouse.Op
	for _, root := range s.Roots {
		drops = append(drops, warehouse.Drop{Name: root.Feed.Name, Kind: warehouse.KindMaterializedView})
		for _, model := range root.Fills {
			truncations = append(truncations, warehouse.Truncate{Name: model.Relation})
		}
	}
	err := r.whilePaused(ctx, s.Consumers, func() error {
		return r.do(ctx, append(drops, warehouse.Drain{Tables: []warehouse.Name{s.Input.Table}})...)
	})
	if err != nil {
		return err
	}
	return r.do(ctx, append(truncations, warehouse.DiscardBoundary{Boundary: s.boundary})...)
}

// endSession follows a cutover's replays. A row that landed on the old side of
// the cut meanwhile came live, and perhaps by replay as well.
func (r *run) endSession(ctx context.Context, s *session) error {
	if s.mayGetLateRows() {
		settled, err := r.Warehouse.CountSettled(ctx, s.boundary)
		if err != nil {
			return fmt.Errorf("count the history of %s: %w", s.From, err)
		}
		if settled > s.settled {
			s.inexact = fmt.Sprintf("%d rows arrived in %s during the replay, with positions that belong to its history", settled-s.settled, s.From)
		}
	}
	return r.do(ctx, warehouse.DiscardBoundary{Boundary: s.boundary})
}
