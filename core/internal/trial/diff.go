package trial

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streambuild/stb/core/internal/audits"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/lint"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Kind says what a Diff compares.
type Kind string

// The comparisons.
const (
	// Rows compares what was expected with what came of one block.
	Rows Kind = "rows"
	// Batching compares what came of one block with what came of one row a block.
	Batching Kind = "batching"
)

// Diff is the rows in which two results differ.
type Diff struct {
	Model   string   `json:"model"`
	Kind    Kind     `json:"kind"`
	Columns []string `json:"columns"`
	// Missing are only in the first result, and Unexpected only in the second. nil is NULL.
	Missing    [][]*string `json:"missing"`
	Unexpected [][]*string `json:"unexpected"`
}

// judge compares a model's two results with each other, and the first with what is expected.
func (s *stage) judge(ctx context.Context, expect schema.Fixture, together, apart warehouse.Rows) (diffs []Diff, err error) {
	rows, err := objects(expect, together.Columns)
	if err != nil {
		return nil, err
	}
	named := func(all warehouse.Rows) warehouse.Rows { return project(all, expect.Columns()) }
	// The warehouse reads the expected values, so that "1.50" and 1.5 are one decimal.
	expected := warehouse.Rows{Columns: named(together).Columns}
	if len(rows) > 0 {
		table := warehouse.Table{Name: warehouse.Name{Database: s.graph.Database(), Name: "expected " + expect.Relation}, Engine: "Memory", Columns: expected.Columns}
		if err := s.do(ctx, warehouse.CreateTable{Table: table}, warehouse.InsertRows{Table: table, Rows: rows}); err != nil {
			return nil, err
		}
		if expected, err = s.Peek(ctx, warehouse.Peek{Table: table.Name, Limit: maxRows}); err != nil {
			return nil, err
		}
	}
	diffs = difference(expect.Relation, Rows, expected, named(together))
	if s.readsClock(s.graph.Node(expect.Relation), &lint.Linter{Graph: s.graph}) {
		together, apart = named(together), named(apart) // other columns may differ between any two runs
	}
	return append(diffs, difference(expect.Relation, Batching, together, apart)...), nil
}

func (s *stage) readsClock(node *graph.Node, linter *lint.Linter) bool {
	if _, isGiven := s.given(node); isGiven || node.IsSource() {
		return false
	}
	return node.Kind == graph.View || linter.Finds(node, lint.UnstableValue) != "" || s.readsClock(node.Driver, linter)
}

// project keeps the named columns, in the table's order. With no names it keeps all.
func project(all warehouse.Rows, names []string) warehouse.Rows {
	kept := warehouse.Rows{Values: make([][]warehouse.Cell, len(all.Values))}
	for i, column := range all.Columns {
		if len(names) > 0 && !slices.Contains(names, column.Name) {
			continue
		}
		kept.Columns = append(kept.Columns, column)
		for n, row := range all.Values {
			kept.Values[n] = append(kept.Values[n], row[i])
		}
	}
	return kept
}

// difference returns one diff, or none if the results hold the same rows as often.
func difference(model string, kind Kind, first, second warehouse.Rows) []Diff {
	diff := Diff{Model: model, Kind: kind, Missing: [][]*string{}, Unexpected: [][]*string{}}
	columns, missing := audits.Tabulate(without(first, second))
	_, unexpected := audits.Tabulate(without(second, first))
	if len(missing)+len(unexpected) == 0 {
		return nil
	}
	diff.Columns, diff.Missing, diff.Unexpected = columns, append(diff.Missing, missing...), append(diff.Unexpected, unexpected...)
	return []Diff{diff}
}

// without returns the rows that are left when each of the others has cancelled one.
func without(rows, others warehouse.Rows) warehouse.Rows {
	counts := make(map[string]int)
	for _, row := range others.Values {
		counts[identity(rows.Columns, row)]++
	}
	rows.Values = slices.DeleteFunc(slices.Clone(rows.Values), func(row []warehouse.Cell) bool {
		id := identity(rows.Columns, row)
		counts[id]--
		return counts[id] >= 0
	})
	return rows
}

// identity rounds floats, whose last digits depend on the order in which they were added.
func identity(columns []warehouse.Column, row []warehouse.Cell) string {
	row = slices.Clone(row)
	for i, cell := range row {
		if number, err := strconv.ParseFloat(cell.Text, 64); err == nil && strings.Contains(columns[i].Type, "Float") {
			digits := 12
			if strings.Contains(columns[i].Type, "Float32") {
				digits = 6
			}
			row[i].Text = strconv.FormatFloat(number, 'g', digits, 64)
		}
	}
	return fmt.Sprintf("%#v", row)
}
