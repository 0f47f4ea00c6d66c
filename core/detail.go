package core

import (
	"cmp"
	"context"
	"slices"

	"github.com/streambuild/stb/core/internal/audits"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Detail is what the project declares of one source, model or view.
type Detail struct {
	Node
	Location    schema.Location `json:"location"`
	SQL         string          `json:"sql,omitempty"`
	Engine      string          `json:"engine,omitempty"`
	OrderBy     []string        `json:"order_by,omitempty"`
	PartitionBy string          `json:"partition_by,omitempty"`
	TTL         string          `json:"ttl,omitempty"`
	Inputs      []Neighbour     `json:"inputs"`
	Outputs     []Neighbour     `json:"outputs"`
	Audits      []string        `json:"audits"` // that read it
}

// Neighbour is a node at the other end of an edge.
type Neighbour struct {
	Node
	Edge EdgeKind `json:"edge"`
}

func (s *Session) node(ctx context.Context, name string) (*graph.Node, error) {
	if err := s.sound(ctx); err != nil {
		return nil, err
	}
	if node := s.graph.Node(name); node != nil {
		return node, nil
	}
	return nil, fault.New(fault.NotFound, "the project has no source, model or view %q", name)
}

// Detail describes a node. It connects to nothing.
func (s *Session) Detail(ctx context.Context, name string) (*Detail, error) {
	node, err := s.node(ctx, name)
	if err != nil {
		return nil, err
	}
	d := &Detail{Node: nodeOf(node), Location: node.Locations().Block, Inputs: []Neighbour{}, Outputs: []Neighbour{}, Audits: []string{}}
	if m := node.Model; m != nil {
		d.SQL, d.Engine, d.OrderBy, d.PartitionBy, d.TTL = node.Query.String(), m.Engine, m.OrderBy, m.PartitionBy, m.TTL
	} else {
		d.TTL = node.Source.TTL
	}
	for _, edge := range node.Inputs {
		d.Inputs = append(d.Inputs, Neighbour{nodeOf(edge.From), edgeKind(node, edge)})
	}
	for _, reader := range node.Outputs {
		edge := reader.Inputs[slices.IndexFunc(reader.Inputs, func(e graph.Edge) bool { return e.From == node })]
		d.Outputs = append(d.Outputs, Neighbour{nodeOf(reader), edgeKind(reader, edge)})
	}
	bound, err := s.binder.Audits(ctx)
	for _, a := range bound {
		if slices.Contains(a.Reads, node) {
			d.Audits = append(d.Audits, a.Name)
		}
	}
	return d, err
}

// Sample is a live relation's columns, and a few of its rows.
type Sample struct {
	Columns []Column    `json:"columns"`
	Rows    [][]*string `json:"rows"` // nil is NULL
}

// Column is a live column.
type Column struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Comment string `json:"comment,omitempty"`
}

const sampleRows = 20

// Sample returns the newest rows of a source, and any of a model or view. One that is not built has no columns.
func (s *Session) Sample(ctx context.Context, name string) (*Sample, error) {
	node, err := s.node(ctx, name)
	if err != nil {
		return nil, err
	}
	w, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	live, err := catalog.Read(ctx, w, s.graph)
	if err != nil {
		return nil, err
	}
	sample, relation := &Sample{Columns: []Column{}, Rows: [][]*string{}}, live.Relation(node.Relation)
	if relation == nil {
		return sample, nil
	}
	peek := warehouse.Peek{Table: node.Relation, Limit: sampleRows}
	for _, c := range relation.Columns {
		if !c.Computed {
			sample.Columns, peek.Columns = append(sample.Columns, Column{c.Name, c.Type, c.Comment}), append(peek.Columns, c.Name)
		}
	}
	if node.IsSource() {
		lineage := plan.InputOf(node, relation.Columns).Lineage
		peek.Newest = slices.DeleteFunc([]string{cmp.Or(lineage.Arrival, lineage.Time), lineage.Offset}, func(name string) bool { return name == "" })
	}
	rows, err := w.Peek(ctx, peek)
	_, values := audits.Tabulate(rows)
	sample.Rows = append(sample.Rows, values...)
	return sample, err
}

// Revision changes whenever the project's files do, in a way that matters. It starts no plugin.
func (s *Session) Revision() string {
	parts := []string{s.diagnostics.Error()}
	if s.graph != nil {
		parts = append(parts, s.graph.Project.Fingerprint)
		for _, node := range s.graph.Nodes {
			parts = append(parts, node.Digest())
		}
	}
	return graph.Digest(parts...)
}
