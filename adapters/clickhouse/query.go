package clickhouse

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// A batch of a result is sent on when it reaches either size.
const (
	batchRows  = 1000
	batchBytes = 1 << 20
)

// The server's levels of read-only. The lenient one allows a SETTINGS clause,
// and also INSERT INTO FUNCTION, so it is given only to a subquery.
const (
	readOnlyStrict  = 1
	readOnlyLenient = 2
)

// Query implements warehouse.Querier.
func (s *server) Query(ctx context.Context, database string, query sqltext.Query, emit func(warehouse.Rows) error) error {
	f, err := s.know(ctx)
	if err != nil {
		return err
	}
	st := statement{sql: query.Trimmed().String(), database: database, readonly: readOnlyStrict}
	code := sqltext.Code(sqltext.Tokenize(st.sql))
	if len(code) == 0 {
		return fault.New(fault.Invalid, "the query is empty")
	}
	isSelect := code[0].Is("SELECT") || code[0].Is("WITH") || code[0].Is("FROM") || code[0].Is("(")
	if isSelect {
		st.readonly = readOnlyLenient
	} else if code[0].Is("SET") || code[0].Is("USE") || code[0].Is("KILL") {
		return fault.New(fault.Rejected, "%s is not a read-only query", strings.ToUpper(code[0].Text))
	}
	if f.settings["readonly"] != "0" {
		st.readonly = 0 // the user is read-only already, and may not change how
	}
	out := &batcher{emit: emit}
	if isSelect {
		err = s.queryAsText(ctx, st, out)
	} else {
		err = s.queryNatively(ctx, st, out)
	}
	if n := len(code); n > 2 && code[n-2].Is("FORMAT") && err != nil && strings.HasPrefix(err.Error(), syntaxError) {
		return fault.New(fault.Invalid, "a FORMAT clause has no effect over the native protocol; remove it, and use --format")
	}
	if err != nil {
		return err
	}
	return out.finish()
}

// queryAsText has the server print the rows, so that every type, including
// those that the driver cannot decode, looks as ClickHouse's own tools show it.
func (s *server) queryAsText(ctx context.Context, st statement, out *batcher) (err error) {
	if out.batch.Columns, err = s.columnsOf(ctx, st); err != nil {
		return err
	}
	st.sql = "SELECT formatRowNoNewline('TabSeparated', *) FROM " + bracketed(st.sql)
	return s.scan(ctx, st, func(rows driver.Rows) error {
		var line string
		if err := rows.Scan(&line); err != nil {
			return err
		}
		fields := strings.Split(line, "\t")
		if len(fields) != len(out.batch.Columns) {
			return fault.New(fault.Rejected, "the result has %d columns and a row of %d; give each column its own name", len(out.batch.Columns), len(fields))
		}
		cells := make([]warehouse.Cell, len(fields))
		for i, field := range fields {
			cells[i] = textCell(field, out.batch.Columns[i].Type)
		}
		return out.add(cells)
	})
}

var compositeType = regexp.MustCompile(`\b(Array|Tuple|Map|Nested)\(|^Dynamic`)

func textCell(field, typ string) warehouse.Cell {
	if field == `\N` {
		return warehouse.Cell{Null: true}
	}
	if field != "" && strings.ContainsAny(field[:1], "[({") && compositeType.MatchString(typ) {
		return warehouse.Cell{Text: field} // a literal, whose escapes are its own
	}
	return warehouse.Cell{Text: sqltext.Unescape(field)}
}

// queryNatively runs SHOW, DESCRIBE and their kin, which cannot be subqueries
// and return only plain types.
func (s *server) queryNatively(ctx context.Context, st statement, out *batcher) error {
	return s.stream(ctx, st, func(rows driver.Rows) error {
		for _, column := range rows.ColumnTypes() {
			out.batch.Columns = append(out.batch.Columns, warehouse.Column{Name: column.Name(), Type: column.DatabaseTypeName()})
		}
		for rows.Next() {
			cells, err := scanCells(rows)
			if err == nil {
				err = out.add(cells)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// scanCells reads a row whose columns are not known beforehand.
func scanCells(rows driver.Rows) ([]warehouse.Cell, error) {
	var values []any
	for _, column := range rows.ColumnTypes() {
		values = append(values, reflect.New(column.ScanType()).Interface())
	}
	if err := rows.Scan(values...); err != nil {
		return nil, err
	}
	cells := make([]warehouse.Cell, len(values))
	for i, pointer := range values {
		if value := reflect.Indirect(reflect.ValueOf(pointer).Elem()); value.IsValid() {
			cells[i].Text = fmt.Sprint(value.Interface())
		} else {
			cells[i].Null = true
		}
	}
	return cells, nil
}

type batcher struct {
	emit    func(warehouse.Rows) error
	batch   warehouse.Rows
	bytes   int
	emitted bool
}

func (b *batcher) add(row []warehouse.Cell) error {
	b.batch.Values = append(b.batch.Values, row)
	for _, cell := range row {
		b.bytes += len(cell.Text)
	}
	if len(b.batch.Values) < batchRows && b.bytes < batchBytes {
		return nil
	}
	full := b.batch
	b.batch.Values, b.bytes, b.emitted = nil, 0, true
	return b.emit(full)
}

func (b *batcher) finish() error {
	if b.emitted && len(b.batch.Values) == 0 {
		return nil
	}
	return b.emit(b.batch)
}
