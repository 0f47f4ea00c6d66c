package graph

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Compile builds a project's graph. The graph is fit for planning only if no
// diagnostic is an error.
func Compile(project *schema.Project) (*Graph, schema.Diagnostics) {
	c := &compiler{Graph: &Graph{
		Project: project,
		byName:  make(map[string]*Node),
		owners:  make(map[warehouse.Name]*Node),
	}}
	for _, source := range project.Sources {
		c.declare(c.sourceNode(source))
	}
	for _, model := range project.Models {
		c.declare(c.modelNode(model))
	}
	for _, node := range c.Nodes {
		// A model without parts has been reported by the loader.
		if !node.IsSource() && len(node.Model.SQL.Parts) > 0 {
			c.link(node)
		}
	}
	c.sort()
	return c.Graph, c.findings.Diagnostics
}

type compiler struct {
	*Graph
	findings finding.List
}

func (c *compiler) relation(name string) warehouse.Name {
	return warehouse.Name{Database: c.Database(), Name: name}
}

func (c *compiler) sourceNode(source *schema.Source) *Node {
	if source.Plugin == nil {
		table := warehouse.Name{Database: source.Database, Name: source.Table}
		return &Node{Name: source.Name, Kind: Adopted, Source: source, Relation: table}
	}
	return &Node{
		Name: source.Name, Kind: Managed, Source: source,
		Relation: c.relation("raw__" + source.Name),
		Feed:     c.relation("mv__" + source.Name),
		Consumer: c.relation("kafka__" + source.Name),
	}
}

func (c *compiler) modelNode(model *schema.Model) *Node {
	node := &Node{Name: model.Name, Pipeline: model.Pipeline, Model: model}
	if model.IsView {
		node.Kind, node.Relation = View, c.relation(cmp.Or(model.RelationName, "view__"+model.Name))
	} else {
		node.Kind, node.Relation = Model, c.relation(cmp.Or(model.RelationName, "tbl__"+model.Name))
		node.Feed = c.relation(cmp.Or(model.FeedName, "mv__"+model.Name))
	}
	return node
}

func (c *compiler) declare(node *Node) {
	if c.byName[node.Name] != nil {
		return // reported by the loader
	}
	c.byName[node.Name] = node
	c.Nodes = append(c.Nodes, node)
	for _, relation := range []warehouse.Name{node.Relation, node.Feed, node.Consumer} {
		if relation.Name == "" {
			continue
		}
		if other := c.owners[relation]; other != nil {
			c.findings.Add(finding.Error(finding.NameClash, "%s and %s both use the relation %s", other, node, relation).
				At(node.Locations().Of("relation_name")).
				Because("The other is declared at %s. Rename one, or give it another relation_name.", other.Locations().Block))
			continue
		}
		c.owners[relation] = node
	}
}

// sort puts each node after its inputs, and reports cycles.
func (c *compiler) sort() {
	sorted := make([]*Node, 0, len(c.Nodes))
	done := make(map[*Node]bool, len(c.Nodes)) // false while the node is on the path
	var path []*Node
	var visit func(*Node)
	visit = func(node *Node) {
		if finished, seen := done[node]; seen {
			if !finished {
				c.reportCycle(path[slices.Index(path, node):])
			}
			return
		}
		done[node], path = false, append(path, node)
		for _, edge := range node.Inputs {
			visit(edge.From)
			node.Depth = max(node.Depth, edge.From.Depth+1)
		}
		done[node], path = true, path[:len(path)-1]
		sorted = append(sorted, node)
	}
	for _, node := range c.Nodes {
		visit(node)
	}
	c.Nodes = sorted
}

func (c *compiler) reportCycle(cycle []*Node) {
	names := make([]string, 0, len(cycle)+1)
	for _, node := range cycle {
		names = append(names, node.Name)
	}
	c.findings.Add(finding.Error(finding.Cycle, "cycle: %s", strings.Join(append(names, cycle[0].Name), " -> ")).
		At(cycle[0].Model.SQL.Location).
		Because("Each of these reads the next, so none can be built first. Remove one of the references."))
}
