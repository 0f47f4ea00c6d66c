package warehouse

import (
	"time"

	"github.com/streambuild/stb/ports/sqltext"
)

// Boundary separates the rows of an input that new feeds see live from the rows
// that must be replayed, while writers carry on. Its ops run in this order:
//
//	OpenBoundary     start recording the rows of inserts that begin from now on
//	CreateFeed       once for each root model
//	SealBoundary     from now on, an insert reaches every root
//	Drain            what began earlier has now landed
//	CaptureBoundary  copy the rows on the new side of Cut: the tail
//	Drain            whatever is in the tail and went live is now recorded
//	CloseBoundary    stop recording
//	Replay           for each root and slice
//	DiscardBoundary
//
// The boundary's history is the settled rows, on the old side of Cut, plus the
// tail. Rows that arrive on the new side after the capture are never part of it.
type Boundary struct {
	// Scratch is the prefix of the temporary relations' names.
	Scratch Name
	Input   Input
	Cut     Cut
	// Traced lists root tables at which arriving inserts are recorded too. That
	// settles, root by root, the inserts that began between open and seal.
	Traced []Name
}

// Input is a table whose rows are replayed.
type Input struct {
	Table   Name
	Columns []Column
	Lineage Lineage
	// Messages is true if each row stands for one message, so that rows which are
	// equal in all but their arrival are one message that landed twice.
	Messages bool
}

// Lineage names the columns that order an input. It has Offset, Time or both.
type Lineage struct {
	Partition string // an integer; without it all rows are in partition 0
	Offset    string // an integer that rises within a partition; also a cursor
	Time      string // what a start time is compared with
	Arrival   string // the warehouse's own clock when the row landed
}

// Cut marks the rows that no insert starting from now on is expected to add to.
// With an Arrival column they are those that arrived before Time. Otherwise,
// with an Offset column, they are those at or below their partition's entry in
// Offsets. Otherwise they are those whose Time column is before Time. A row
// with a NULL there, or of an unlisted partition, is on the new side.
type Cut struct {
	Time    time.Time
	Offsets []Position
}

// Position is an offset in a partition.
type Position struct {
	Partition int64
	Offset    int64
}

// Survey measures an input.
type Survey struct {
	Now        time.Time   // by the server's clock, before the rows were read
	Partitions []Partition // those with rows, in rising order
}

// Partition measures one partition. Fields whose lineage column is missing or
// always NULL are zero. Offsets beyond the range of int64 count as its limit.
type Partition struct {
	ID               int64
	Rows             int64
	Lowest, Highest  int64
	Earliest, Latest time.Time
	// RowsSince counts the rows whose time is at or after the instant asked for,
	// and Frontier is the lowest offset among them.
	RowsSince int64
	Frontier  int64
}

// History is a captured boundary's rows, cut up for replay.
type History struct {
	Survey Survey
	// Slices hold every row once, in rising order. There is at least one.
	Slices []Slice
	// Repeats is false if no message can have landed twice.
	Repeats bool
	// Quiet is true if no row at all was recorded, so that none has to be left out.
	Quiet bool
}

// Slice is a range of the input's Offset column, or without one, of its Time
// column in Unix milliseconds. A nil end is open. Rows with a NULL there belong
// to the slice whose Through is nil.
type Slice struct {
	After   *int64
	Through *int64
}

// Frontier is the lower end of a replay. The zero Frontier admits every row.
type Frontier struct {
	Time time.Time
	// ByOffset admits the rows at or above their partition's entry in Offsets,
	// and none of an unlisted partition. Otherwise it is the rows at or after Time.
	ByOffset bool
	Offsets  []Position
}

// OpenBoundary creates the temporary relations and starts recording.
type OpenBoundary struct{ Boundary Boundary }

// SealBoundary notes that every root's feed exists.
type SealBoundary struct{ Boundary Boundary }

// CaptureBoundary copies the tail, as of one moment.
type CaptureBoundary struct{ Boundary Boundary }

// CloseBoundary stops recording and keeps what was recorded. It can be repeated.
type CloseBoundary struct{ Boundary Boundary }

// DiscardBoundary removes whatever exists of the boundary. It can be repeated.
type DiscardBoundary struct{ Boundary Boundary }

// Replay runs a root model's query over one slice of a boundary's history and
// inserts the result, which flows on through the feeds downstream. If the input
// has an Offset column, rows of the tail that are known to have reached Into
// live are left out.
type Replay struct {
	Boundary Boundary
	Into     Name
	Columns  []string // of the query's result, in its order
	Query    sqltext.Query
	Slice    Slice
	From     Frontier
	// Repeats replays only the first landing of a message that landed twice.
	Repeats bool
	// Ordered feeds the rows in the input's order, for engines that keep the
	// last row written.
	Ordered bool
	// Quiet is the history's, and saves looking for rows to leave out.
	Quiet bool
	// BlockRows and BlockBytes, if not zero, cap the blocks that the threads write.
	BlockRows, BlockBytes int64
	Threads               int
	Settings              []Setting
}
