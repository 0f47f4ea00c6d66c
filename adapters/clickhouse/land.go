package clickhouse

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	chcolumn "github.com/ClickHouse/clickhouse-go/v2/lib/column"
	"github.com/ClickHouse/clickhouse-go/v2/lib/column/orderedmap"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

const (
	codeQueryIDInUse = 216
	recordsPerPiece  = 2048
)

// takeTurn opens an insert into a landing table, and sends no rows yet.
//
// All such inserts have one query id, and the server runs only one query of an
// id at a time. That makes the open insert a lock, and one that needs no
// recovery: it ends with its connection, or if all rows were sent, with their landing.
func (s *server) takeTurn(ctx context.Context, landing warehouse.Name, columns []warehouse.Column) (turn driver.Batch, err error) {
	f, err := s.know(ctx)
	if err != nil {
		return nil, err
	}
	pool, err := s.pool("")
	if err != nil {
		return nil, err
	}
	// The server holds back what is under these sizes until the insert has ended,
	// so a client that dies while sending leaves nothing behind.
	settings := ch.Settings{"min_insert_block_size_rows": math.MaxInt32, "min_insert_block_size_bytes": math.MaxInt32, "replace_running_query": 0}
	// With parallel views, a boundary would tell inserts apart by their query id.
	for _, setting := range f.needed(append(losslessSettings(), warehouse.Setting{Name: "parallel_view_processing", Value: "0"})) {
		settings[setting.Name] = setting.Value
	}
	// To cancel an insert would be to stop it between two of its views.
	lasting := ch.Context(context.WithoutCancel(ctx), ch.WithQueryID("stb-ingest-"+landing.String()), ch.WithSettings(settings))
	sql := "INSERT INTO " + landing.String() + " (" + list(columns, func(c warehouse.Column) string { return c.Name }) + ")"
	err = poll(ctx, func() (bool, error) {
		turn, err = pool.PrepareBatch(lasting, sql)
		if exception, ok := errors.AsType[*ch.Exception](err); ok && exception.Code == codeQueryIDInUse {
			return false, nil
		}
		return true, err
	})
	if err != nil && ctx.Err() == nil {
		err = s.explain(err)
	}
	return turn, err
}

// Land implements warehouse.Lander.
func (s *server) Land(ctx context.Context, landing warehouse.Name, delivery warehouse.Delivery) error {
	columns := warehouse.LandingColumns()
	if !slices.ContainsFunc(delivery.Records, func(r warehouse.Record) bool { return len(r.Headers) > 0 }) {
		columns = slices.DeleteFunc(columns, func(c warehouse.Column) bool { return c.Name == "message_headers" })
	}
	turn, err := s.takeTurn(ctx, landing, columns)
	if err != nil {
		return err
	}
	defer func() { _ = turn.Abort() }() // harmless after Send
	// The clock is read after the insert has chosen its views, which a boundary's cut relies on.
	b, err := s.findShelf(ctx, landing)
	if err == nil {
		err = s.checkPlace(ctx, b, delivery.From)
	}
	if err == nil {
		err = s.writeStatesAhead(ctx, b, delivery)
	}
	if err != nil {
		return err
	}
	// The server joins the pieces again. They keep the driver's buffers small.
	for records := range slices.Chunk(delivery.Records, recordsPerPiece) {
		for i, c := range columns {
			if err := turn.Column(i).Append(landingValues(c.Name, records, b.now)); err != nil {
				return err
			}
		}
		if err := turn.Flush(); err != nil {
			return s.explain(err)
		}
	}
	if err := turn.Send(); err != nil {
		// If the rows got as far as the landing table, nobody must land them again.
		_ = s.exec(context.WithoutCancel(ctx), statement{sql: b.catchUp()})
		_ = s.recordThrow(context.WithoutCancel(ctx), landing, err) // the caller gets the error either way
		return s.explain(err)
	}
	return nil
}

func (s *server) checkPlace(ctx context.Context, b shelf, expected []warehouse.Bookmark) error {
	moved := fault.New(fault.Conflict, "the bookmarks of %s have moved", b.landing)
	if !b.tracked {
		return moved
	}
	actual, err := s.readOffsets(ctx, b)
	if err == nil && !slices.EqualFunc(actual, expected, warehouse.Bookmark.IsAt) {
		return moved
	}
	return err
}

// landingValues returns one column of the records, as a slice that the driver takes.
func landingValues(name string, records []warehouse.Record, now time.Time) any {
	switch name {
	case "message":
		return pluck(records, func(r *warehouse.Record) []byte { return r.Value })
	case "message_key":
		return pluck(records, func(r *warehouse.Record) []byte { return r.Key })
	case "message_headers":
		return pluck(records, func(r *warehouse.Record) chcolumn.IterableOrderedMap { return orderedmap.Collect(pairs(r.Headers)) })
	case warehouse.ColumnPartition:
		return pluck(records, func(r *warehouse.Record) int32 { return r.Partition })
	case warehouse.ColumnOffset:
		return pluck(records, func(r *warehouse.Record) int64 { return r.Offset })
	case warehouse.ColumnTimestamp:
		return pluck(records, func(r *warehouse.Record) time.Time { return storable(r.Time, now) })
	default:
		return slices.Repeat([]time.Time{now}, len(records))
	}
}

// The column holds no earlier time, and the driver would wrap a later one around.
var (
	earliestTime = time.Date(1900, time.January, 1, 0, 0, 0, 0, time.UTC)
	latestTime   = time.Date(2262, time.January, 1, 0, 0, 0, 0, time.UTC)
)

func storable(own, landed time.Time) time.Time {
	switch {
	case own.IsZero():
		return landed
	case own.Before(earliestTime):
		return earliestTime
	case own.After(latestTime):
		return latestTime
	default:
		return own
	}
}

func pluck[T any](records []warehouse.Record, field func(*warehouse.Record) T) []T {
	values := make([]T, len(records))
	for i := range records {
		values[i] = field(&records[i])
	}
	return values
}

func pairs(headers []warehouse.Header) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, header := range headers {
			if !yield(header.Name, header.Value) {
				return
			}
		}
	}
}
