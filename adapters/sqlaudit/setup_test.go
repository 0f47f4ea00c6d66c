package sqlaudit_test

import (
	"context"
	"strings"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/adapters/sqlaudit"
	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type values = map[string]plugin.Value

// query returns sql with each @ replaced by a reference to table.
func query(sql string, table sqltext.Name) plugin.Query {
	var parts plugin.Query
	for i, text := range strings.Split(sql, "@") {
		if i > 0 {
			parts = append(parts, sqltext.Part{Relation: table})
		}
		parts = append(parts, sqltext.Part{Text: text})
	}
	return parts
}

// createTable creates a table, whose name needs quoting, from a list of columns and VALUES.
func createTable(t *testing.T, columns, rows string) sqltext.Name {
	t.Helper()
	server := testbed.ClickHouse(t)
	table := sqltext.Name{Database: server.Database(t), Name: "my orders"}
	server.Exec(t, "CREATE DATABASE "+table.Database)
	server.Exec(t, "CREATE TABLE "+table.String()+" ("+columns+") ENGINE = Memory")
	server.Exec(t, "INSERT INTO "+table.String()+" VALUES "+rows)
	return table
}

// reader reads from ClickHouse, and notes the number of rows of each result.
type reader struct {
	t       *testing.T
	results []int
}

func (r *reader) Read(_ context.Context, query sqltext.Query) (warehouse.Rows, error) {
	server := testbed.ClickHouse(r.t)
	var rows warehouse.Rows
	for _, column := range server.Rows(r.t, "DESCRIBE ("+query.String()+")") {
		rows.Columns = append(rows.Columns, warehouse.Column{Name: column[0], Type: column[1]})
	}
	for _, texts := range server.Rows(r.t, query.String()) {
		var row []warehouse.Cell
		for _, text := range texts {
			row = append(row, warehouse.Cell{Text: text})
		}
		rows.Values = append(rows.Values, row)
	}
	r.results = append(r.results, len(rows.Values))
	return rows, nil
}

func configure(t *testing.T, block values) audit.Audit {
	t.Helper()
	configured, err := sqlaudit.Plugin{}.Configure(t.Context(), plugin.Config{Values: block})
	must(t, err)
	t.Cleanup(func() { must(t, configured.Close()) })
	return configured
}

func run(t *testing.T, block values) []audit.Finding {
	t.Helper()
	findings, err := configure(t, block).Run(t.Context(), &reader{t: t})
	must(t, err)
	return findings
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
