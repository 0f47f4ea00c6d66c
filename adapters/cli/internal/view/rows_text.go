package view

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/warehouse"
)

const nullField = `\N`

var (
	numberType = regexp.MustCompile(`^(LowCardinality\(|Nullable\(|SimpleAggregateFunction\(\w+, )*(U?Int\d|B?Float\d|Decimal)`)
	boolType   = regexp.MustCompile(`^(LowCardinality\(|Nullable\(|SimpleAggregateFunction\(\w+, )*Bool\b`)
	// A value of a composite type is a literal, which has its escapes already.
	compositeType = regexp.MustCompile(`\b(Array|Tuple|Map)\(`)

	fieldEscaper   = strings.NewReplacer(`\`, `\\`, "'", `\'`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\b", `\b`, "\f", `\f`, "\x00", `\0`)
	literalEscaper = strings.NewReplacer("\t", `\t`, "\n", `\n`)
)

// ofType says of each column whether its type matches.
func ofType(columns []warehouse.Column, pattern *regexp.Regexp) []bool {
	matches := make([]bool, len(columns))
	for i, column := range columns {
		matches[i] = pattern.MatchString(column.Type)
	}
	return matches
}

// tsvEncoder writes ClickHouse's TabSeparated format.
type tsvEncoder struct{}

func (tsvEncoder) encode(batch warehouse.Rows) (string, error) {
	composite := ofType(batch.Columns, compositeType)
	var b strings.Builder
	for _, row := range batch.Values {
		for i, cell := range row {
			if i > 0 {
				b.WriteByte('\t')
			}
			switch {
			case cell.Null:
				b.WriteString(nullField)
			case composite[i]:
				b.WriteString(literalEscaper.Replace(cell.Text))
			default:
				b.WriteString(fieldEscaper.Replace(cell.Text))
			}
		}
		b.WriteByte('\n')
	}
	return b.String(), nil
}

func (tsvEncoder) finish(*Failure) (string, error) { return "", nil }

// csvEncoder writes a header, then the rows.
type csvEncoder struct{ begun bool }

func (e *csvEncoder) encode(batch warehouse.Rows) (string, error) {
	var records [][]string
	if !e.begun {
		var header []string
		for _, column := range batch.Columns {
			header = append(header, column.Name)
		}
		records, e.begun = append(records, header), true
	}
	for _, row := range batch.Values {
		record := make([]string, len(row))
		for i, cell := range row {
			if record[i] = cell.Text; cell.Null {
				record[i] = nullField
			}
		}
		records = append(records, record)
	}
	var b strings.Builder
	err := csv.NewWriter(&b).WriteAll(records)
	return b.String(), err
}

func (*csvEncoder) finish(*Failure) (string, error) { return "", nil }

// tableEncoder aligns columns. It keeps no rows, so the first batch sets the
// widths, and a later one can only widen them.
type tableEncoder struct {
	colour bool
	widths []int
	rows   int
}

func (e *tableEncoder) encode(batch warehouse.Rows) (string, error) {
	numeric := ofType(batch.Columns, numberType)
	header := make([]span, len(batch.Columns))
	for i, column := range batch.Columns {
		header[i] = strong(column.Name)
		header[i].alignRight = numeric[i]
	}
	rows := make([][]span, len(batch.Values))
	for r, values := range batch.Values {
		rows[r] = make([]span, len(values))
		for i, value := range values {
			if rows[r][i] = plain(value.Text); value.Null {
				rows[r][i] = faint("NULL")
			}
			rows[r][i].alignRight = numeric[i]
		}
	}
	widths := columnWidths(append(rows, header))
	for i, earlier := range e.widths {
		widths[i] = max(widths[i], earlier)
	}
	if e.widths == nil {
		rows = slices.Insert(rows, 0, header, rule(widths))
	}
	e.widths, e.rows = widths, e.rows+len(batch.Values)

	p := &page{colour: e.colour}
	for _, row := range rows {
		p.row("", row, widths)
	}
	return p.text.String(), nil
}

func (e *tableEncoder) finish(failure *Failure) (string, error) {
	p := &page{colour: e.colour}
	if failure == nil {
		p.line(faint("(" + count(e.rows, "row") + ")"))
	}
	return p.text.String(), nil
}
