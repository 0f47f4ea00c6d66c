package view

import (
	"fmt"

	"github.com/streambuild/stb/core"
)

// GraphFormat is a way to draw a graph.
type GraphFormat string

// The ways to draw a graph.
const (
	GraphTree    GraphFormat = "tree"
	GraphDot     GraphFormat = "dot"
	GraphMermaid GraphFormat = "mermaid"
)

// Graph is a project's lineage.
type Graph struct {
	Graph  *core.Graph
	Format GraphFormat
}

func (g Graph) document() any { return g.Graph }

func (g Graph) write(p *page) {
	switch g.Format {
	case GraphDot:
		g.writeDot(p)
	case GraphMermaid:
		g.writeMermaid(p)
	default:
		newTree(g.Graph).write(p)
	}
}

func (g Graph) writeDot(p *page) {
	shapes := map[core.NodeKind]string{
		core.KindManaged: "cylinder", core.KindAdopted: "cylinder", core.KindModel: "box", core.KindView: "ellipse",
	}
	p.line(plain(fmt.Sprintf("digraph %q {", g.Graph.Project)))
	p.line(plain("  rankdir=LR;"))
	for _, n := range g.Graph.Nodes {
		p.line(plain(fmt.Sprintf("  %q [shape=%s];", n.Name, shapes[n.Kind])))
	}
	for _, e := range g.Graph.Edges {
		attributes := ""
		if e.Kind != core.EdgeDriving {
			attributes = fmt.Sprintf(" [style=dashed, label=%q]", e.Kind)
		}
		p.line(plain(fmt.Sprintf("  %q -> %q%s;", e.From, e.To, attributes)))
	}
	p.line(plain("}"))
}

// writeMermaid prefixes identifiers, since a name such as "end" is a keyword there.
func (g Graph) writeMermaid(p *page) {
	shapes := map[core.NodeKind]string{
		core.KindManaged: "[(%q)]", core.KindAdopted: "[(%q)]", core.KindModel: "[%q]", core.KindView: "([%q])",
	}
	p.line(plain("flowchart LR"))
	for _, n := range g.Graph.Nodes {
		p.line(plain("  n_" + n.Name + fmt.Sprintf(shapes[n.Kind], n.Name)))
	}
	for _, e := range g.Graph.Edges {
		arrow := "-->"
		if e.Kind != core.EdgeDriving {
			arrow = fmt.Sprintf("-.->|%s|", e.Kind)
		}
		p.line(plain(fmt.Sprintf("  n_%s %s n_%s", e.From, arrow, e.To)))
	}
}

// tree draws each node in full once, under its driving input or else its
// first, and only names it under its other inputs.
type tree struct {
	order   []core.Node
	nodes   map[string]core.Node
	readers map[string][]core.Edge
	parent  map[string]core.Edge
}

func newTree(g *core.Graph) tree {
	t := tree{order: g.Nodes, nodes: map[string]core.Node{}, readers: map[string][]core.Edge{}, parent: map[string]core.Edge{}}
	for _, n := range g.Nodes {
		t.nodes[n.Name] = n
	}
	seen := make(map[core.Edge]bool)
	for _, e := range g.Edges {
		if !seen[e] {
			seen[e], t.readers[e.From] = true, append(t.readers[e.From], e)
		}
		if _, placed := t.parent[e.To]; !placed || e.Kind == core.EdgeDriving {
			t.parent[e.To] = e
		}
	}
	return t
}

func (t tree) write(p *page) {
	if len(t.order) == 0 {
		p.line(plain("The project declares no source, model or view."))
	}
	for _, n := range t.order {
		if _, placed := t.parent[n.Name]; !placed {
			t.writeNode(p, n, "", "")
		}
	}
}

func (t tree) writeNode(p *page, n core.Node, branch, indent string) {
	about := words(n.Kind)
	if n.Pipeline != "" {
		about += " in " + n.Pipeline
	}
	p.line(faint(branch), strong(n.Name), faint(" ("+about+", "+n.Relation+")"))
	for i, e := range t.readers[n.Name] {
		fork, trunk := "├── ", "│   "
		if i == len(t.readers[n.Name])-1 {
			fork, trunk = "└── ", "    "
		}
		if t.parent[e.To] == e {
			t.writeNode(p, t.nodes[e.To], indent+fork, indent+trunk)
		} else {
			p.line(faint(indent+fork), plain(e.To), faint(" ("+string(e.Kind)+")"))
		}
	}
}
