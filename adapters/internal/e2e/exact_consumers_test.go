package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/ports/sqltext"
)

// stopsSent counts the SYSTEM STOP statements that named the project's database.
func (p *project) stopsSent() int64 {
	p.t.Helper()
	p.server.Exec(p.t, "SYSTEM FLUSH LOGS query_log")
	return p.number(fmt.Sprintf(`SELECT count() FROM system.query_log
		WHERE query_kind = 'System' AND query ILIKE '%%SYSTEM STOP%%' AND position(query, %s) > 0`, sqltext.QuoteString(p.database)))
}

func TestManyRootsAreExactWithoutAPause(t *testing.T) {
	t.Parallel()
	p := newProject(t, append(fanOut("", 12), parsed)...)
	p.warehouse = "pause_sources = false"
	events := p.readKafka(testbed.Kafka(t), flushEvery(shortFlush))
	stop := events.flow()
	p.applyExactly("parsed")
	events.awaitMore()
	p.applyExactly("pipeline:fan")
	events.awaitMore()
	stop()
	events.settle()

	p.requireExact()
	if stops := p.stopsSent(); stops != 0 {
		t.Errorf("the query log has %d SYSTEM STOP statements, want none", stops)
	}

	p.warehouse = ""
	p.applyExactly("parsed")
	if p.stopsSent() == 0 {
		t.Error("the query log has no SYSTEM STOP even with pausing on, so it proves nothing")
	}
}

// adoptConsumed adopts a table that the user's own Kafka table and view feed.
func (p *project) adoptConsumed(broker *testbed.Broker) topic {
	p.t.Helper()
	events := p.readKafka(broker, "")
	p.adoptTable(byOffsets)
	p.server.Exec(p.t, fmt.Sprintf(`CREATE TABLE %s (message String) ENGINE = Kafka
		SETTINGS kafka_broker_list = %s, kafka_topic_list = %s, kafka_group_name = %[3]s, kafka_format = 'RawBLOB',
			kafka_flush_interval_ms = %d, kafka_poll_timeout_ms = 100`,
		p.table("queue"), sqltext.QuoteString(strings.Join(broker.Brokers, ",")), sqltext.QuoteString(events.name), shortFlush.Milliseconds()))
	p.server.Exec(p.t, fmt.Sprintf(`CREATE MATERIALIZED VIEW %s TO %s AS
		SELECT message, _partition AS part, _offset AS seq, assumeNotNull(_timestamp_ms) AS at FROM %s`,
		p.table("consume"), p.table(p.source.table), p.table("queue")))
	return events
}

func TestTableFedByTheUsersOwnConsumerIsExact(t *testing.T) {
	t.Parallel()
	p := newProject(t, append([]model{parsed, kept, totals}, fanOut("", 3)...)...)
	events := p.adoptConsumed(testbed.Kafka(t))
	stop := events.flow()
	for _, selectors := range [][]string{nil, {"kept"}} {
		events.awaitMore()
		p.applyExactly(selectors...)
	}
	events.awaitMore()
	stop()
	events.settle()

	p.requireExact()
	if stops := p.stopsSent(); stops != 0 {
		t.Errorf("the user's consumer was stopped %d times, want never", stops)
	}
}
