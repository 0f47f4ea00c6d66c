// Package warehouse is the port to the database that holds sources and models.
//
// It speaks in intents, not statements: the core asks for a snapshot or hands
// over an Op, and the adapter decides what to send. Every method is safe for
// concurrent use, and when one returns, even after a cancellation, the adapter
// has done what it can to end the call's work on the server.
package warehouse

import (
	"context"
	"time"

	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
)

// Name is the full name of a relation.
type Name = sqltext.Name

// Warehouse is the whole port. Use cases ask for the parts that they need.
type Warehouse interface {
	plugin.Instance
	Catalog
	Analyzer
	Historian
	Executor
	Locker
	Querier
	Journal
	Ledger
	Lander
	Monitor
	Verifier
	Archivist
}

// Catalog says what exists. It changes nothing.
type Catalog interface {
	// Snapshot returns, as of one moment, the relations of database, those named
	// in also, and every relation elsewhere that reads or writes another. A
	// database or relation that does not exist is no error.
	Snapshot(ctx context.Context, database string, also []Name) (Snapshot, error)
}

// Analyzer checks definitions without creating them.
type Analyzer interface {
	// Describe returns the names and types of a query's columns. A reference
	// that has a stand-in is read as an empty table of that shape, so it need not
	// exist. A query that cannot run gives a fault.Rejected with the reason.
	// Bare names mean relations of database, which need not exist either.
	Describe(ctx context.Context, database string, query sqltext.Query, standIns []Table) ([]Column, error)
	// Check gives a fault.Rejected, blaming "engine", "order_by", "partition_by",
	// "ttl", "column" or "replay_settings", for what can be known to be wrong
	// without writing: in the table, in filling it from columns of the given
	// types, or in the settings of its replay. The Rehearse op finds the rest.
	Check(ctx context.Context, table Table, from []Column, replay []Setting) error
}

// Historian measures the rows that a replay reads. It changes nothing. A table
// that does not exist gives a fault.NotFound.
type Historian interface {
	// Survey measures what input holds now. If since is not zero, it also finds
	// each partition's frontier.
	Survey(ctx context.Context, input Input, since time.Time) (Survey, error)
	// Divide surveys the history of a captured boundary, and cuts it into slices
	// of about sliceRows rows.
	Divide(ctx context.Context, boundary Boundary, since time.Time, sliceRows int64) (History, error)
	// CountSettled counts the input's rows on the old side of the boundary's cut.
	CountSettled(ctx context.Context, boundary Boundary) (int64, error)
	// CountUncertain counts the rows of a captured boundary's history that may
	// have reached a root model live and that a Replay cannot leave out. It must
	// be called after the inserts that ran during the capture have ended.
	CountUncertain(ctx context.Context, boundary Boundary) (int64, error)
}

// Executor changes the warehouse.
type Executor interface {
	// Render returns the statements of each op without running them. Secrets
	// are hidden, and an op that only waits has none.
	Render(ctx context.Context, ops []Op) ([][]string, error)
	// Execute runs op once, under the name of the lock's owner, and never
	// repeats it. progress, which may be nil, gets running totals and must not block.
	Execute(ctx context.Context, owner string, op Op, progress func(Progress)) (Progress, error)
}

// Progress counts what an op has read.
type Progress struct {
	Rows  int64
	Bytes int64
}

// Locker guards a database against two changes at once. A lock never expires.
type Locker interface {
	// Claim creates database if need be and takes its lock, atomically. If
	// someone holds it, the error is a fault.Conflict. The server sets Since.
	Claim(ctx context.Context, database string, owner Owner) error
	// Holder returns the lock's owner, or nil if it is free.
	Holder(ctx context.Context, database string) (*Owner, error)
	// Release frees the lock if owner holds it. If it is free or another's, it
	// stays so and the error is a fault.Conflict.
	Release(ctx context.Context, database, owner string) error
	// Halt stops all that runs under owner's name, and waits until it is gone.
	Halt(ctx context.Context, owner string) error
}

// Owner says who holds a lock.
type Owner struct {
	ID      string // letters and digits; never used twice
	Command string
	User    string
	Host    string
	PID     int
	Since   time.Time
}

// Querier runs SQL that may read and not write.
type Querier interface {
	// Query runs one statement, in which bare names mean relations of database.
	// It calls emit at least once; every batch has the columns. An error from
	// emit stops the query and is returned.
	Query(ctx context.Context, database string, query sqltext.Query, emit func(Rows) error) error
}

// Rows is a batch of a query's result.
type Rows struct {
	Columns []Column
	Values  [][]Cell
}

// Cell is a value as the warehouse prints it. Text may hold any bytes.
type Cell struct {
	Text string
	Null bool
}

// Journal keeps the SQL that was applied, so that plans can show what changed.
// Nothing is decided by it.
type Journal interface {
	// Recall returns the newest entry of each model. With no journal it returns none.
	Recall(ctx context.Context, database string) ([]AppliedSQL, error)
	// Remember adds entries, and creates the journal if need be.
	Remember(ctx context.Context, database string, entries []AppliedSQL) error
}

// AppliedSQL is the query that a model or view was built from.
type AppliedSQL struct {
	Model string
	SQL   string
}
