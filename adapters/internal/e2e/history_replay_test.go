package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

func TestAwkwardModelsAreReplayedWhole(t *testing.T) {
	t.Parallel()
	p := newProject(t,
		model{
			pipeline: "main", name: "shadowing",
			sql: "SELECT message, -seq AS seq, toDateTime('1999-01-01') AS at, 7 AS part FROM {input}",
		},
		model{
			pipeline: "main", name: "daily", attributes: `partition_by = "day"`,
			sql: "SELECT toDate('2020-01-01') + seq % 150 AS day FROM {input}",
		},
		model{
			pipeline: "main", name: "identical", attributes: "settings = { non_replicated_deduplication_window = 100 }",
			sql: "SELECT 1 AS one FROM {input}",
		},
		model{
			pipeline: "main", name: "reordered",
			attributes: "column \"low\" { type = \"Int64\" }\ncolumn \"high\" { type = \"Int64\" }",
			sql:        "SELECT seq + 1 AS high, seq AS low FROM {input}",
		})
	p.adoptTable(byOffsets).send(longHistory)

	p.applyExactly()
	p.models = p.models[:3] // the oracle compares by position
	p.requireExact()
	if right := p.count(p.table("tbl__reordered") + " WHERE high = low + 1"); right != partitions*longHistory {
		t.Errorf("%d rows have each value in its own column, want %d", right, partitions*longHistory)
	}
}

func TestAHistoryTooLargeForOneStatementIsReplayed(t *testing.T) {
	t.Parallel()
	// One statement needs twice the limit, and a slice a quarter of it.
	const rows, limit = 3_000_000, "max_memory_usage = 50000000"
	distinct := model{
		pipeline: "main", name: "distinct_messages", attributes: "engine = \"AggregatingMergeTree\"\norder_by = [\"bucket\"]",
		sql: "SELECT intDiv(seq, 1000) AS bucket, uniqExactState(message) AS seen FROM {input} GROUP BY bucket",
	}
	for name, configure := range map[string]func(*project){
		"warehouse": func(p *project) { p.warehouse = "settings = { " + limit + " }" },
		"model":     func(p *project) { p.models[0].attributes += "\nreplay_settings = { " + limit + " }" },
	} {
		t.Run("limit of the "+name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, distinct)
			configure(p)
			p.adoptTable(byCursor).send(rows / partitions)
			err := p.server.Conn().Exec(t.Context(), fmt.Sprintf("CREATE TABLE %s ENGINE = Null AS %s SETTINGS %s", p.table("at_once"), p.expected(distinct), limit))
			if err == nil || !strings.Contains(err.Error(), "code: 241") {
				t.Fatalf("one statement gives %v, want it to run out of memory", err)
			}

			p.applyExactly()
			if got := p.number("SELECT sum(n) FROM (SELECT uniqExactMerge(seen) AS n FROM " + p.tableOf(distinct) + " GROUP BY bucket)"); got != rows {
				t.Errorf("the model counts %d messages, want %d", got, rows)
			}
		})
	}
}

func TestFutureAndNullTimesAreReplayed(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed, odd)
	table := p.adopt("events", "message String, at Nullable(DateTime64(3))", byTimestamp)
	p.server.Exec(t, "INSERT INTO "+table+` VALUES ('{"id":1}', '2020-01-01'), ('{"id":3}', NULL), ('{"id":5}', '2200-01-01')`)

	for _, selector := range []string{"parsed", "odd"} {
		p.apply(selector)
		p.requireIDs(odd, "[1,3,5]")
	}
}

func TestTheDropLimitIsRefusedWithTheSettingThatLiftsIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed)
	p.adoptTable(byCursor).send(batchSize)
	p.applyExactly()

	p.warehouse = "settings = { max_table_size_to_drop = 1 }"
	p.refuse("tbl__parsed", "max_table_size_to_drop = 0")
	p.warehouse = "settings = { max_table_size_to_drop = 0 }"
	p.applyExactly()
	p.requireExact()
}

func TestThePlanWarnsOfRowsThatAreBornExpired(t *testing.T) {
	t.Parallel()
	p := newProject(t, model{pipeline: "main", name: "recent", attributes: `ttl = "at + INTERVAL 3 DAY"`, sql: "SELECT at FROM {input}"})
	p.adoptTable(byCursor).send(1)

	p.says(0, []string{"plan"}, "shorter than the history", "begins at 2020-01-01T00:00:00Z")
}

func TestEachMessageCountsOnceAfterAModelThrew(t *testing.T) {
	t.Parallel()
	for name, warehouse := range map[string]string{"consumer stopped": "", "consumer not stopped": "pause_sources = false"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fragile := parsed
			fragile.sql = "SELECT JSONExtractUInt(message, 'id') + throwIf(message = '{\"id\":7}', 'unlucky') AS id, {lineage} FROM {input}"
			p := newProject(t, fragile, odd)
			p.warehouse = warehouse
			events := p.readKafka(testbed.Kafka(t), flushEvery(shortFlush))
			p.applyExactly()
			events.send(3)
			testbed.Eventually(t, "the batch to land again", func() bool { return p.count(p.table(p.source.table)) > events.sent.Load() })

			p.models[0] = parsed
			p.applyExactly()
			events.send(1)
			events.await(events.sent.Load())
			p.requireIDs(parsed, "[0,1,2,3,4,5,6,7,8,9,10,11]")
			p.requireIDs(odd, "[1,3,5,7,9,11]")
		})
	}
}
