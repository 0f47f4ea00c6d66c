package porttest

import (
	"testing"
	"time"

	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/warehouse"
)

// WarehouseHarness is what [Warehouse] needs.
type WarehouseHarness struct {
	Plugin plugin.Plugin[warehouse.Warehouse]
	// Config reaches a warehouse in which everything is allowed.
	Config plugin.Config
	// Invalid fits the schema and has a value that cannot work.
	Invalid plugin.Config
	// Database returns a name that ends in suffix and that no database has had.
	// The suite creates the database, and the harness removes it.
	Database func(t *testing.T, suffix string) string
	// Insert writes rows to a table, in one insert, and returns once they are there.
	Insert func(t *testing.T, table warehouse.Name, rows []Row)
	// BeginInsert returns once an insert has started and so chosen its feeds.
	// The rows land when finish is called, or if the warehouse simulates waiting,
	// in a Drain. Up to four such inserts are open at a time.
	BeginInsert func(t *testing.T, table warehouse.Name, rows []Row) (finish func() error)
	// Topic makes a topic of one partition. It returns a consumer that reads it
	// from the start and flushes often, and a way to append a message.
	Topic func(t *testing.T) (consumer warehouse.Consumer, produce func(message string))
}

// Row is what a harness writes. Its fields are the table's columns, in order.
type Row struct {
	Message   string    // message String
	Partition int32     // _replay_partition Int32
	Offset    int64     // _replay_offset Int64
	Time      time.Time // _replay_timestamp Nullable(DateTime64(3, 'UTC')); zero is NULL
	Arrival   time.Time // _replay_landed_at DateTime64(3, 'UTC')
}

// Warehouse runs the contract of the warehouse port. Its cases run one at a
// time, each in a database of its own.
func Warehouse(t *testing.T, h WarehouseHarness) {
	sharedCalls(t, plugin.KindWarehouse, h.Plugin, h.Config, h.Invalid)
	port := configure(t, h.Plugin, h.Config)
	for _, c := range []struct {
		name string
		run  func(*site)
	}{
		{"reading creates nothing", readingCreatesNothing},
		{"a snapshot describes each relation", snapshotDescribes},
		{"a snapshot looks into other databases", snapshotLooksElsewhere},
		{"marks round-trip", marksRoundTrip},
		{"generation and structure", generationAndStructure},
		{"names that need quoting", quotedNames},
		{"creating a name that exists is a conflict", createConflicts},
		{"Describe", describe},
		{"Check and Rehearse", checkAndRehearse},
		{"Render hides secrets", renderHidesSecrets},
		{"merges that were held leave no trace", heldMerges},
		{"Truncate and Drop", truncateAndDrop},
		{"an insert chooses its feeds when it starts", insertChoosesFeeds},
		{"a feed outlives its input", feedOutlivesInput},
		{"Query", query},
		{"a canceled call fails", canceledCall},
		{"a consumer lands, pauses and resumes", consumerLands},
		{"the lock", lock},
		{"the lock has one winner", lockHasOneWinner},
		{"the journal", journal},
		{"the ledger", ledger},
		{"landing", landing},
		{"the monitor", monitor},
		{"spoiled feeds", spoiledFeeds},
		{"Compare", compare},
		{"Definitions and SetTTL", definitions},
		{"a scratch database", scratchDatabase},
		{"Survey", survey},
		{"each kind of cut", cuts},
		{"slices hold every row once", slicesHoldEveryRow},
		{"an empty history has a slice", emptyHistory},
		{"a replay starts at its frontier", frontiers},
		{"a message that landed twice is replayed once", repeats},
		{"an ordered replay follows the input", orderedReplay},
		{"a traced boundary is exact", tracedBoundary},
		{"an untraced boundary misses nothing", untracedBoundary},
		{"a boundary without offsets misses nothing", boundaryWithoutOffsets},
		{"a late row on the settled side is uncertain", lateSettledRow},
		{"a boundary is discarded at any stage", discardAtAnyStage},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(newSite(t, h, port, "")) })
	}
}
