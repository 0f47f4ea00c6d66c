// Package runs keeps the history of commands in the control store, and reads it back.
package runs

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/streambuild/stb/core/internal/audits"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/store"
)

// Status is how a run stands.
type Status string

// The statuses.
const (
	Running     Status = "running"
	Succeeded   Status = "succeeded"
	AuditFailed Status = "audit_failed"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
	// Died is never stored. It is what a run that says Running is, once its process is gone.
	Died Status = "died"
)

// format is the version of a stored Summary and of the evidence beside it.
const format = 1

// Summary is what every run has.
type Summary struct {
	Format    int       `json:"format"`
	ID        string    `json:"id"` // also the owner of the lock
	Command   string    `json:"command"`
	Status    Status    `json:"status"`
	Project   string    `json:"project"`
	Target    string    `json:"target"`
	Database  string    `json:"database"`
	Actor     string    `json:"actor"`
	Host      string    `json:"host"`
	PID       int       `json:"pid"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	Error     string    `json:"error,omitempty"`
	Audits    []Audit   `json:"audits,omitempty"`
}

// Audit is the verdict on an audit that a run has run.
type Audit struct {
	Name       string        `json:"name"`
	Status     audits.Status `json:"status"`
	Violations int64         `json:"violations"`
}

const (
	heartbeat = 5 * time.Second
	// silence is how long a run on another machine may give no sign of life.
	silence = 6 * heartbeat
)

// History is the runs of one target.
type History struct {
	Store store.Runs
	Scope store.Scope
	Now   func() time.Time
	After func(time.Duration) <-chan time.Time
	// Gone reports whether a process is known to have ended.
	Gone func(host string, pid int) bool
}

// Record is a run in progress, with evidence of type E.
type Record[E any] struct {
	history History
	Summary Summary
	stop    context.CancelFunc
	beating sync.WaitGroup
}

// Begin stores a run as running, and keeps showing that it is until End. If it
// fails, there is no run to end.
func Begin[E any](ctx context.Context, h History, summary Summary, evidence E) (*Record[E], error) {
	summary.Format, summary.Status, summary.StartedAt = format, Running, h.Now().UTC()
	summary.Project, summary.Target, summary.Database = h.Scope.Project, h.Scope.Target, h.Scope.Database
	r := &Record[E]{history: h, Summary: summary}
	if err := r.Save(ctx, evidence); err != nil {
		return nil, err
	}
	// A run that is winding up after an interrupt is still alive.
	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.beating.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-h.After(heartbeat):
				_ = h.Store.TouchRun(ctx, summary.ID, h.Now()) // the next beat may get through
			}
		}
	})
	return r, nil
}

// Save stores the evidence so far, even if ctx has ended.
func (r *Record[E]) Save(ctx context.Context, evidence E) (err error) {
	run := store.Run{ID: r.Summary.ID, Scope: r.history.Scope, StartedAt: r.Summary.StartedAt, SeenAt: r.history.Now()}
	if run.Summary, err = json.Marshal(r.Summary); err != nil {
		return err
	}
	if run.Evidence, err = json.Marshal(evidence); err != nil {
		return err
	}
	if err := r.history.Store.SaveRun(context.WithoutCancel(ctx), run); err != nil {
		return fmt.Errorf("store the run: %w", err)
	}
	return nil
}

// End stores how the run ended.
func (r *Record[E]) End(ctx context.Context, status Status, failure error, evidence E) error {
	r.stop()
	r.beating.Wait()
	r.Summary.Status, r.Summary.EndedAt = status, r.history.Now().UTC()
	if failure != nil {
		r.Summary.Error = failure.Error()
	}
	return r.Save(ctx, evidence)
}

// StatusOf tells an interrupt from a failure.
func StatusOf(ctx context.Context, failure error) Status {
	switch {
	case failure == nil:
		return Succeeded
	case ctx.Err() != nil:
		return Interrupted
	default:
		return Failed
	}
}

// List returns the newest runs first.
func (h History) List(ctx context.Context, limit int) ([]Summary, error) {
	stored, err := h.Store.Runs(ctx, h.Scope, limit)
	if err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(stored))
	for i, run := range stored {
		if summaries[i], err = h.summary(run); err != nil {
			return nil, err
		}
	}
	return summaries, nil
}

// Get returns one run, of any target of the store, with its evidence as JSON.
func (h History) Get(ctx context.Context, id string) (Summary, []byte, error) {
	run, err := h.Store.Run(ctx, id)
	if fault.CodeOf(err) == fault.NotFound {
		err = fault.New(fault.NotFound, "there is no run %q; `stb runs` lists them", id)
	}
	if err != nil {
		return Summary{}, nil, err
	}
	summary, err := h.summary(run)
	if err == nil && summary.Format > format {
		err = fault.New(fault.Unsupported, "the run %s was stored by a newer release of stb; upgrade to read it", id)
	}
	return summary, run.Evidence, err
}

func (h History) summary(run store.Run) (Summary, error) {
	var summary Summary
	if err := json.Unmarshal(run.Summary, &summary); err != nil {
		return summary, fmt.Errorf("the stored run %s is damaged: %w", run.ID, err)
	}
	if summary.Status == Running && (h.Gone(summary.Host, summary.PID) || h.Now().Sub(run.SeenAt) > silence) {
		summary.Status = Died
	}
	return summary, nil
}
