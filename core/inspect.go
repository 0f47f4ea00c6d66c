package core

import (
	"context"

	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Graph is a project's lineage.
type Graph struct {
	Project  string   `json:"project"`
	Target   string   `json:"target"`
	Database string   `json:"database"`
	Nodes    []Node   `json:"nodes"` // each after its inputs
	Edges    []Edge   `json:"edges"`
	Audits   []string `json:"audits"`
}

// Node is a source, a model or a view.
type Node struct {
	Name        string   `json:"name"`
	Kind        NodeKind `json:"kind"`
	Pipeline    string   `json:"pipeline,omitempty"`
	Relation    string   `json:"relation"`
	Description string   `json:"description,omitempty"`
}

// Edge says that To reads From.
type Edge struct {
	From string   `json:"from"`
	To   string   `json:"to"`
	Kind EdgeKind `json:"kind"`
}

// EdgeKind says how one node reads another.
type EdgeKind string

// The ways to read.
const (
	EdgeDriving   EdgeKind = "driving"
	EdgeReference EdgeKind = "reference" // also any input of a view
	EdgeMutable   EdgeKind = "mutable"
)

// Graph returns the project's lineage. It connects to nothing.
func (s *Session) Graph(ctx context.Context) (*Graph, error) {
	if err := s.sound(ctx); err != nil {
		return nil, err
	}
	project := s.graph.Project
	g := &Graph{Project: project.Name, Target: project.Target.Name, Database: project.Target.Database, Nodes: []Node{}, Edges: []Edge{}, Audits: []string{}}
	for _, a := range project.Audits {
		g.Audits = append(g.Audits, a.Name)
	}
	for _, n := range s.graph.Nodes {
		g.Nodes = append(g.Nodes, nodeOf(n))
		for _, input := range n.Inputs {
			g.Edges = append(g.Edges, Edge{From: input.From.Name, To: n.Name, Kind: edgeKind(n, input)})
		}
	}
	return g, nil
}

func nodeOf(n *graph.Node) Node {
	node := Node{Name: n.Name, Kind: n.Kind, Pipeline: n.Pipeline, Relation: n.Relation.Name}
	if n.IsSource() {
		node.Description = n.Source.Description
	} else {
		node.Description = n.Model.Description
	}
	return node
}

// IsSource reports whether n is a managed or an adopted source.
func (n Node) IsSource() bool { return n.Kind == KindManaged || n.Kind == KindAdopted }

func edgeKind(to *graph.Node, edge graph.Edge) EdgeKind {
	switch {
	case edge.From == to.Driver:
		return EdgeDriving
	case edge.Use == schema.UseMutable:
		return EdgeMutable
	default:
		return EdgeReference
	}
}

// Query runs one read-only statement in the target's database.
func (s *Session) Query(ctx context.Context, sql string, emit func(warehouse.Rows) error) error {
	w, err := s.connect(ctx)
	if err != nil {
		return err
	}
	return w.Query(ctx, s.graph.Database(), sqltext.Text(sql), emit)
}
