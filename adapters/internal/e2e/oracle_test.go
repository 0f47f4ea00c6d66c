package e2e

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/google/go-cmp/cmp"

	"github.com/streambuild/stb/ports/sqltext"
)

// verdict compares a table with what it should hold. Lost and doubled rows are
// counted apart, so that they cannot cancel out.
type verdict struct {
	expected, lost, doubled int64
}

// expected returns a query for what a model should hold. It reads no model's
// table, only the source's.
func (p *project) expected(m model) string {
	if m.from == "" {
		return p.query(m, p.table(p.source.table))
	}
	input := p.models[slices.IndexFunc(p.models, func(other model) bool { return other.name == m.from })]
	return p.query(m, "("+p.expected(input)+")")
}

// judge is the oracle. No row may be on its way when it is asked.
func (p *project) judge(m model) verdict {
	p.t.Helper()
	tally := "toString(tuple(*)) AS row, 1 AS n"
	if m.weight != "" {
		tally = fmt.Sprintf("toString(tuple(* EXCEPT %[1]s)) AS row, %[1]s AS n", m.weight)
	}
	return p.compare(
		fmt.Sprintf("SELECT %s FROM (%s)", tally, p.expected(m)),
		fmt.Sprintf("SELECT %s FROM %s", tally, p.tableOf(m)))
}

// compare takes two queries that each give a row and how often it counts.
func (p *project) compare(want, got string) (v verdict) {
	p.t.Helper()
	figures := p.server.Rows(p.t, fmt.Sprintf(`
		SELECT sum(wanted), sum(greatest(wanted - held, 0)), sum(greatest(held - wanted, 0))
		FROM (
			SELECT row, sumIf(n, side = 'want') AS wanted, sumIf(n, side = 'got') AS held
			FROM (
				SELECT 'want' AS side, row, toInt64(n) AS n FROM (%s)
				UNION ALL
				SELECT 'got' AS side, row, toInt64(n) AS n FROM (%s))
			GROUP BY row)`, want, got))[0]
	for i, field := range []*int64{&v.expected, &v.lost, &v.doubled} {
		var err error
		*field, err = strconv.ParseInt(figures[i], 10, 64)
		must(p.t, err)
	}
	return v
}

// requireExact requires every model to equal the oracle.
func (p *project) requireExact() {
	p.t.Helper()
	for _, m := range p.models {
		if v := p.judge(m); v.expected == 0 || v.lost > 0 || v.doubled > 0 {
			p.t.Errorf("model %s: %+v, want some rows, and none lost or doubled", m.name, v)
		}
	}
}

// requireEachEventOnce requires the source's table to hold the events that were sent.
func (p *project) requireEachEventOnce(sent int64) {
	p.t.Helper()
	v := p.compare(
		fmt.Sprintf("SELECT number AS row, 1 AS n FROM numbers(%d)", sent),
		"SELECT JSONExtractUInt(message, 'id') AS row, 1 AS n FROM "+p.table(p.source.table))
	if v != (verdict{expected: sent}) {
		p.t.Errorf("%s: %+v, want each of %d events once", p.source.table, v, sent)
	}
}

// catalog lists the project's database and every relation in it. A relation
// that is dropped and made again has another UUID.
func (p *project) catalog() [][]string {
	p.t.Helper()
	return p.server.Rows(p.t, fmt.Sprintf(`
		SELECT * FROM (
			SELECT name, toString(uuid), engine, 0 AS rows FROM system.databases WHERE name = %[1]s
			UNION ALL
			SELECT name, toString(uuid), create_table_query, ifNull(total_rows, 0) FROM system.tables WHERE database = %[1]s)
		ORDER BY name`, sqltext.QuoteString(p.database)))
}

func (p *project) requireCatalog(want [][]string) {
	p.t.Helper()
	if diff := cmp.Diff(want, p.catalog()); diff != "" {
		p.t.Errorf("the server has changed (-before +after):\n%s", diff)
	}
}
