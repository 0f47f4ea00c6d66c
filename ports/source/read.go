package source

import "github.com/streambuild/stb/ports/warehouse"

// The values that a source hands to stb, and gets back to resume from.
type (
	// Record is one message: partition, offset, time, key, headers and bytes.
	Record = warehouse.Record
	// Header is one header of a message.
	Header = warehouse.Header
	// Bookmark is how far one partition has landed.
	Bookmark = warehouse.Bookmark
)

// ReadRequest says where a Read begins and ends.
type ReadRequest struct {
	Scope Scope
	// From has a bookmark for each partition of which something has landed, in
	// rising order. Any other partition is read from its oldest record.
	From []Bookmark
	// Once ends the read at the end that the stream has when the read begins.
	Once bool
	// SkipMissing permits going on where records after a bookmark are gone.
	SkipMissing bool
}

// Next returns the offset at which a partition resumes, or 0 if nothing of it has landed.
func (r ReadRequest) Next(partition int32) int64 {
	for _, bookmark := range r.From {
		if bookmark.Partition == partition {
			return bookmark.Next
		}
	}
	return 0
}

// Batch is some records. It lands whole or not at all, so keep it to a few
// megabytes. It belongs to stb once it is emitted.
type Batch struct {
	Records []Record
	// States holds what a source needs to resume beyond an offset, such as a
	// place in a file. Each is kept with the last record of its partition in this
	// batch, and comes back in that partition's Bookmark.
	States map[int32][]byte
	// Lag is about how many records are waiting after these, if the source knows.
	Lag int64
	// Notice is news for people, such as what SkipMissing skipped.
	Notice string
}
