// Package plan decides what an apply does. From a graph and the live warehouse
// it makes one list of steps, or refuses with every reason that it can find. It
// changes nothing.
package plan

import (
	"time"

	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Request is what the user asked for.
type Request struct {
	Select []string
	// StartTime, if not zero, leaves out the history before it.
	StartTime        time.Time
	AllowHistoryLoss bool
	// TakeOver names relations that may be replaced though stb did not make them.
	TakeOver []string
	// Parallelism is how much runs at once; 0 is the server's number of cores.
	Parallelism int
	// Strict refuses the plan if a lint finds anything.
	Strict bool
	// Fingerprint, if set, is that of a plan seen earlier. An apply refuses any other.
	Fingerprint string
	// ShowSQL fills in each step's statements.
	ShowSQL bool
}

// Plan is all that an apply will do.
type Plan struct {
	Project   string     `json:"project"`
	Target    string     `json:"target"`
	Database  string     `json:"database"`
	Selection []string   `json:"selection"`
	StartTime time.Time  `json:"start_time,omitzero"`
	Models    []Model    `json:"models"`
	Steps     []*Step    `json:"steps"`
	Kept      []Relation `json:"kept"`
	Orphans   []Relation `json:"orphans"`
	Audits    []string   `json:"audits"`
	// Ingested lists the closure's sources whose rows come only with `stb ingest`.
	Ingested []string           `json:"ingested_sources"`
	Warnings schema.Diagnostics `json:"warnings"`
	// Fingerprint digests what a user approves: which relations go and come, as
	// what, and why. Rows that arrive meanwhile do not change it.
	Fingerprint string `json:"fingerprint"`

	Catalog     *catalog.Catalog `json:"-"` // from which it was made
	Closure     *graph.Closure   `json:"-"`
	AuditsToRun []binding.Audit  `json:"-"`
	Pace        Pace             `json:"-"`
}

// Change says how a rebuilt model compares with the live one.
type Change string

// The comparisons.
const (
	New       Change = "new"
	Changed   Change = "changed"
	Unchanged Change = "unchanged"
)

// Model is a model or view that will be rebuilt.
type Model struct {
	Name     string     `json:"name"`
	Kind     graph.Kind `json:"kind"`
	Pipeline string     `json:"pipeline"`
	Relation string     `json:"relation"`
	Change   Change     `json:"change"`
	Diff     string     `json:"diff,omitempty"` // unified, against the SQL last applied
}

// Relation is a live relation whose rows an apply leaves alone.
type Relation struct {
	Name    string         `json:"name"`
	Kind    warehouse.Kind `json:"kind"`
	Subject string         `json:"subject"` // the source, model or view
	Rows    int64          `json:"rows"`
	Bytes   int64          `json:"bytes"`
}

// Action is what a step does.
type Action string

// The actions, in the order in which they first occur.
const (
	Rehearse Action = "rehearse" // try a table's definition under a temporary name
	Create   Action = "create"
	Drop     Action = "drop"
	Drain    Action = "drain"    // wait for inserts that still use what is being dropped
	Boundary Action = "boundary" // attach an input's feeds, and fix what history is
	Replay   Action = "replay"
	Complete Action = "complete" // mark a table as filled
)

// Step is one unit of an apply.
type Step struct {
	Action   Action         `json:"action"`
	Subject  string         `json:"subject"` // the source, model or view
	Relation string         `json:"relation"`
	Kind     warehouse.Kind `json:"kind"`
	Reason   string         `json:"reason,omitempty"`
	// Rows and Bytes are what a drop removes, or about what a replay reads.
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
	// Input is the relation that a replay reads, and Fills the models that get its rows.
	Input string   `json:"input,omitempty"`
	Fills []string `json:"fills,omitempty"`
	// Feeds are the materialized views that a boundary creates.
	Feeds []string `json:"feeds,omitempty"`
	// Frontier is where a boundary's replays begin, if there is a start time.
	Frontier   *Frontier `json:"frontier,omitempty"`
	Statements []string  `json:"statements,omitempty"`

	// Stage groups neighbouring steps that may run side by side.
	Stage int `json:"-"`
	// Op is set for all but Boundary and Replay, which have a Cutover.
	Op warehouse.Op `json:"-"`
	// Consumers are paused for a Drain, which is quicker than waiting out their cycles.
	Consumers []warehouse.Name `json:"-"`
	Cutover   *Cutover         `json:"-"`
	Node      *graph.Node      `json:"-"`
}

// Frontier is the lower end of an input's replay, as the plan finds it.
type Frontier struct {
	By     Measure   `json:"by"`
	Column string    `json:"column"` // that holds the time
	Time   time.Time `json:"time"`
	// Positions lists, unless it goes by time, the partitions that have a row at or after Time.
	Positions []Position `json:"positions"`
}

// Measure is what a frontier is drawn in.
type Measure string

// The measures.
const (
	ByOffset Measure = "offset"
	ByCursor Measure = "cursor"
	ByTime   Measure = "time"
)

// Position is the first offset or cursor that is replayed of a partition.
type Position struct {
	Partition int64 `json:"partition"`
	Offset    int64 `json:"offset"`
}

func (p *Plan) fingerprint() string {
	fields := []string{p.Database, p.StartTime.String()}
	for _, node := range p.Closure.Nodes {
		fields = append(fields, node.Digest())
	}
	for _, step := range p.Steps {
		if step.Action != Rehearse {
			fields = append(fields, string(step.Action), step.Relation, string(step.Kind), step.Reason)
		}
	}
	return graph.Digest(fields...)
}
