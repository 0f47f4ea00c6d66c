package warehouse

import (
	"context"
	"time"
)

// Lander writes the records of a source that stb reads itself. Its memory of how
// far a source has come belongs to one generation of the landing table, and
// outlasts the rows. A landing table that does not exist gives a fault.NotFound.
type Lander interface {
	// Bookmarks returns how far each partition has landed, in rising order. It
	// first waits for any Land of that table that is under way, whoever began it.
	Bookmarks(ctx context.Context, landing Name) ([]Bookmark, error)
	// Land inserts a delivery as one block, so that it reaches the landing table
	// and the feeds beneath it together, also if the caller dies. Of two calls on
	// one table, from any processes, one ends before the other begins. If the
	// table's bookmarks are not From, nothing lands and the error is a
	// fault.Conflict. Once rows are on their way, a cancellation has no effect.
	Land(ctx context.Context, landing Name, delivery Delivery) error
}

// Delivery is a run of records, with the bookmarks before and after it.
type Delivery struct {
	From, To []Bookmark // of all partitions, in rising order
	Records  []Record
}

// Bookmark is how far one partition has landed.
type Bookmark struct {
	Partition int32
	// Next is one more than the offset of the last record.
	Next int64
	// State is what the source asked to have kept with that record.
	State []byte
}

// IsAt reports whether two bookmarks mark the same place.
func (b Bookmark) IsAt(other Bookmark) bool {
	return b.Partition == other.Partition && b.Next == other.Next
}

// Record is one message.
type Record struct {
	Partition int32
	// Offset is not negative, and rises within a partition. It may skip numbers.
	Offset int64
	// Time is the message's own. If it is zero, the landing time stands in.
	// One before 1900 or after 2261 may land as the nearest that can be stored.
	Time    time.Time
	Key     []byte
	Headers []Header
	Value   []byte
}

// Header is one header of a message.
type Header struct {
	Name, Value string
}
