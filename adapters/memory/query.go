package memory

import (
	"slices"
	"strconv"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

func (w *World) query(database string, query sqltext.Query) (warehouse.Rows, error) {
	if rejection := w.rejection(query.String()); rejection != nil {
		return warehouse.Rows{}, rejection
	}
	code := sqltext.Code(query.Tokens())
	name, all := tableAfter(code, database, "SELECT", "*", "FROM")
	if !all {
		var count bool
		if name, count = tableAfter(code, database, "SELECT", "count", "(", ")", "FROM"); !count {
			return warehouse.Rows{}, fault.New(fault.Unsupported,
				"the in-memory warehouse runs only SELECT * FROM a table, and SELECT count() FROM a table")
		}
	}
	rows, err := w.read(name)
	if err != nil {
		return warehouse.Rows{}, fault.New(fault.Rejected, "%v", err)
	}
	if all {
		return tabulate(w.relations[name].Columns, rows), nil
	}
	return warehouse.Rows{
		Columns: []warehouse.Column{{Name: "count()", Type: "UInt64"}},
		Values:  [][]warehouse.Cell{{{Text: strconv.Itoa(len(rows))}}},
	}, nil
}

// tableAfter returns the relation that code names, if code is the given words
// and that name alone.
func tableAfter(code []sqltext.Token, database string, words ...string) (warehouse.Name, bool) {
	if len(code) <= len(words) || !slices.EqualFunc(code[:len(words)], words, sqltext.Token.Is) {
		return warehouse.Name{}, false
	}
	switch name := code[len(words):]; {
	case len(name) == 1 && name[0].Kind == sqltext.Reference:
		return name[0].Relation, true
	case len(name) == 1 && name[0].IsIdentifier():
		return warehouse.Name{Database: database, Name: name[0].Value()}, true
	case len(name) == 3 && name[0].IsIdentifier() && name[1].Is(".") && name[2].IsIdentifier():
		return warehouse.Name{Database: name[0].Value(), Name: name[2].Value()}, true
	default:
		return warehouse.Name{}, false
	}
}

func tabulate(columns []warehouse.Column, rows []Row) warehouse.Rows {
	result := warehouse.Rows{Columns: namesAndTypes(columns)}
	for _, row := range rows {
		cells := make([]warehouse.Cell, len(columns))
		for i, column := range columns {
			cells[i] = cell(row, column.Name)
		}
		result.Values = append(result.Values, cells)
	}
	return result
}

// cell shows the row's lineage in the columns named for it, and its message in all others.
func cell(row Row, column string) warehouse.Cell {
	switch column {
	case warehouse.ColumnPartition:
		return warehouse.Cell{Text: strconv.FormatInt(row.Partition, 10)}
	case warehouse.ColumnOffset, warehouse.ColumnCursor:
		if row.NullOffset {
			return warehouse.Cell{Null: true}
		}
		return warehouse.Cell{Text: strconv.FormatInt(row.Offset, 10)}
	case warehouse.ColumnTimestamp:
		return instantCell(row.Time)
	case warehouse.ColumnLandedAt:
		return instantCell(row.Arrival)
	default:
		return warehouse.Cell{Text: row.Message}
	}
}

func instantCell(at time.Time) warehouse.Cell {
	if at.IsZero() {
		return warehouse.Cell{Null: true}
	}
	return warehouse.Cell{Text: at.UTC().Format(time.DateTime + ".000")}
}
