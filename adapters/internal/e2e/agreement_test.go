package e2e

import (
	"context"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// The tests of this file are of tables and queries on which a replay could disagree with the live view.

func TestComputedAndNestedColumnsReplayAsTheyFlow(t *testing.T) {
	t.Parallel()
	p := newProject(t,
		model{pipeline: "main", name: "filtered", sql: "SELECT * FROM {input} WHERE day > '2000-01-01'"},
		model{pipeline: "main", name: "added", sql: "SELECT *, next FROM {input}"},
		model{pipeline: "main", name: "matched", sql: "SELECT COLUMNS('^(seq|da.)$') FROM {input}"},
		model{pipeline: "main", name: "nested", sql: "SELECT [(toString(seq), 1)] AS items FROM {input}", attributes: `column "items" { type = "Nested(sku String, n UInt8)" }`})
	table := p.adopt("events", "seq Int64, at DateTime, day Date MATERIALIZED toDate(at), next Int64 ALIAS seq + 1", byCursor)
	p.server.Exec(t, "INSERT INTO "+table+" VALUES (1, '2026-01-01')")
	p.applyExactly()
	p.server.Exec(t, "INSERT INTO "+table+" VALUES (2, '2026-01-02')")
	p.requireExact()
}

func TestOnlyCopiesOfARowAreReplayedOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, model{pipeline: "main", name: "all", sql: "SELECT loud FROM {input}"})
	table := p.adopt("events", "seq Nullable(Int64), at DateTime, raw String EPHEMERAL, loud String MATERIALIZED upper(raw)", byCursor)
	p.server.Exec(t, "INSERT INTO "+table+" (seq, raw) VALUES (1, 'a'), (1, 'b'), (2, 'c'), (2, 'c'), (NULL, 'd'), (NULL, 'd')")
	p.says(0, []string{"apply", "--auto-approve"}, "1 rows of", "[landed-twice]")
	if got := p.server.Value(t, "SELECT arrayStringConcat(arraySort(groupArray(loud))) FROM "+p.table("tbl__all")); got != "ABCDD" {
		t.Errorf("the model has %s", got)
	}
}

func TestThePlanWarnsWhereAReplayWillDiffer(t *testing.T) {
	t.Parallel()
	p := newProject(t, copied)
	p.adoptTable(byCursor).send(1)
	p.applyExactly()
	p.server.Exec(t, "TRUNCATE TABLE "+p.table("events"))
	p.warehouse = "settings = { join_use_nulls = 1, max_block_size = 1000 }"
	p.says(0, []string{"plan"}, "[history-unknown]", "settings have join_use_nulls, so")
}

func TestAnExportHoldsUpNoApply(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed)
	p.adoptTable(byCursor).send(1)
	isExport := "query LIKE 'INSERT INTO FUNCTION null(''" + p.database + "%'"
	ended := make(chan error)
	go func() {
		ended <- p.server.Conn().Exec(context.WithoutCancel(t.Context()), "INSERT INTO FUNCTION null('"+p.database+" UInt8') SELECT sleepEachRow(1) FROM numbers(300) SETTINGS max_block_size = 1")
	}()
	running := func() bool { return p.count("system.processes WHERE "+isExport) == 1 }
	testbed.Eventually(t, "the export to begin", running)
	p.applyExactly()
	if !running() {
		t.Error("the apply waited for the export")
	}
	p.server.Exec(t, "KILL QUERY WHERE "+isExport)
	if <-ended == nil {
		t.Error("the export ended by itself")
	}
}
