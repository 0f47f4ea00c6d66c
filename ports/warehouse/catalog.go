package warehouse

import (
	"slices"
	"strings"
	"time"
)

// MetadataPrefix starts the name of every relation that stb keeps for itself.
const MetadataPrefix = "_streambuild_"

// Snapshot is the catalog at one moment.
type Snapshot struct {
	Server         Server
	DatabaseExists bool
	Relations      []Relation // sorted by database and name
}

// Server says what the warehouse has and allows.
type Server struct {
	Version string
	Cores   int
	// QueryMemory is the number of bytes that one query may use.
	QueryMemory int64
	// MaxDropBytes is the size of the largest table that may be dropped; 0 is no limit.
	MaxDropBytes int64
	// CanPause says whether the Pause op works.
	CanPause bool
	// ReplayOnly names the configured settings that change what a query means. A
	// replay has them, and a feed runs with the settings of whoever inserts.
	ReplayOnly []string
}

// Kind is the sort of a relation.
type Kind string

// The sorts of relation.
const (
	KindTable            Kind = "table"
	KindView             Kind = "view"
	KindMaterializedView Kind = "materialized_view"
	KindDictionary       Kind = "dictionary"
	KindConsumer         Kind = "consumer" // a table that reads a broker
)

// Words returns the kind as it stands in a sentence.
func (k Kind) Words() string { return strings.ReplaceAll(string(k), "_", " ") }

// Relation is a live table, view or dictionary.
type Relation struct {
	Name Name
	Kind Kind
	// Generation differs between any two relations, even of the same name.
	Generation string
	// Structure is a digest of the definition, apart from its mark.
	Structure string
	Mark      *Mark // nil if stb did not make the relation

	Engine     string   // its name alone, such as "SummingMergeTree"
	Columns    []Column // only of relations that the snapshot was asked for
	SortingKey string
	HasTTL     bool
	Settings   []Setting // of a consumer, without the secret ones
	// Stuck is true of a consumer that lost its brokers in mid-cycle. Until they
	// are back or the server restarts, it cannot be paused, drained or dropped.
	Stuck bool

	Reads   []Name // every relation that the definition reads
	Trigger Name   // of a materialized view: inserts into it run the view
	Target  Name   // of a materialized view: where its rows go

	Rows  int64
	Bytes int64
	Parts int64
}

// Column is a column of a table or of a query's result.
type Column struct {
	Name    string
	Type    string
	Codec   string
	Comment string
	// Computed is true of a live table's MATERIALIZED and ALIAS columns, which
	// `SELECT *` leaves out.
	Computed bool
}

// Setting is a name with a value, which is a number or else text.
type Setting struct {
	Name   string
	Value  string
	Secret bool
}

// MarkFormat is the version of Mark that this release writes and understands.
const MarkFormat = 1

// Mark is what stb writes on each relation that it creates. Together the marks
// are all that plan, apply and status know about the past.
type Mark struct {
	Format   int
	Project  string
	Pipeline string // empty for a source
	Subject  string // the model, view or source
	Role     Role
	// Filling is true from a model table's creation until its replay has ended.
	Filling bool
	// StartTime, if not zero, is the instant before which history was left out.
	StartTime time.Time
	// Declared is a digest of the declaration that the relation was made from.
	Declared string
	// Built is a digest of the live table and its feed when they became
	// complete, which shows a later change by hand.
	Built       string
	Description string
	// Stream, on the landing table of a source that stb reads, says which stream it holds.
	Stream string
}

// Role is the job of a marked relation.
type Role string

// The jobs of relations.
const (
	RoleLanding     Role = "landing"      // a managed source's rows
	RoleConsumer    Role = "consumer"     // reads the broker for a managed source
	RoleLandingFeed Role = "landing_feed" // moves rows from the consumer to the landing table
	RoleModel       Role = "model"        // a model's rows
	RoleModelFeed   Role = "model_feed"   // a model's materialized view
	RoleView        Role = "view"
	RoleBookmarks   Role = "bookmarks" // a view that keeps a landing table's bookmarks
	RolePause       Role = "pause"     // exists while the consumer named by Subject is paused
)

// The columns that carry lineage, in landing tables and in models.
const (
	ColumnPartition = "_replay_partition"
	ColumnOffset    = "_replay_offset"
	ColumnCursor    = "_replay_cursor"
	ColumnTimestamp = "_replay_timestamp"
	ColumnLandedAt  = "_replay_landed_at"
)

// LandingColumns returns the shape in which every managed source lands.
func LandingColumns() []Column {
	const instant = "DateTime64(3, 'UTC')"
	return []Column{
		{Name: "message", Type: "String"},
		{Name: "message_key", Type: "String"},
		{Name: "message_headers", Type: "Map(String, String)"},
		{Name: ColumnPartition, Type: "Int32"},
		{Name: ColumnOffset, Type: "Int64"},
		{Name: ColumnTimestamp, Type: instant},
		{Name: ColumnLandedAt, Type: instant},
	}
}

// TypeOf returns a column's type, or "" if there is no such column.
func TypeOf(columns []Column, name string) string {
	if i := slices.IndexFunc(columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return columns[i].Type
	}
	return ""
}

// ColumnNames returns the name of each column.
func ColumnNames(columns []Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}
