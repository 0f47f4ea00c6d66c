// Package graph turns declarations into the graph of sources, models and views,
// checks what can be checked without a warehouse, and resolves selectors.
package graph

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Graph is a compiled project.
type Graph struct {
	Project *schema.Project
	Nodes   []*Node // each after its inputs
	byName  map[string]*Node
	owners  map[warehouse.Name]*Node
}

// Database returns the target's database.
func (g *Graph) Database() string { return g.Project.Target.Database }

// Node returns the source, model or view of that name, or nil.
func (g *Graph) Node(name string) *Node { return g.byName[name] }

// Owner returns the node that declares a relation, or nil.
func (g *Graph) Owner(relation warehouse.Name) *Node { return g.owners[relation] }

// Adopted returns the tables of the adopted sources.
func (g *Graph) Adopted() []warehouse.Name {
	var tables []warehouse.Name
	for _, node := range g.Nodes {
		if node.Kind == Adopted {
			tables = append(tables, node.Relation)
		}
	}
	return tables
}

// Kind is the sort of a node.
type Kind string

// The sorts of node.
const (
	Managed Kind = "source"
	Adopted Kind = "adopted_source"
	Model   Kind = "model"
	View    Kind = "view"
)

// Node is a source, a model or a view.
type Node struct {
	Name     string
	Kind     Kind
	Pipeline string
	Source   *schema.Source // of a source
	Model    *schema.Model  // of a model or view

	Relation warehouse.Name // what a reference to the node reads
	Feed     warehouse.Name // the materialized view of a model or managed source
	Consumer warehouse.Name // of a managed source

	Query   sqltext.Query
	Driver  *Node  // of a model: the input whose inserts run it
	Inputs  []Edge // each input once, the driver included
	Outputs []*Node
	Depth   int // the length of the longest path from a source
}

// Edge is one input of a node.
type Edge struct {
	From *Node
	Use  schema.Use
}

// IsSource reports whether n is a managed or an adopted source.
func (n *Node) IsSource() bool { return n.Source != nil }

// Origin returns the source at the head of a model's chain of drivers.
func (n *Node) Origin() *Node {
	for n.Driver != nil {
		n = n.Driver
	}
	return n
}

// Chain returns the models from a model's origin down to itself.
func (n *Node) Chain() (chain []*Node) {
	for ; n.Driver != nil; n = n.Driver {
		chain = append(chain, n)
	}
	slices.Reverse(chain)
	return chain
}

// Sides returns a model's inputs other than its driver.
func (n *Node) Sides() []*Node {
	var sides []*Node
	for _, edge := range n.Inputs {
		if edge.From != n.Driver {
			sides = append(sides, edge.From)
		}
	}
	return sides
}

// Locations says where the node is declared.
func (n *Node) Locations() schema.Locations {
	if n.IsSource() {
		return n.Source.Locations
	}
	return n.Model.Locations
}

// String names the node as messages do.
func (n *Node) String() string {
	if n.IsSource() {
		return fmt.Sprintf("source %q", n.Name)
	}
	return fmt.Sprintf("%s %q", n.Kind, n.Name)
}

// Digest identifies all of a declaration that shapes the node's relations. It
// is stored in their marks, so what goes into it can never change.
func (n *Node) Digest() string {
	if n.IsSource() {
		return Digest(gist(n.Source.TTL))
	}
	m := n.Model
	fields := []string{gist(n.Query.String()), gist(m.Engine), gist(m.PartitionBy), gist(m.TTL)}
	for _, key := range m.OrderBy {
		fields = append(fields, "order_by", gist(key))
	}
	for _, s := range m.Settings {
		fields = append(fields, "setting", s.Name, s.Value)
	}
	for _, c := range m.Columns {
		fields = append(fields, "column", c.Name, gist(c.Type), gist(c.Codec), c.Comment)
	}
	for _, i := range m.Indexes {
		fields = append(fields, "index", i.Name, gist(i.Expression), gist(i.Type), fmt.Sprint(i.Granularity))
	}
	return Digest(fields...)
}

// gist returns SQL without its layout, its comments and a final semicolon.
func gist(sql string) string {
	var text strings.Builder
	for _, token := range sqltext.Code(sqltext.Tokenize(sql)) {
		text.WriteString(token.Text + " ")
	}
	return strings.TrimRight(text.String(), "; ")
}

// Digest returns a short hash of a list of texts.
func Digest(fields ...string) string {
	var framed []byte
	for _, field := range fields {
		framed = fmt.Appendf(framed, "%d:%s", len(field), field)
	}
	sum := sha256.Sum256(framed)
	return hex.EncodeToString(sum[:12])
}
