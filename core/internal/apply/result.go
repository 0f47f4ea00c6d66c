package apply

import (
	"time"

	"github.com/streambuild/stb/core/internal/audits"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/schema"
)

// Status is how an apply ended.
type Status string

// The endings.
const (
	Succeeded   Status = "succeeded"
	AuditFailed Status = "audit_failed" // the models are built, and stay
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
)

// Result is what an apply did.
type Result struct {
	ID        string    `json:"id"` // also the owner of the lock
	Status    Status    `json:"status"`
	Error     string    `json:"error,omitempty"`
	StartedAt time.Time `json:"started_at"`
	Seconds   float64   `json:"seconds"`
	// PausedSeconds is how long, in all, stb held consumers stopped.
	PausedSeconds float64            `json:"paused_seconds"`
	Models        []ModelResult      `json:"models"`
	Audits        []audits.Result    `json:"audits"`
	Steps         []*StepResult      `json:"steps"`
	Warnings      schema.Diagnostics `json:"warnings"`
	Plan          *plan.Plan         `json:"-"`
}

// Delivery says how often each row of the input reached a model.
type Delivery string

// The guarantees. Under neither is a row missed.
const (
	Exact       Delivery = "exact"
	AtLeastOnce Delivery = "at_least_once"
)

// Unknown is the state of a model when the catalog could not be read after a failure.
const Unknown catalog.State = "unknown"

// ModelResult is the outcome for one model or view.
type ModelResult struct {
	Name  string        `json:"name"`
	Kind  graph.Kind    `json:"kind"`
	State catalog.State `json:"state"`
	// Delivery is empty for a view, and for a model that this apply did not fill.
	Delivery Delivery `json:"delivery,omitempty"`
	Reason   string   `json:"reason,omitempty"` // why it is not exact
	// ReplayedRows counts the history of the model's replay input.
	ReplayedRows int64 `json:"replayed_rows"`
	// UnavailableSeconds is how long it was absent or part-filled.
	UnavailableSeconds float64 `json:"unavailable_seconds"`
}

// StepState says how far a step got.
type StepState string

// The states of a step.
const (
	StepPending StepState = "pending"
	StepDone    StepState = "done"
	StepFailed  StepState = "failed"
)

// StepResult is a step of the plan with its outcome.
type StepResult struct {
	*plan.Step
	State   StepState `json:"state"`
	Seconds float64   `json:"seconds"`
	Error   string    `json:"error,omitempty"`
}

// EventKind is the sort of an Event.
type EventKind int

// The sorts of event.
const (
	Started  EventKind = iota + 1
	Advanced           // a replay has read Rows of Total rows
	Noted              // the step has a Note for people, such as what it waits for
	Ended              // Result says how
)

// Event is news of a running step.
type Event struct {
	Kind        EventKind
	Step        *plan.Step
	Rows, Total int64
	Note        string
	Result      StepResult
}
