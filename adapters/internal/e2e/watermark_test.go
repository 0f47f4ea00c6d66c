package e2e

import (
	"fmt"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/ports/sqltext"
)

// byHand has the query of parsed, and stb does not know of it.
var byHand = model{name: "by_hand", sql: parsed.sql}

// buildByWatermark builds a root model the usual way without stb: create the
// view, wait, take each partition's highest offset, and replay up to there.
func (p *project) buildByWatermark(m model, wait func()) {
	p.t.Helper()
	landing, table := p.table(p.source.table), p.tableOf(m)
	query := p.query(m, landing)
	p.server.Exec(p.t, fmt.Sprintf("CREATE TABLE %s ENGINE = MergeTree ORDER BY tuple() EMPTY AS %s", table, query))
	p.server.Exec(p.t, fmt.Sprintf("CREATE MATERIALIZED VIEW %s TO %s AS %s", p.table("mv__"+m.name), table, query))
	wait()
	partition, offset := "_replay_partition", "_replay_offset"
	if p.source.kind == "table" {
		partition, offset = "part", "seq"
	}
	for _, mark := range p.server.Rows(p.t, fmt.Sprintf("SELECT %s, max(%s) FROM %s GROUP BY ALL", partition, offset, landing)) {
		history := fmt.Sprintf("(SELECT * FROM %s WHERE %s = %s AND %s <= %s)", landing, partition, mark[0], offset, mark[1])
		p.server.Exec(p.t, fmt.Sprintf("INSERT INTO %s %s", table, p.query(m, history)))
	}
}

// awaitPolled waits until the consumer has read more messages.
func (p *project) awaitPolled() {
	p.t.Helper()
	read := "SELECT sum(num_messages_read) FROM system.kafka_consumers WHERE database = " + sqltext.QuoteString(p.database)
	before := p.number(read)
	testbed.Eventually(p.t, "the consumer to read", func() bool { return p.number(read) > before })
}

func TestWatermarkTakenAtOnceLosesRows(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed)
	// The cycle that is open when the view is made lasts until the traffic stops.
	events := p.readKafka(testbed.Kafka(t), "settings = { kafka_flush_interval_ms = 600000 }")
	stop := events.flow()
	p.applyExactly()
	p.awaitPolled()

	p.buildByWatermark(byHand, func() {})
	stop()
	events.settle()

	if v := p.judge(byHand); v.lost == 0 {
		t.Errorf("the oracle finds %+v, want the open cycle's rows lost", v)
	}
	p.requireExact()
}

func TestWatermarkTakenLaterDoublesRows(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed)
	events := p.readKafka(testbed.Kafka(t), flushEvery(shortFlush))
	stop := events.flow()
	p.applyExactly()

	p.buildByWatermark(byHand, func() {
		testbed.Eventually(t, "the view to get rows", func() bool { return p.count(p.tableOf(byHand)) > 0 })
		events.awaitMore()
	})
	stop()
	events.settle()

	if v := p.judge(byHand); v.doubled == 0 || v.lost > 0 {
		t.Errorf("the oracle finds %+v, want rows doubled and none lost", v)
	}
	p.requireExact()
}

func TestOracleCountsLostAndDoubledApart(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed, kept, totals)
	p.adoptTable(byCursor).send(10)
	p.applyExactly()

	// Downstream first, since what is inserted into kept flows on.
	for _, m := range []model{totals, kept} {
		table := p.tableOf(m)
		p.server.Exec(t, "DELETE FROM "+table+" WHERE bucket IN (1, 2)")
		p.server.Exec(t, "INSERT INTO "+table+" SELECT * FROM "+table+" WHERE bucket IN (3, 4, 5)")
		if got, want := p.judge(m), (verdict{expected: 25, lost: 2, doubled: 3}); got != want {
			t.Errorf("model %s: %+v, want %+v", m.name, got, want)
		}
	}
}
