// Package catalog reads a warehouse snapshot in the light of a project: what is
// ours, what is live, what is left over. It is the only memory of past applies.
package catalog

import (
	"context"
	"fmt"
	"strings"

	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/warehouse"
)

// Catalog is a snapshot and the graph that it is read against.
type Catalog struct {
	warehouse.Snapshot
	graph  *graph.Graph
	byName map[warehouse.Name]*warehouse.Relation
}

// Read takes a snapshot of the target's database and the adopted tables.
func Read(ctx context.Context, from warehouse.Catalog, g *graph.Graph) (*Catalog, error) {
	snapshot, err := from.Snapshot(ctx, g.Database(), g.Adopted())
	if err != nil {
		return nil, fmt.Errorf("read the catalog: %w", err)
	}
	c := &Catalog{Snapshot: snapshot, graph: g, byName: make(map[warehouse.Name]*warehouse.Relation)}
	for i := range c.Relations {
		c.byName[c.Relations[i].Name] = &c.Relations[i]
	}
	return c, nil
}

// Relation returns the live relation of that name, or nil.
func (c *Catalog) Relation(name warehouse.Name) *warehouse.Relation { return c.byName[name] }

// Project returns the name of the project that the catalog is read against.
func (c *Catalog) Project() string { return c.graph.Project.Name }

// Label names a relation for people: with its database only if that is not the target's.
func (c *Catalog) Label(name warehouse.Name) string {
	if name.Database == c.graph.Database() {
		return name.Name
	}
	return name.String()
}

// IsMetadata reports whether stb keeps a relation of the target for itself.
func (c *Catalog) IsMetadata(r *warehouse.Relation) bool {
	return r.Name.Database == c.graph.Database() && strings.HasPrefix(r.Name.Name, warehouse.MetadataPrefix)
}

// IsOurs reports whether this project made the relation, in this target.
func (c *Catalog) IsOurs(r *warehouse.Relation) bool {
	return r.Mark != nil && r.Mark.Project == c.graph.Project.Name &&
		r.Name.Database == c.graph.Database() && !c.IsMetadata(r)
}

// IsOrphan reports whether the project made the relation and no longer declares it.
func (c *Catalog) IsOrphan(r *warehouse.Relation) bool {
	return c.IsOurs(r) && c.graph.Owner(r.Name) == nil
}

// Orphans returns the relations for which IsOrphan is true.
func (c *Catalog) Orphans() []*warehouse.Relation {
	var orphans []*warehouse.Relation
	for i := range c.Relations {
		if c.IsOrphan(&c.Relations[i]) {
			orphans = append(orphans, &c.Relations[i])
		}
	}
	return orphans
}

// IsSourcePart reports whether a mark is that of a managed source's relation.
func IsSourcePart(mark *warehouse.Mark) bool {
	return mark != nil && (mark.Role == warehouse.RoleLanding ||
		mark.Role == warehouse.RoleConsumer || mark.Role == warehouse.RoleLandingFeed)
}
