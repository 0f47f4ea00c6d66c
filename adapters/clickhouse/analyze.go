package clickhouse

import (
	"context"
	"errors"
	"slices"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// Describe implements warehouse.Analyzer. Empty subqueries serve as stand-ins
// for nearly every query, and need no write access. FINAL, PREWHERE, SAMPLE and
// virtual columns need a real table, so a query that is rejected gets a second
// hearing against tables that last for one session.
func (s *server) Describe(ctx context.Context, database string, query sqltext.Query, standIns []warehouse.Table) ([]warehouse.Column, error) {
	query = query.Trimmed()
	subqueries := make(map[warehouse.Name]string)
	for _, table := range standIns {
		subqueries[table.Name] = "SELECT * FROM " + empty(table.Columns)
	}
	columns, err := s.analyze(ctx, statement{sql: substitute(query, subqueries), database: database, anyType: true})
	if fault.CodeOf(err) != fault.Rejected || len(standIns) == 0 {
		return columns, err
	}
	columns, second := s.analyzeInSession(ctx, database, query, standIns)
	if errors.Is(second, errNoSession) {
		return nil, err
	}
	return columns, second
}

// empty is a table expression with the given columns and no rows.
func empty(columns []warehouse.Column) string { return "null(" + structure(columns) + ")" }

// structure spells columns as table functions take them.
func structure(columns []warehouse.Column) string {
	return literal(list(columns, func(c warehouse.Column) string { return identifier(c.Name) + " " + c.Type }))
}

// analyze describes st's query, and has the server plan it, which finds more.
func (s *server) analyze(ctx context.Context, st statement) ([]warehouse.Column, error) {
	var columns []warehouse.Column
	explain := st
	explain.sql = "EXPLAIN optimize = 0 " + bracketed(st.sql) // as a subquery, it could name unknown settings
	describe := func() (err error) { columns, err = s.columnsOf(ctx, st); return err }
	plan := func() error { return s.exec(ctx, explain) }
	var err error
	if st.session == nil {
		err = atOnce(describe, plan)
	} else if err = plan(); err == nil {
		err = describe() // last, as the session may not outlive it
	}
	if err != nil {
		columns = nil
	}
	if fault.CodeOf(err) == fault.NotFound {
		err = fault.New(fault.Rejected, "%s", err)
	}
	return columns, err
}

func (s *server) columnsOf(ctx context.Context, st statement) ([]warehouse.Column, error) {
	st.sql = "DESCRIBE " + bracketed(st.sql)
	var columns []warehouse.Column
	err := s.scan(ctx, st, func(rows driver.Rows) error {
		cells, err := scanCells(rows)
		if err == nil {
			columns = append(columns, warehouse.Column{Name: cells[0].Text, Type: oneLine(cells[1].Text)})
		}
		return err
	})
	return columns, err
}

// oneLine undoes the indentation that DESCRIBE gives to named tuples.
func oneLine(typ string) string {
	var flat strings.Builder
	for _, token := range sqltext.Tokenize(typ) {
		switch {
		case token.Kind != sqltext.Space:
			flat.WriteString(token.Text)
		case !strings.HasSuffix(flat.String(), "("):
			flat.WriteByte(' ')
		}
	}
	return flat.String()
}

var errNoSession = errors.New("temporary tables are not available")

func (s *server) analyzeInSession(ctx context.Context, database string, query sqltext.Query, standIns []warehouse.Table) ([]warehouse.Column, error) {
	session, err := s.openSession(ctx, database)
	if err != nil {
		return nil, err
	}
	defer func() { _ = session.Close() }() // the tables go with the connection either way
	for _, table := range standIns {
		table.Engine = warehouse.Unreplicated(table.Engine)
		sql := "CREATE TEMPORARY TABLE " + identifier(table.Name.Name) + " " + tableBody(table)
		if err := s.exec(ctx, statement{sql: sql, session: session, anyType: true}); err != nil {
			return nil, errNoSession
		}
	}
	sql := query.Splice(func(name warehouse.Name) string {
		if slices.ContainsFunc(standIns, func(t warehouse.Table) bool { return t.Name == name }) {
			return identifier(name.Name)
		}
		return name.String()
	})
	return s.analyze(ctx, statement{sql: sql, session: session, anyType: true})
}

// openSession returns one connection, in database if that exists. It is sure to
// last only until rows are read from it: the driver then frees its place in the
// pool before putting it back, so a further statement may dial a new one.
func (s *server) openSession(ctx context.Context, database string) (ch.Conn, error) {
	databases, err := s.databases(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(databases, database) {
		database = ""
	}
	return s.open(database, 1)
}
