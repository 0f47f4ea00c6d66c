package graph

import (
	"fmt"
	"slices"

	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/schema"
)

// The forms of selector, beside a plain name.
const (
	PipelinePrefix  = "pipeline:"
	ChangedSelector = "changed"
)

// Closure is a selection with everything downstream of it. It holds no source.
type Closure struct {
	Nodes []*Node // each after its inputs
	// Sources are the sources that were named or that a node reads.
	Sources []*Node
	// Whole is true if there was no selector.
	Whole   bool
	members map[*Node]bool
}

// Has reports whether node is in the closure.
func (c *Closure) Has(node *Node) bool { return c.members[node] }

// Select resolves selectors. None means everything. changed says whether a
// model or view differs from its live definition.
func (g *Graph) Select(selectors []string, changed func(*Node) bool) (*Closure, error) {
	var findings finding.List
	reached := make(map[*Node]bool)
	for _, selector := range selectors {
		matches, problem := g.matcher(selector, changed)
		if matches == nil {
			findings.Add(problem)
			continue
		}
		for _, node := range g.Nodes {
			reached[node] = reached[node] || matches(node)
		}
	}
	if err := findings.Err(); err != nil {
		return nil, err
	}
	return g.close(reached, len(selectors) == 0), nil
}

// Everything returns the closure of no selector.
func (g *Graph) Everything() *Closure { return g.close(make(map[*Node]bool), true) }

// close adds to the nodes that were reached all that is downstream of them.
func (g *Graph) close(reached map[*Node]bool, whole bool) *Closure {
	closure := &Closure{Whole: whole, members: make(map[*Node]bool)}
	for _, node := range g.Nodes {
		reached[node] = closure.Whole || reached[node] ||
			slices.ContainsFunc(node.Inputs, func(e Edge) bool { return reached[e.From] })
		if reached[node] && !node.IsSource() {
			closure.members[node] = true
			closure.Nodes = append(closure.Nodes, node)
		}
	}
	for _, node := range g.Nodes {
		if node.IsSource() && (reached[node] || slices.ContainsFunc(node.Outputs, closure.Has)) {
			closure.Sources = append(closure.Sources, node)
		}
	}
	return closure
}

// matcher returns a selector's test or, if that is nil, what is wrong with it.
func (g *Graph) matcher(selector string, changed func(*Node) bool) (func(*Node) bool, finding.Finding) {
	if selector == ChangedSelector {
		return func(n *Node) bool { return !n.IsSource() && changed(n) }, finding.Finding{}
	}
	if named := g.byName[selector]; named != nil {
		return func(n *Node) bool { return n == named }, finding.Finding{}
	}
	var known []string
	for _, pipeline := range g.Project.Pipelines {
		if selector == PipelinePrefix+pipeline.Name {
			return func(n *Node) bool { return n.Pipeline == pipeline.Name }, finding.Finding{}
		}
		known = append(known, PipelinePrefix+pipeline.Name)
	}
	hint := schema.Suggest(selector, append(known, g.names()...))
	if slices.Contains(known, PipelinePrefix+selector) {
		hint = fmt.Sprintf("Did you mean %q?", PipelinePrefix+selector)
	}
	return nil, finding.Error(finding.BadSelector, "the selector %q matches nothing", selector).
		Because("A selector is the name of a model, view or source, pipeline:NAME, or changed. %s", hint)
}

func (g *Graph) names() []string {
	names := make([]string, len(g.Nodes))
	for i, node := range g.Nodes {
		names[i] = node.Name
	}
	return names
}
