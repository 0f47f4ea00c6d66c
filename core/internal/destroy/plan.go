// Package destroy retires pipelines, orphans and whole targets. An operation
// runs only from a frozen plan that its author has reviewed and confirmed, and
// only while that plan is still exactly what planning afresh would give.
package destroy

import (
	"slices"
	"strings"
	"time"

	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Operation is the sort of a destructive operation.
type Operation string

// The operations.
const (
	Pipelines Operation = "destroy"
	Orphans   Operation = "destroy-orphans"
	Reset     Operation = "reset-target"
)

// Command returns the command that runs the operation.
func (o Operation) Command() string { return strings.TrimSuffix(string(o), "-orphans") }

// Request is what the user asked for.
type Request struct {
	Operation Operation
	Select    []string // of Pipelines, each as pipeline:NAME
}

const (
	// planFormat is the version of a stored Plan.
	planFormat = 1
	lifetime   = 15 * time.Minute
)

// Plan is a frozen plan.
type Plan struct {
	Format     int       `json:"format"`
	ID         string    `json:"id"`
	Operation  Operation `json:"operation"`
	Account    string    `json:"account"`
	Project    string    `json:"project"`
	Target     string    `json:"target"`
	Database   string    `json:"database"`
	Production bool      `json:"production"`
	CreatedAt  time.Time `json:"created_at"`
	ExpiresAt  time.Time `json:"expires_at"`

	Selection []string `json:"selection"`
	Pipelines []string `json:"pipelines"`
	// Downstream lists the selected pipelines that depend on another selected one.
	Downstream []string `json:"downstream_pipelines"`
	Models     []string `json:"models"`
	// Drops are in the order of their statements.
	Drops []Relation `json:"drops"`
	// Absent were declared or once recorded, and do not exist.
	Absent []Relation `json:"absent"`
	// Spared have a name in scope, and are not provably stb's.
	Spared []Relation `json:"spared"`

	Bytes           int64    `json:"bytes"`
	Parts           int64    `json:"parts"`
	DropsSources    bool     `json:"drops_managed_sources"`
	DropsReplayData bool     `json:"drops_replay_data"`
	Warnings        []string `json:"warnings"`

	Fingerprints Fingerprints `json:"fingerprints"`
	Challenges   []string     `json:"challenges"`

	// Reviewed is true of a recalled plan that has passed the first gate.
	Reviewed bool `json:"-"`
}

// Relation is a relation in the scope of a plan.
type Relation struct {
	Name       string         `json:"name"`
	Kind       warehouse.Kind `json:"kind"`
	Role       warehouse.Role `json:"role"`
	Pipeline   string         `json:"pipeline,omitempty"`
	Subject    string         `json:"subject"` // the model, view or source
	Generation string         `json:"generation,omitempty"`
	Basis      Basis          `json:"basis,omitempty"`
	Rows       int64          `json:"rows"`
	Bytes      int64          `json:"bytes"`
	Parts      int64          `json:"parts"`
}

// Basis is the reason why a relation may be dropped.
type Basis string

// The reasons.
const (
	Recorded Basis = "recorded" // its generation is in the ledger
	Matching Basis = "matching" // it has the structure that the project declares
)

// Fingerprints digest what a plan was made from. Row counts are in none of them.
type Fingerprints struct {
	Manifest  string `json:"manifest"`  // the project
	Warehouse string `json:"warehouse"` // the identity, structure and ownership of the relations in scope
	Plan      string `json:"plan"`      // both of those, the request and the statements
}

// productionChallenge is typed last to reset a production target.
const productionChallenge = "PRODUCTION"

func isProduction(target schema.Target) bool {
	return target.Production || strings.EqualFold(target.Name, "prod") || strings.EqualFold(target.Name, "production")
}

// challenges returns what must be typed to confirm a plan.
func challenges(p *Plan) []string {
	const most = 3
	typed := slices.Clone(p.Pipelines)
	switch n := len(typed); {
	case n == 0 || p.Operation == Orphans:
		typed = []string{p.Database}
	case n > most:
		typed = []string{typed[0], typed[n/2], typed[n-1]}
	}
	if p.Operation == Reset && p.Production {
		typed = append(typed, productionChallenge)
	}
	return typed
}
