package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// stage is one test's scratch database.
type stage struct {
	Warehouse
	test  *schema.Test
	owner string
	graph *graph.Graph
	// adopted returns an adopted source's table, if the engine happens to have it.
	adopted func(source string) *warehouse.Relation

	tables map[*graph.Node]warehouse.Table
	built  []*graph.Node
	// guessed names the inputs whose columns were taken from their rows.
	guessed []string
}

func (s *stage) do(ctx context.Context, ops ...warehouse.Op) error {
	for _, op := range ops {
		if _, err := s.Execute(ctx, s.owner, op, nil); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) withoutDatabase(message string) string {
	return strings.ReplaceAll(message, s.graph.Database()+".", "")
}

// perform runs the test twice: as a replay would see its rows, and as a slow stream would.
func (s *stage) perform(ctx context.Context) (diffs []Diff, err error) {
	for _, fixture := range slices.Concat(s.test.Given, s.test.Expect) {
		if err := s.build(ctx, s.graph.Node(fixture.Relation)); err != nil {
			return nil, err
		}
	}
	together, err := s.play(ctx, func(rows []string) [][]string { return [][]string{rows} })
	if err != nil {
		return nil, err
	}
	apart, err := s.play(ctx, func(rows []string) [][]string { return slices.Collect(slices.Chunk(rows, 1)) })
	if err != nil {
		return nil, err
	}
	for i, expect := range s.test.Expect {
		found, err := s.judge(ctx, expect, together[i], apart[i])
		if err != nil {
			return nil, fmt.Errorf("expect %q: %w", expect.Relation, err)
		}
		diffs = append(diffs, found...)
	}
	return diffs, nil
}

func (s *stage) given(node *graph.Node) (schema.Fixture, bool) {
	if i := slices.IndexFunc(s.test.Given, func(f schema.Fixture) bool { return f.Relation == node.Name }); i >= 0 {
		return s.test.Given[i], true
	}
	return schema.Fixture{}, false
}

// build creates a node, and unless its rows are given, all that it reads.
func (s *stage) build(ctx context.Context, node *graph.Node) error {
	if slices.Contains(s.built, node) {
		return nil
	}
	_, isGiven := s.given(node)
	for _, edge := range node.Inputs {
		if isGiven {
			break
		}
		if err := s.build(ctx, edge.From); err != nil {
			return err
		}
	}
	table, err := s.table(ctx, node)
	if err != nil {
		return err
	}
	ops := []warehouse.Op{warehouse.CreateTable{Table: table}}
	if node.Kind == graph.View {
		ops = []warehouse.Op{warehouse.CreateView{Name: node.Relation, Query: node.Query}}
	} else if node.Kind == graph.Model && !isGiven {
		ops = append(ops, warehouse.CreateFeed{Name: node.Feed, Target: node.Relation, Query: node.Query})
	}
	s.built = append(s.built, node)
	if err := s.do(ctx, ops...); err != nil {
		return fmt.Errorf("create %s: %w", node, err)
	}
	return nil
}

// table returns a node's table, without what would depend on the day or the server.
func (s *stage) table(ctx context.Context, node *graph.Node) (warehouse.Table, error) {
	if table, known := s.tables[node]; known {
		return table, nil
	}
	table := warehouse.Table{Name: node.Relation, Engine: "MergeTree"}
	columns, err := s.columns(ctx, node)
	if given, isGiven := s.given(node); isGiven && (fault.CodeOf(err) == fault.NotFound || given.Types != nil && node.Kind == graph.Adopted) {
		columns, err, s.guessed = guessColumns(node, given), nil, append(s.guessed, node.Name)
	}
	if err != nil {
		return table, err
	}
	if table.Columns = columns; node.Kind == graph.Model && (!slices.Contains(s.guessed, node.Name) || hasKeys(node.Model, columns)) {
		table = plan.TableOf(node, columns)
		table.Engine, table.TTL = warehouse.Unreplicated(table.Engine), ""
		table.Settings = slices.DeleteFunc(table.Settings, func(s warehouse.Setting) bool { return s.Name == "storage_policy" || s.Name == "disk" })
	}
	s.tables[node] = table
	return table, nil
}

// hasKeys reports whether guessed columns are enough for a model's own engine.
func hasKeys(model *schema.Model, columns []warehouse.Column) bool {
	_, keys := sqltext.Call(warehouse.Unreplicated(model.Engine))
	keys = slices.Concat(keys, model.OrderBy, []string{model.PartitionBy})
	for _, index := range model.Indexes {
		keys = append(keys, index.Expression)
	}
	return !slices.ContainsFunc(sqltext.Identifiers(strings.Join(keys, ",")), func(name string) bool { return warehouse.TypeOf(columns, name) == "" })
}

// columns gives a fault.NotFound if they depend on an adopted table that is not known here.
func (s *stage) columns(ctx context.Context, node *graph.Node) ([]warehouse.Column, error) {
	switch node.Kind {
	case graph.Managed:
		return warehouse.LandingColumns(), nil
	case graph.Adopted:
		if live := s.adopted(node.Name); live != nil {
			return live.Columns, nil
		}
		return nil, fault.New(fault.NotFound, `the columns of %s are not known, since a test does not connect to the target. `+
			`Add given %q { rows = [], columns = { NAME = "TYPE" } }`, node, node.Name)
	}
	var standIns []warehouse.Table
	for _, edge := range node.Inputs {
		table, err := s.table(ctx, edge.From)
		if err != nil {
			return nil, err
		}
		standIns = append(standIns, table)
	}
	columns, err := s.Describe(ctx, s.graph.Database(), node.Query, standIns)
	if err != nil && len(s.guessed) > 0 {
		return nil, fmt.Errorf(`%s: %w. The columns of %s were taken from the given rows; state others as columns = { NAME = "TYPE" }`, node, err, strings.Join(s.guessed, ", "))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", node, err)
	}
	return columns, nil
}

// maxRows is the most that a test reads of one model.
const maxRows = 100_000

// play sends the given rows in blocks, and returns all that each expected node then holds.
func (s *stage) play(ctx context.Context, blocks func(rows []string) [][]string) (held []warehouse.Rows, _ error) {
	var truncations, merges []warehouse.Op
	for _, node := range s.built {
		if table := s.tables[node]; node.Kind != graph.View && strings.Contains(table.Engine, "MergeTree") {
			merges = append(merges, warehouse.Merge{Name: table.Name})
		}
		if node.Kind != graph.View {
			truncations = append(truncations, warehouse.Truncate{Name: node.Relation})
		}
	}
	if err := s.do(ctx, truncations...); err != nil {
		return nil, err
	}
	for _, given := range s.sidesFirst() {
		table := s.tables[s.graph.Node(given.Relation)]
		rows, err := objects(given, table.Columns)
		for _, block := range blocks(rows) {
			if err == nil && len(block) > 0 {
				err = s.do(ctx, warehouse.InsertRows{Table: table, Rows: block})
			}
		}
		if err != nil {
			return nil, fmt.Errorf("given %q: %w", given.Relation, err)
		}
	}
	if err := s.do(ctx, merges...); err != nil {
		return nil, err
	}
	for _, expect := range s.test.Expect {
		rows, err := s.Peek(ctx, warehouse.Peek{Table: s.graph.Node(expect.Relation).Relation, Limit: maxRows + 1})
		if err == nil && len(rows.Values) > maxRows {
			err = fault.New(fault.Invalid, "it holds over %d rows, which is more than a test compares", maxRows)
		}
		if err != nil {
			return nil, fmt.Errorf("expect %q: %w", expect.Relation, err)
		}
		held = append(held, rows)
	}
	return held, nil
}

// sidesFirst orders the given blocks so that a side input is full before the model that joins it gets rows.
func (s *stage) sidesFirst() []schema.Fixture {
	joins := make(map[*graph.Node]int) // the most side inputs in a row that lead to a node
	root := make(map[*graph.Node]*graph.Node)
	rank := make(map[string]int)
	for _, node := range s.built {
		root[node] = node
		if _, isGiven := s.given(node); isGiven || node.Driver == nil {
			continue
		}
		root[node], joins[node] = root[node.Driver], joins[node.Driver]
		for _, side := range node.Sides() {
			joins[node] = max(joins[node], joins[side]+1)
		}
		rank[root[node].Name] = max(rank[root[node].Name], joins[node])
	}
	return slices.SortedStableFunc(slices.Values(s.test.Given), func(a, b schema.Fixture) int { return cmp.Compare(rank[a.Relation], rank[b.Relation]) })
}

// objects returns a fixture's rows as JSON, and refuses a column that the table lacks and a value that it cannot hold.
func objects(fixture schema.Fixture, columns []warehouse.Column) ([]string, error) {
	names := warehouse.ColumnNames(columns)
	for _, name := range fixture.Columns() {
		if !slices.Contains(names, name) {
			return nil, fault.New(fault.Invalid, "there is no column %q. %s", name, cmp.Or(schema.Suggest(name, names), "There are "+strings.Join(names, ", ")+"."))
		}
	}
	rows := make([]string, len(fixture.Rows))
	for i, row := range fixture.Rows {
		for _, column := range columns {
			if value, ok := row[column.Name]; ok && !holds(column.Type, value) {
				return nil, fault.New(fault.Invalid, "row %d has %s = %s, which the column's type %s cannot hold", i+1, column.Name, value, column.Type)
			}
		}
		var object strings.Builder
		encoder := json.NewEncoder(&object)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(row); err != nil {
			return nil, err
		}
		rows[i] = strings.TrimSpace(object.String())
	}
	return rows, nil
}
