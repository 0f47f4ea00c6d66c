package view

import (
	"encoding/json"
	"strings"

	"github.com/streambuild/stb/ports/warehouse"
)

// jsonEncoder writes one document: {"columns": [...], "rows": [...]}.
type jsonEncoder struct {
	begun     bool
	separator string // what precedes the next row
}

func (e *jsonEncoder) encode(batch warehouse.Rows) (string, error) {
	var b strings.Builder
	if !e.begun {
		columns, err := encodeColumns(batch.Columns)
		if err != nil {
			return "", err
		}
		b.WriteString(`{"columns":` + columns + `,"rows":[`)
		e.begun, e.separator = true, "\n"
	}
	objects, err := rowObjects(batch)
	for _, object := range objects {
		b.WriteString(e.separator + object)
		e.separator = ",\n"
	}
	return b.String(), err
}

func (*jsonEncoder) finish(failure *Failure) (string, error) {
	if failure == nil {
		return "\n]}\n", nil
	}
	fields, err := encodeJSON(failure, "")
	return "\n]," + strings.TrimPrefix(fields, "{") + "\n", err
}

func encodeColumns(columns []warehouse.Column) (string, error) {
	type column struct {
		Name string `json:"name"`
		Type string `json:"type"`
	}
	described := make([]column, len(columns))
	for i, c := range columns {
		described[i] = column{c.Name, c.Type}
	}
	return encodeJSON(described, "")
}

// jsonLinesEncoder writes one object a line.
type jsonLinesEncoder struct{}

func (jsonLinesEncoder) encode(batch warehouse.Rows) (string, error) {
	objects, err := rowObjects(batch)
	return strings.Join(append(objects, ""), "\n"), err
}

func (jsonLinesEncoder) finish(*Failure) (string, error) { return "", nil }

// rowObjects encodes each row as an object whose keys are in the columns' order.
func rowObjects(batch warehouse.Rows) (_ []string, err error) {
	numeric, boolean := ofType(batch.Columns, numberType), ofType(batch.Columns, boolType)
	keys := make([]string, len(batch.Columns))
	for i, column := range batch.Columns {
		if keys[i], err = encodeJSON(column.Name, ""); err != nil {
			return nil, err
		}
	}
	objects := make([]string, len(batch.Values))
	members := make([]string, len(keys))
	for r, row := range batch.Values {
		for i, cell := range row {
			value, err := encodeCell(cell, numeric[i] || boolean[i])
			if err != nil {
				return nil, err
			}
			members[i] = keys[i] + ":" + value
		}
		objects[r] = "{" + strings.Join(members, ",") + "}"
	}
	return objects, nil
}

// encodeCell keeps a number's digits as they are. JSON has no nan or inf, so those become strings.
func encodeCell(cell warehouse.Cell, typed bool) (string, error) {
	switch {
	case cell.Null:
		return "null", nil
	case typed && json.Valid([]byte(cell.Text)):
		return cell.Text, nil
	default:
		return encodeJSON(cell.Text, "")
	}
}
