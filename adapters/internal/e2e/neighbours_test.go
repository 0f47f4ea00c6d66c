package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/streambuild/stb/ports/sqltext"
)

func TestOrphanKeepsItsRowsAndBreaksNoInsert(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed, kept)
	events := p.adoptTable(byOffsets)
	events.send(batchSize)
	p.applyExactly()
	rows := p.count(p.tableOf(kept))

	// The orphan's view reads a column that its input is about to lose.
	p.models = []model{{pipeline: "main", name: "parsed", sql: "SELECT message, {lineage} FROM {input}"}}
	var orphans []string
	for _, orphan := range p.plan().Orphans {
		orphans = append(orphans, orphan.Name)
	}
	if !slices.Contains(orphans, "tbl__kept") {
		t.Errorf("the plan's orphans are %q, want tbl__kept among them", orphans)
	}
	stop := events.flow()
	p.applyExactly()
	stop()
	left := p.count(p.tableOf(kept))
	events.send(batchSize)
	events.settle()

	p.requireExact()
	if v := p.compare(
		"SELECT DISTINCT id AS row, 1 AS n FROM "+p.tableOf(kept),
		"SELECT id AS row, 1 AS n FROM "+p.tableOf(kept)); v.expected < rows || v.doubled > 0 {
		t.Errorf("the orphan holds %+v, want at least its %d rows, and none replayed", v, rows)
	}
	if now := p.count(p.tableOf(kept)); now != left {
		t.Errorf("the orphan went from %d rows to %d after the apply", left, now)
	}
}

func TestForeignDependantIsRefusedBeforeAnyDrop(t *testing.T) {
	t.Parallel()
	for kind, create := range map[string]func(p *project, name string) string{
		"materialized view": func(p *project, name string) string {
			return fmt.Sprintf("CREATE MATERIALIZED VIEW %s ENGINE = Memory AS SELECT id FROM %s", name, p.tableOf(kept))
		},
		"dictionary": func(p *project, name string) string {
			return fmt.Sprintf(`CREATE DICTIONARY %s (id UInt64, bucket UInt16) PRIMARY KEY id
				SOURCE(CLICKHOUSE(DB %s TABLE 'tbl__kept')) LAYOUT(HASHED()) LIFETIME(0)`, name, sqltext.QuoteString(p.database))
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, parsed, kept, copied)
			p.adoptTable(byOffsets).send(batchSize)
			p.applyExactly()
			elsewhere := p.server.Database(t)
			p.server.Exec(t, "CREATE DATABASE "+elsewhere)
			p.server.Exec(t, create(p, elsewhere+".theirs"))

			p.refuse(kind, "theirs", "tbl__kept", "DROP")
			p.applyExactly("copied") // on which nothing depends
			p.requireExact()
		})
	}
}
