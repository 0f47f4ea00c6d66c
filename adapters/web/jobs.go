package web

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/streambuild/stb/core"
)

// jobs are the runs that this server has begun. They belong to the server, not
// to the request that began them, so closing a tab stops nothing.
type jobs struct {
	lasting context.Context
	running sync.WaitGroup

	mu     sync.Mutex
	byID   map[string]*job
	events int
}

// jobMemory is how long a job that has ended is kept. Its run stays in the store.
const jobMemory = time.Hour

func newJobs(lasting context.Context) *jobs {
	return &jobs{lasting: lasting, byID: make(map[string]*job)}
}

// job is one run in progress.
type job struct {
	cancel context.CancelFunc
	// begun is closed once the run can no longer be refused, and ended once it is over.
	begun, ended chan struct{}
	begin        func()

	mu       sync.Mutex
	progress progress
	index    map[*core.Step]int
	endedAt  time.Time
	err      error
}

// progress is how far a job has come.
type progress struct {
	Running bool           `json:"running"`
	Done    int            `json:"done"`
	Steps   []stepProgress `json:"steps"`
	Notes   []string       `json:"notes"`
	// Error says why the job failed, even if the store has no record of it.
	Error string `json:"error,omitempty"`
}

type stepProgress struct {
	Action   string         `json:"action"`
	Relation string         `json:"relation"`
	State    core.StepState `json:"state"`
	Rows     int64          `json:"rows,omitempty"`
	Total    int64          `json:"total,omitempty"`
}

const stepRunning core.StepState = "running"

// launch runs work in a session of its own, and returns its run's id once it
// has begun, or else why it was refused.
func (c *call) launch(work func(context.Context, *core.Session, *job) error) (reply, error) {
	id, all := c.Environment.NewID(), c.jobs
	ctx, cancel := context.WithCancel(all.lasting)
	j := &job{cancel: cancel, begun: make(chan struct{}), ended: make(chan struct{}), progress: progress{Running: true}}
	j.begin = sync.OnceFunc(func() { close(j.begun) })
	session := c.open(c.identity.Name, id)
	err := all.start(id, j, func() {
		defer cancel()
		err := work(ctx, session, j)
		_ = session.Close() // the run's outcome stands either way
		j.end(err, c.failureOf(err))
	})
	if err != nil {
		cancel()
		return reply{}, err
	}

	started := reply{status: http.StatusAccepted, redirect: "/runs/" + id, data: struct {
		ID string `json:"id"`
	}{id}}
	select {
	case <-j.begun:
	case <-c.Context().Done(): // its page will tell
	case <-j.ended:
		select {
		case <-j.begun:
		default:
			return started, j.err
		}
	}
	return started, nil
}

func (all *jobs) start(id string, j *job, run func()) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.lasting.Err() != nil {
		return refusal{http.StatusServiceUnavailable, "the server is stopping"}
	}
	maps.DeleteFunc(all.byID, func(_ string, old *job) bool { return old.isForgettable() })
	all.byID[id] = j
	all.events++
	all.running.Go(func() {
		run()
		all.mu.Lock()
		defer all.mu.Unlock()
		all.events++
		close(j.ended)
	})
	return nil
}

// wait returns when every job has ended. The server's context must have ended, so that none starts.
func (all *jobs) wait() {
	all.lastEvent() // a start that saw the context alive has now been counted
	all.running.Wait()
}

// lastEvent changes whenever a job starts or ends.
func (all *jobs) lastEvent() string {
	all.mu.Lock()
	defer all.mu.Unlock()
	return strconv.Itoa(all.events)
}

// find returns nil for a run that is not this server's.
func (all *jobs) find(id string) *job {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byID[id]
}

func (j *job) isForgettable() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return !j.progress.Running && time.Since(j.endedAt) > jobMemory
}

func (j *job) end(err error, shown *failure) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err, j.endedAt, j.progress.Running = err, time.Now(), false; shown != nil {
		j.progress.Error = shown.Error
	}
}

func (j *job) snapshot() *progress {
	j.mu.Lock()
	defer j.mu.Unlock()
	p := j.progress
	p.Steps, p.Notes = append([]stepProgress{}, p.Steps...), append([]string{}, p.Notes...)
	return &p
}

// approve lists the steps of an apply. The person has seen them; the core checks that they are the same.
func (j *job) approve(plan *core.Plan) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.index = make(map[*core.Step]int)
	for _, step := range plan.Steps {
		j.progress.Steps = append(j.progress.Steps, stepProgress{Action: string(step.Action), Relation: step.Relation, State: core.StepPending})
	}
	return nil
}

// observeApply follows an apply. Its steps are those of a second plan, made under the lock, so they are matched by name.
func (j *job) observeApply(event core.Event) {
	defer j.begin()
	j.mu.Lock()
	defer j.mu.Unlock()
	i, known := j.index[event.Step]
	if !known {
		i = slices.IndexFunc(j.progress.Steps, func(s stepProgress) bool {
			return s.State == core.StepPending && s.Action == string(event.Step.Action) && s.Relation == event.Step.Relation
		})
		j.index[event.Step] = i
	}
	if i < 0 {
		return // a rehearsal that the first plan did not need
	}
	switch step := &j.progress.Steps[i]; event.Kind {
	case core.EventStarted:
		step.State = stepRunning
	case core.EventAdvanced:
		step.Rows, step.Total = event.Rows, event.Total
	case core.EventNoted:
		j.progress.Notes = append(j.progress.Notes, step.Relation+": "+event.Note)
	case core.EventEnded:
		step.State = event.Result.State
		j.progress.Done++
	}
}

// observeDrop follows a destruction, whose statements the store has as they go.
func (j *job) observeDrop(core.Statement) { j.begin() }
