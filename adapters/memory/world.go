// Package memory is a stand-in for the warehouse, source, audit and store ports,
// for tests that need neither a server nor a broker.
//
// A [World] hands out plugins under the real names, with the real schemas, so a
// real project loads. Its warehouse evaluates no SQL: a query passes each [Row]
// of its first reference through unchanged. It is faithful in what exact
// delivery depends on: when an insert chooses its feeds, what is waited for,
// what a drop breaks, and what a boundary records.
//
// Nothing happens in the background, so a test decides every interleaving. It
// sends traffic with [World.BeginInsert] and [World.Produce], steps between
// calls or fails them with [World.Intercept], and reads the outcome with
// [World.Rows] and [World.FailedInserts].
package memory

import (
	"sync"
	"time"

	"github.com/streambuild/stb/ports/store"
	"github.com/streambuild/stb/ports/warehouse"
)

// World is one warehouse and one broker, shared by every instance that its
// plugins configure. It is safe for concurrent use.
type World struct {
	mu     sync.Mutex
	now    time.Time
	server warehouse.Server

	databases   map[string]bool
	relations   map[warehouse.Name]*relation
	generations int

	pending       []*Insert
	failedInserts []error

	topics    map[string][][]Row // the messages of each partition
	committed map[groupPartition]int64
	produced  chan struct{} // closed, and replaced, by each Produce

	columns    script[[]warehouse.Column]
	rejections script[string]
	violations script[int64]

	accounts map[string]store.Account
	plans    map[string]store.Plan
	runs     map[string]store.Run
	tokens   map[string]store.Token

	calls       []Call
	interceptor func(Call) Failure
}

// New returns an empty world whose server can pause consumers and drop a table
// of any size. Its clock stands at the start of 2026, UTC.
func New() *World {
	return &World{
		now:       time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC),
		server:    warehouse.Server{Version: version, Cores: 2, QueryMemory: 1 << 30, CanPause: true},
		databases: make(map[string]bool),
		relations: make(map[warehouse.Name]*relation),
		topics:    make(map[string][][]Row),
		accounts:  make(map[string]store.Account),
		plans:     make(map[string]store.Plan),
		runs:      make(map[string]store.Run),
		tokens:    make(map[string]store.Token),
		produced:  make(chan struct{}),
		committed: make(map[groupPartition]int64),
	}
}

// SetServer replaces what snapshots say of the server. The Pause op obeys
// CanPause, and Drop obeys MaxDropBytes.
func (w *World) SetServer(server warehouse.Server) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.server = server
}

// Now reads the clock, which gains a millisecond with each port call, each
// Produce and each insert that lands.
func (w *World) Now() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.now
}

// SetNow sets the clock, forward or back.
func (w *World) SetNow(now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.now = now.UTC()
}

func (w *World) tick() time.Time {
	w.now = w.now.Add(time.Millisecond)
	return w.now
}
