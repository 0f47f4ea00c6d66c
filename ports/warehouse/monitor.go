package warehouse

import (
	"context"
	"time"
)

// Monitor says how tables and consumers are doing. It changes nothing. A table
// that does not exist gives a fault.NotFound.
type Monitor interface {
	// Vitals reports on a whole database, without reading its tables.
	Vitals(ctx context.Context, database string) (Vitals, error)

	// Gauge measures a source's table, and its arrivals over the last window.
	Gauge(ctx context.Context, input Input, window time.Duration) (Gauge, error)

	// CountExpired counts the rows that a table would lose now, if it had that TTL.
	CountExpired(ctx context.Context, table Name, ttl string) (int64, error)

	// Peek returns some rows of a table or view. An aggregate's state comes as its value.
	Peek(ctx context.Context, peek Peek) (Rows, error)
}

// Vitals is what a warehouse knows of a database's recent past.
type Vitals struct {
	Now    time.Time       // by the server's clock
	Writes []Write         // of the tables whose engine keeps such a time, by name
	Errors []ConsumerError // of each consumer, newest first
}

// Write says about when a table last got rows.
type Write struct {
	Table string
	At    time.Time
}

// ConsumerError is one of the last few errors of a consumer, or of a view in a Land.
type ConsumerError struct {
	Consumer string // or the landing table
	At       time.Time
	Message  string
	// Feed is the materialized view that threw, if one did.
	Feed Name
	// Outstanding is true if the consumer has committed nothing since, or if the
	// view that threw in a Land has not been rebuilt.
	Outstanding bool
}

// Gauge measures a source's table. A row arrives at the time in its Arrival
// column, or without one, in its Time column.
type Gauge struct {
	Survey      Survey
	LastArrival time.Time
	// Repeats counts the rows that are a further landing of some message.
	Repeats int64
	// Minutes lists, in order, those minutes of the window in which rows arrived.
	Minutes []Minute
	// Spoiled lists the table's feeds that may have got a message twice or not at
	// all: they were there when one landed again, or when a view threw in a Land.
	Spoiled []Name
	// Bookmarks are those of a Lander, as they stand, without waiting for a Land.
	Bookmarks []Bookmark
}

// Minute counts the rows that arrived in one minute.
type Minute struct {
	Start time.Time
	Rows  int64
}

// Peek asks for rows.
type Peek struct {
	Table Name
	// Columns are the ones wanted; none means all.
	Columns []string
	// Newest, if set, are the columns whose greatest values come first.
	Newest []string
	Limit  int64
}
