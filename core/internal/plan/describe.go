package plan

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// shape is a model or view as it will be once it is rebuilt.
type shape struct {
	result []warehouse.Column // of its query
	table  warehouse.Table
}

// describe has the warehouse check and type each query, inputs first.
func (d *draft) describe(ctx context.Context) error {
	for _, level := range byDepth(d.closure.Nodes) {
		if err := each(ctx, concurrentChecks, level, d.describeNode); err != nil {
			return err
		}
	}
	return each(ctx, concurrentChecks, d.audits, d.describeAudit)
}

// byDepth groups nodes so that none reads another of its own or a later group.
func byDepth(nodes []*graph.Node) [][]*graph.Node {
	var levels [][]*graph.Node
	for _, node := range nodes {
		for len(levels) <= node.Depth {
			levels = append(levels, nil)
		}
		levels[node.Depth] = append(levels[node.Depth], node)
	}
	return levels
}

func (d *draft) describeNode(ctx context.Context, node *graph.Node) error {
	query := node.Query
	if node.Kind == graph.View {
		query = withDefaultArguments(query)
	}
	result, err := d.describeQuery(ctx, query)
	if fault.CodeOf(err) == fault.Rejected {
		d.report(finding.Error(finding.BadSQL, "the warehouse rejects the SQL of %s", node).
			At(blame(node.Model.SQL, err.Error())).Because("%s", err))
		return nil
	}
	if result == nil {
		return err
	}
	s := &shape{result: result, table: warehouse.Table{Name: node.Relation, Engine: "MergeTree", Columns: result}}
	if !d.checkColumns(node, result) {
		return nil
	}
	if node.Kind == graph.Model {
		d.checkVirtualColumns(node)
		s.table = TableOf(node, result)
		if ok, err := d.checkTable(ctx, node, s.table, result, settings(node.Model.ReplaySettings)); !ok {
			return err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.shapes[node] = s
	return nil
}

var parameter = regexp.MustCompile(`^\{\s*\w+\s*:([^{}]+)\}`)

// withDefaultArguments makes the query of a parameterized view one that can be described.
func withDefaultArguments(query sqltext.Query) sqltext.Query {
	query = slices.Clone(query)
	for i, part := range query {
		for _, token := range slices.Backward(sqltext.Tokenize(part.Text)) {
			if match := parameter.FindStringSubmatch(part.Text[token.Offset:]); token.Is("{") && match != nil {
				value := "defaultValueOfTypeName(" + sqltext.QuoteString(match[1]) + ")"
				query[i].Text = part.Text[:token.Offset] + value + query[i].Text[token.Offset+len(match[0]):]
			}
		}
	}
	return query
}

var isVirtualColumn = regexp.MustCompile(`^_(part(_\w+)?|partition_(id|value)|table|database|block_(number|offset)|sample_factor|disk_name)$`).MatchString

// checkVirtualColumns refuses what a stored table has and an inserted block has not.
func (d *draft) checkVirtualColumns(model *graph.Node) {
	if len(model.Inputs) > 1 || d.closure.Has(model.Driver) && d.shape(model.Driver) == nil {
		return // they may be a side input's
	}
	code := sqltext.Code(model.Query.Tokens())
	var defined []string
	for i, token := range code[1:] {
		if code[i].Is("AS") {
			defined = append(defined, token.Value())
		}
	}
	for _, token := range code {
		name := token.Value()
		if token.IsIdentifier() && isVirtualColumn(name) && !slices.Contains(defined, name) && warehouse.TypeOf(d.inputOf(model.Driver).Columns, name) == "" {
			d.report(finding.Error(finding.BadSQL, "%s reads the virtual column %s", model, name).At(model.Model.SQL.Find(name)).
				Because("A model gets rows before they are stored, so every insert into %s would fail. Read it in a view.", model.Driver))
			return
		}
	}
}

// describeQuery returns no columns and no error if an input has failed already.
func (d *draft) describeQuery(ctx context.Context, query sqltext.Query) ([]warehouse.Column, error) {
	var standIns []warehouse.Table
	question := []string{query.String()}
	for _, name := range query.Relations() {
		node, live := d.Graph.Owner(name), d.live.Relation(name)
		switch s := d.shape(node); {
		case s != nil:
			standIns = append(standIns, s.table)
		case d.closure.Has(node):
			return nil, nil
		case live != nil:
			question = append(question, live.Structure)
		case node != nil && node.Kind == graph.Managed:
			standIns = append(standIns, warehouse.Table{Name: name, Engine: "MergeTree", Columns: warehouse.LandingColumns()})
		}
	}
	return d.described.get(graph.Digest(append(question, fmt.Sprint(standIns))...), func() ([]warehouse.Column, error) {
		return d.analyzer.Describe(ctx, d.Graph.Database(), query, standIns)
	})
}

func (d *draft) shape(node *graph.Node) *shape {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.shapes[node]
}

// culprit finds the name or the token that a warehouse's message complains of.
var culprit = regexp.MustCompile("`([^`]+)`|'([^']+)'|Syntax error: \\(([^)]+)\\)")

// blame returns the place in a query that a message is about, as far as it can be told.
func blame(sql schema.SQL, message string) schema.Location {
	// The rest of the line is quoted, and may run into a reference.
	if _, rest, ok := strings.Cut(message, "Syntax error at "); ok {
		for words := strings.Fields(rest); len(words) > 0; words = words[:len(words)-1] {
			if at := sql.Find(strings.Join(words, " ")); at != sql.Location {
				return at
			}
		}
	}
	if match := culprit.FindStringSubmatch(message); match != nil {
		return sql.Find(cmp.Or(match[1:]...))
	}
	return sql.Location
}

func (d *draft) describeAudit(ctx context.Context, a binding.Audit) error {
	checks, err := a.Runner.Checks(ctx)
	if err != nil {
		return fmt.Errorf("audit %q: %w", a.Name, err)
	}
	for _, check := range checks {
		_, err := d.describeQuery(ctx, check.Query)
		if fault.CodeOf(err) == fault.Rejected {
			d.report(finding.Error(finding.BadSQL, "the warehouse rejects the check %s of audit %q", check.Name, a.Name).
				At(a.Plugin.Locations.Of("sql")).Because("%s", err))
		} else if err != nil {
			return err
		}
	}
	return nil
}
