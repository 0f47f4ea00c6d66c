// Package lint finds SQL that ClickHouse accepts and that goes wrong in a stream.
// It reads tokens, not a syntax tree, and says nothing where it cannot be sure.
package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// The codes of the lints.
const (
	ThrowingParse     finding.Code = "throwing-parse"
	ThrowingNull      finding.Code = "throwing-null"
	UnstableValue     finding.Code = "unstable-value"
	PerBlock          finding.Code = "per-block"
	Unsummable        finding.Code = "unsummable"
	KeyMismatch       finding.Code = "key-mismatch"
	DirectTable       finding.Code = "direct-table"
	UnstablePartition finding.Code = "unstable-partition"
	SumOfVersions     finding.Code = "sum-of-versions"
	// UnknownLint is the code of a mistake in ignore_lints.
	UnknownLint finding.Code = "unknown-lint"
)

var rules = []struct {
	code  finding.Code
	check func(*subject)
	views bool // it applies to them too
}{
	{code: ThrowingParse, check: (*subject).checkParses},
	{code: ThrowingNull, check: (*subject).checkNulls},
	{code: UnstableValue, check: (*subject).checkStability},
	{code: PerBlock, check: (*subject).checkBlocks},
	{code: Unsummable, check: (*subject).checkSums},
	{code: KeyMismatch, check: (*subject).checkKeys},
	{code: DirectTable, check: (*subject).checkTables, views: true},
	{code: UnstablePartition, check: (*subject).checkPartition},
	{code: SumOfVersions, check: (*subject).checkVersions},
}

// Linter checks the models and views of a graph.
type Linter struct {
	Graph *graph.Graph
	// Table, if set, says what the warehouse knows of a node's engine and columns.
	// That finds what cannot be known offline.
	Table func(*graph.Node) warehouse.Table
	// Result, if set, gives the columns of a model's query, before its column blocks refine them.
	Result func(*graph.Node) []warehouse.Column

	streams map[*graph.Node][]*selection
}

// Check returns the findings that the nodes have not silenced. All are warnings.
func (l *Linter) Check(nodes []*graph.Node) (all schema.Diagnostics) {
	var codes []string
	for _, rule := range rules {
		codes = append(codes, string(rule.code))
	}
	for _, node := range nodes {
		if node.IsSource() {
			continue
		}
		for _, code := range node.Model.IgnoreLints {
			if !slices.Contains(codes, code) {
				all = append(all, schema.Diagnostic(finding.Warning(UnknownLint, "there is no lint %q", code).At(node.Locations().Of("ignore_lints")).
					Because("The lints are %s. %s", strings.Join(codes, ", "), schema.Suggest(code, codes))))
			}
		}
		all = append(all, l.check(node, func(code finding.Code) bool { return !slices.Contains(node.Model.IgnoreLints, string(code)) })...)
	}
	return all
}

// Finds returns the summary of a node's first finding with one of the codes, silenced or not, or "".
func (l *Linter) Finds(node *graph.Node, codes ...finding.Code) string {
	for _, found := range l.check(node, func(code finding.Code) bool { return slices.Contains(codes, code) }) {
		return found.Summary
	}
	return ""
}

// Aggregates reports whether a model makes one row of several that arrive together.
func (l *Linter) Aggregates(model *graph.Node) bool {
	return slices.ContainsFunc(l.stream(model), (*selection).groups)
}

// RepeatsSideRows reports whether a model gives rows of a side input for any block, even an empty one.
func (l *Linter) RepeatsSideRows(model *graph.Node) bool {
	return slices.ContainsFunc(l.stream(model), func(s *selection) bool { return slices.ContainsFunc(s.joins(), join.isDrivenBySide) })
}

func (l *Linter) check(node *graph.Node, wanted func(finding.Code) bool) schema.Diagnostics {
	s := &subject{Linter: l, node: node, code: sqltext.Code(node.Query.Tokens()), selections: l.stream(node)}
	s.engine, s.engineArguments = l.engineOf(node)
	for _, rule := range rules {
		if s.rule = rule.code; wanted(rule.code) && (rule.views || len(s.selections) > 0) {
			rule.check(s)
		}
	}
	return s.findings.Diagnostics
}

// stream returns the SELECTs through which a model's driving rows pass, the outermost first.
func (l *Linter) stream(node *graph.Node) []*selection {
	if _, known := l.streams[node]; !known && node.Driver != nil {
		if l.streams == nil {
			l.streams = make(map[*graph.Node][]*selection)
		}
		for _, code := range node.Stream() {
			l.streams[node] = append(l.streams[node], parseSelection(code))
		}
	}
	return l.streams[node]
}

// The engines that merge rows.
const (
	summing     = "SummingMergeTree"
	aggregating = "AggregatingMergeTree"
	replacing   = "ReplacingMergeTree"
)

// engineOf returns a node's engine and the columns among its arguments.
func (l *Linter) engineOf(node *graph.Node) (name string, columns []string) {
	var engine string
	if !node.IsSource() {
		engine = node.Model.Engine
	} else if l.Table != nil {
		engine = l.Table(node).Engine
	}
	name, arguments := sqltext.Call(warehouse.Unreplicated(engine))
	return strings.TrimPrefix(name, "Shared"), sqltext.Identifiers(strings.Join(arguments, ","))
}

// typeOf returns the type of a node's column, or "" if it is not known.
func (l *Linter) typeOf(node *graph.Node, name string) string {
	var columns []warehouse.Column
	switch {
	case node.Kind == graph.Managed:
		columns = warehouse.LandingColumns()
	case l.Table != nil:
		columns = l.Table(node).Columns
	case !node.IsSource():
		for _, declared := range node.Model.Columns {
			columns = append(columns, warehouse.Column{Name: declared.Name, Type: declared.Type})
		}
	}
	return warehouse.TypeOf(columns, name)
}

// subject is one node under one rule.
type subject struct {
	*Linter
	node            *graph.Node
	code            []sqltext.Token
	selections      []*selection
	engine          string
	engineArguments []string

	rule     finding.Code
	findings finding.List
}

// warn reports a problem, which completes a sentence about the node.
func (s *subject) warn(at schema.Location, problem, reasonAndFix string, args ...any) {
	s.findings.Add(finding.Warning(s.rule, "%s %s", s.node, problem).At(at).Because("%s", fmt.Sprintf(reasonAndFix, args...)))
}

// at returns the place of a token in the author's file.
func (s *subject) at(token sqltext.Token) schema.Location {
	earlier := 0
	for _, other := range s.code {
		if other.Offset < token.Offset && other.Text == token.Text {
			earlier++
		}
	}
	return s.node.Model.SQL.FindAfter(token.Text, earlier)
}
