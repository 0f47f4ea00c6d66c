package clickhouse

import (
	"context"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// consumer is one Kafka consumer that this adapter has not paused.
type consumer struct {
	table    warehouse.Name
	busy     bool
	stuck    bool
	released time.Time // when its last cycle ended
	now      time.Time
}

// isStuck is true of a consumer that stopped polling in mid-cycle, and seconds
// later still found every broker down. librdkafka retries such a cycle's commit
// for ever, and neither STOP nor DROP gets through to it.
const isStuck = `is_currently_used AND num_messages_read > 0 AND
	arrayExists((at, text) -> at >= greatest(last_poll_time, toDateTime(last_used)) + 5 AND text LIKE '%brokers are down%',
		exceptions.time, exceptions.text)`

func (s *server) consumers(ctx context.Context) ([]consumer, error) {
	const sql = "SELECT database, table, is_currently_used::Bool, (" + isStuck + ")::Bool, last_used, now64(6) FROM system.kafka_consumers"
	var consumers []consumer
	err := s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		var c consumer
		err := rows.Scan(&c.table.Database, &c.table.Name, &c.busy, &c.stuck, &c.released, &c.now)
		if !s.isPaused(c.table) {
			consumers = append(consumers, c)
		}
		return err
	})
	return consumers, err
}

// refuseStuck ends a wait for consumers of which one may never end its cycle.
func refuseStuck(awaited []consumer) error {
	if i := slices.IndexFunc(awaited, func(c consumer) bool { return c.stuck }); i >= 0 {
		return fault.New(fault.Conflict, "the consumer %s lost its brokers in mid-cycle, and is stuck; bring them back, or restart the server", awaited[i].table)
	}
	return nil
}

// markStuck sets Stuck. A user who may only read needs no grant for it.
func (s *server) markStuck(ctx context.Context, relations []warehouse.Relation) error {
	if !slices.ContainsFunc(relations, func(r warehouse.Relation) bool { return r.Kind == warehouse.KindConsumer }) {
		return nil
	}
	consumers, err := s.consumers(ctx)
	if fault.CodeOf(err) == fault.Denied {
		return nil
	}
	for i := range relations {
		relations[i].Stuck = slices.ContainsFunc(consumers, func(c consumer) bool { return c.stuck && c.table == relations[i].Name })
	}
	return err
}
