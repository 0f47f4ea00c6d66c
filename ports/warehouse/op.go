package warehouse

import "github.com/streambuild/stb/ports/sqltext"

// Op is one change to the warehouse. The types of this package are the only
// ones. Creating a name that exists gives a fault.Conflict.
type Op interface{ isOp() }

// Table defines a table. Its engine, keys, TTL and indexes are the author's SQL.
type Table struct {
	Name        Name
	Columns     []Column
	Indexes     []Index
	Engine      string
	OrderBy     []string
	PartitionBy string
	TTL         string
	Settings    []Setting
}

// Index defines a data-skipping index.
type Index struct {
	Name        string
	Expression  string
	Type        string
	Granularity int64 // 0 is the server's default
}

// Consumer defines a table through which the warehouse reads a broker itself.
type Consumer struct {
	Engine   string // "Kafka"
	Settings []Setting
}

// CreateTable creates an empty table.
type CreateTable struct {
	Table Table
	Mark  Mark
}

// Rehearse proves that Table can be created, by creating it as Scratch and
// dropping that again.
type Rehearse struct {
	Table   Table
	Scratch Name
}

// CreateFeed creates a materialized view. Every insert into the query's first
// table that starts afterwards also runs the query and writes to Target.
// Inserts that have started already do not, however long they last.
type CreateFeed struct {
	Name   Name
	Target Name
	Query  sqltext.Query
	Mark   Mark
}

// CreateView creates a plain view.
type CreateView struct {
	Name  Name
	Query sqltext.Query
	Mark  Mark
}

// CreateLanding creates a managed source's table, with LandingColumns.
type CreateLanding struct {
	Name Name
	TTL  string
	Mark Mark
}

// CreateConsumer creates a consumer, which reads nothing until it has a feed.
type CreateConsumer struct {
	Name     Name
	Consumer Consumer
	Mark     Mark
}

// CreateLandingFeed starts landing a consumer's messages, one row each.
type CreateLandingFeed struct {
	Name     Name
	Consumer Name
	Landing  Name
	Mark     Mark
}

// SetMark replaces a relation's mark.
type SetMark struct {
	Name Name
	Mark Mark
}

// Drop removes a relation. One that does not exist is no error.
type Drop struct {
	Name Name
	Kind Kind
}

// Truncate removes all rows of a table.
type Truncate struct {
	Name Name
}

// HoldMerges keeps a MergeTree table from merging its large parts, which would
// compete with a replay, or with Hold false lets it again. Small parts still
// merge, so that live inserts are never held up.
type HoldMerges struct {
	Name Name
	Hold bool
}

// SetTTL replaces a table's TTL, or with none removes it. Rows that have expired go soon after.
type SetTTL struct {
	Name Name
	TTL  string
}

// InsertRows writes rows as one block, which flows on through the feeds. Each row
// is a JSON object, and a column that it leaves out gets its type's default.
type InsertRows struct {
	Table Table
	Rows  []string
}

// Merge has a MergeTree table merge all that it ever would.
type Merge struct {
	Name Name
}

// DropScratch removes a database with all that it holds. It gives a fault.Invalid
// unless the name starts with MetadataPrefix.
type DropScratch struct {
	Database string
}

// Pause stops a consumer and waits until it has nothing in flight. The pause
// outlives the caller and shows nowhere, so it is first recorded as a relation
// named Record, with RolePause. If the consumer is Stuck, it fails as Conflict.
type Pause struct {
	Consumer Name
	Record   Name
}

// Resume starts a consumer and then drops Record. Either may be missing, and
// the consumer may be running.
type Resume struct {
	Consumer Name
	Record   Name
}

// Drain waits for the end of every insert that is running now and can
// reach one of the tables, directly or through materialized views. If one is
// the cycle of a consumer that is Stuck, it fails as Conflict, unless Briefly.
type Drain struct {
	Tables []Name
	// Briefly waits only until dropping a table that they write to cannot fail them.
	Briefly bool
}

func (CreateTable) isOp()       {}
func (Rehearse) isOp()          {}
func (CreateFeed) isOp()        {}
func (CreateView) isOp()        {}
func (CreateLanding) isOp()     {}
func (CreateConsumer) isOp()    {}
func (CreateLandingFeed) isOp() {}
func (SetMark) isOp()           {}
func (Drop) isOp()              {}
func (Truncate) isOp()          {}
func (HoldMerges) isOp()        {}
func (SetTTL) isOp()            {}
func (InsertRows) isOp()        {}
func (Merge) isOp()             {}
func (DropScratch) isOp()       {}
func (Pause) isOp()             {}
func (Resume) isOp()            {}
func (Drain) isOp()             {}
func (OpenBoundary) isOp()      {}
func (SealBoundary) isOp()      {}
func (CaptureBoundary) isOp()   {}
func (CloseBoundary) isOp()     {}
func (DiscardBoundary) isOp()   {}
func (Replay) isOp()            {}
