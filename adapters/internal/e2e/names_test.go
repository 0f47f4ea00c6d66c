package e2e

import (
	"fmt"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/ports/sqltext"
)

// awkward holds what ends an identifier, a string or a statement, and a placeholder.
const awkward = " é-.`'\"\\;? "

// newAwkwardProject has a chain whose database, tables and columns all need quoting.
func newAwkwardProject(t *testing.T, message string) *project {
	t.Helper()
	const key = "the" + awkward + "key"
	p := newProject(t,
		model{
			pipeline: "main", name: "first", relation: "first" + awkward + "table",
			attributes: fmt.Sprintf("order_by = [%q]", key),
			sql:        fmt.Sprintf("SELECT %s AS %s, 1 AS `select`, {lineage} FROM {input}", sqltext.Identifier(message), sqltext.Identifier(key)),
		},
		model{
			pipeline: "main", name: "second", from: "first", relation: "from",
			sql: fmt.Sprintf("SELECT `select`, %s FROM {input}", sqltext.Identifier(key)),
		})
	p.database += awkward + "db"
	t.Cleanup(func() { p.server.Exec(t, "DROP DATABASE IF EXISTS "+sqltext.Identifier(p.database)+" SYNC") })
	return p
}

// rebuildEachDepth has rows arrive by each kind of replay, and live after each.
func rebuildEachDepth(p *project, send func()) {
	p.t.Helper()
	for _, selector := range []string{"first", "first", "second"} {
		p.applyExactly(selector)
		send()
		p.requireExact()
	}
	if plan := p.plan(); len(plan.Warnings) > 0 || len(plan.Orphans) > 0 {
		p.t.Errorf("the plan is %+v, want no warning or orphan", plan)
	}
}

func TestNamesThatNeedQuotingOverKafka(t *testing.T) {
	t.Parallel()
	p := newAwkwardProject(t, "message")
	events := p.readKafka(testbed.Kafka(t), flushEvery(shortFlush))

	rebuildEachDepth(p, func() {
		events.send(batchSize)
		events.settle()
	})
}

func TestNamesThatNeedQuotingOverAdoptedTable(t *testing.T) {
	t.Parallel()
	const message, cursor, at = "a" + awkward + "message", "a" + awkward + "cursor", "order"
	p := newAwkwardProject(t, message)
	quote := sqltext.Identifier
	table := p.adopt("raw"+awkward+"events",
		fmt.Sprintf("%s String, %s Int64, %s DateTime", quote(message), quote(cursor), quote(at)),
		adoption{
			replay:  fmt.Sprintf("mode = \"cursor\"\ncursor = %q\ntimestamp = %q", cursor, at),
			lineage: quote(cursor) + " AS _replay_cursor",
		})

	rebuildEachDepth(p, func() {
		p.server.Exec(t, fmt.Sprintf("INSERT INTO %s SELECT toString(number), number, now() FROM numbers(%d, %d)", table, p.count(table), batchSize))
	})
}
