package plan

import (
	"context"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/warehouse"
)

// Matcher says which live relations have the structure that the project declares.
type Matcher struct {
	draft *draft
}

// NewMatcher returns a matcher that asks the warehouse only if it has to.
func NewMatcher(analyzer warehouse.Analyzer, g *graph.Graph, live *catalog.Catalog) *Matcher {
	return &Matcher{&draft{Planner: &Planner{Graph: g}, analyzer: analyzer, live: live}}
}

// Matches reports whether r has a declared name, and that declaration's structure.
func (m *Matcher) Matches(ctx context.Context, r *warehouse.Relation) (bool, error) {
	d := m.draft
	node := d.Graph.Owner(r.Name)
	switch {
	case node == nil || node.Kind == graph.Adopted || r.Mark != nil && !d.live.IsOurs(r):
		return false, nil
	case r.Mark != nil && r.Mark.Subject == node.Name && r.Mark.Declared == node.Digest():
		return true, nil
	case node.Kind == graph.Managed:
		return matchesSource(node, r), nil
	}
	if d.shapes == nil {
		d.shapes, d.closure = make(map[*graph.Node]*shape), d.Graph.Everything()
		if err := d.describe(ctx); err != nil {
			return false, err
		}
	}
	return d.shapes[node] != nil && d.matches(node, r), nil
}

func matchesSource(node *graph.Node, r *warehouse.Relation) bool {
	switch r.Name {
	case node.Relation:
		return r.Kind == warehouse.KindTable && spellColumns(r.Columns) == spellColumns(warehouse.LandingColumns())
	case node.Feed:
		return r.Trigger == node.Consumer && r.Target == node.Relation
	default:
		return r.Kind == warehouse.KindConsumer && r.Mark != nil
	}
}
