// Package source is the port to a stream of messages whose landing table stb manages.
package source

import (
	"context"

	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/warehouse"
)

// Source is one configured stream. No method but Commit creates or changes
// anything on the other side. Embed Unimplemented, so that the port can grow.
type Source interface {
	plugin.Instance
	// Landing says how messages reach the warehouse. It connects to nothing.
	Landing(ctx context.Context, scope Scope) (Landing, error)
	// Check proves that the stream can be read. It fails promptly, with a
	// fault.Unreachable, fault.Denied or fault.NotFound where one applies.
	Check(ctx context.Context) error
	// Offsets reports each partition, in rising order.
	Offsets(ctx context.Context, scope Scope) ([]Offsets, error)
	// Read emits, in order, every record after the request's bookmarks, and then
	// waits for more. It returns nil at the end of a Once, and otherwise promptly
	// with the error of ctx or of emit. emit blocks while stb is busy, and is not
	// safe for concurrent use. Reading again from the same bookmarks gives the same
	// records at the same offsets. If some are gone for good, the error is a
	// fault.NotFound that says which. stb tries again after a fault.Unreachable or
	// an error without a class, and gives up after any other.
	Read(ctx context.Context, request ReadRequest, emit func(Batch) error) error
	// Commit tells the other side how far the stream has landed, for its monitors.
	// stb never resumes from that. It may be called while a Read is running.
	Commit(ctx context.Context, scope Scope, landed []Bookmark) error
}

// Scope says where a source is declared and lands. Two scopes never share
// their progress through a stream unless the configuration asks for it.
type Scope struct {
	Project  string
	Database string
	Source   string
	// Group, if set, stands in for the configured consumer group.
	Group string
}

// Landing says how messages reach the landing table.
type Landing struct {
	// Consumer is set if the warehouse reads the stream itself. Otherwise stb calls Read.
	Consumer *warehouse.Consumer
	// Identity names the consumer's settings that decide which messages it reads.
	// A live consumer that differs in one of them is another source.
	Identity []string
	// Fixed names those of them that even `stb source update` must not change,
	// because offsets would no longer count in the same stream.
	Fixed []string
	// GroupSetting names the one of them that holds the consumer group, if any does.
	GroupSetting string
	// Stream, if there is no Consumer, says for people and without secrets which
	// stream Read's offsets count in. A landing table of another stream is refused.
	Stream string
	// Address says where that stream is served. `stb source update` may change it.
	Address string
}

// NotCommitted is the Committed offset of a partition that nobody has read.
const NotCommitted = -1

// Offsets is the state of one partition.
type Offsets struct {
	Partition int32
	Oldest    int64 // of the first message that is still there
	Next      int64 // that the next message will get
	Committed int64 // of the first message not yet consumed, or NotCommitted
}
