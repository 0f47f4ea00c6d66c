package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/warehouse"
)

// replaced returns the live relations that have a node's names.
func (d *draft) replaced(node *graph.Node) []*warehouse.Relation {
	var relations []*warehouse.Relation
	for _, name := range []warehouse.Name{node.Feed, node.Relation} {
		if r := d.live.Relation(name); r != nil {
			relations = append(relations, r)
		}
	}
	return relations
}

// checkReplaced makes sure that whatever has a rebuilt name may be dropped, and can be.
func (d *draft) checkReplaced() {
	unused := slices.Clone(d.request.TakeOver)
	for _, node := range d.closure.Nodes {
		for _, r := range d.replaced(node) {
			unused = slices.DeleteFunc(unused, spells(r.Name))
			if d.shapes[node] != nil {
				d.checkMayReplace(node, r)
			}
			for _, problem := range CheckDropLimit(d.live.Server, r) {
				d.report(problem.At(node.Locations().Block))
			}
		}
	}
	for _, name := range unused {
		d.report(finding.Warning(finding.ForeignRelation, "--take-over %s names nothing that this apply replaces", name).
			Because("It takes the name of a live table or view, such as tbl__orders."))
	}
}

// CheckDropLimit finds fault with a table that the server would refuse to drop.
func CheckDropLimit(server warehouse.Server, r *warehouse.Relation) []finding.Finding {
	if server.MaxDropBytes == 0 || r.Kind != warehouse.KindTable || r.Bytes <= server.MaxDropBytes {
		return nil
	}
	return []finding.Finding{finding.Error(finding.DropLimit, "%s holds %s, and the server drops no table over %s",
		r.Name, humanize.IBytes(uint64(r.Bytes)), humanize.IBytes(uint64(server.MaxDropBytes))).
		Because("To lift the limit for stb, put settings = { max_table_size_to_drop = 0 } in the target's warehouse block.")}
}

func (d *draft) checkMayReplace(node *graph.Node, r *warehouse.Relation) {
	var problem string
	switch {
	case catalog.IsSourcePart(r.Mark):
		d.report(finding.Error(finding.ForeignRelation, "%s needs the name %s, which is part of the source %q", node, r.Name, r.Mark.Subject).
			At(node.Locations().Block).Because("An apply never replaces a source. Rename the %s, or remove what is left of the source.", node.Kind))
		return
	case slices.ContainsFunc(d.request.TakeOver, spells(r.Name)):
		return
	case d.live.IsOurs(r) && node.Kind == graph.View && r.Kind == warehouse.KindTable:
		problem = "holds the rows of a former model"
	case d.live.IsOurs(r), r.Mark == nil && d.matches(node, r):
		return
	case r.Mark != nil:
		problem = "belongs to the project " + r.Mark.Project
	default:
		problem = "was not made by stb and has another structure"
	}
	d.report(finding.Error(finding.ForeignRelation, "%s needs the name %s, which %s", node, r.Name, problem).At(node.Locations().Block).
		Because("To drop it with its rows, add --take-over %s. To keep it, rename it or the %s.", r.Name.Name, node.Kind))
}

// spells returns a test for the ways in which a user may write a name.
func spells(name warehouse.Name) func(string) bool {
	return func(text string) bool {
		return text == name.Name || text == name.String() || text == name.Database+"."+name.Name
	}
}

// matches reports whether a live relation has the structure that a node declares.
func (d *draft) matches(node *graph.Node, r *warehouse.Relation) bool {
	if r.Name == node.Feed {
		return r.Kind == warehouse.KindMaterializedView && r.Trigger == node.Driver.Relation && r.Target == node.Relation
	}
	table := d.shapes[node].table
	if !slices.Equal(words(spellColumns(r.Columns)), words(spellColumns(table.Columns))) {
		return false
	}
	if node.Kind == graph.View {
		return r.Kind == warehouse.KindView
	}
	if r.Kind == warehouse.KindMaterializedView { // one that holds its own rows is a model under one name
		return r.Target.IsZero() && r.Trigger == node.Driver.Relation
	}
	engine, _ := engineOf(table.Engine)
	return r.Kind == warehouse.KindTable && r.Engine == engine && slices.Equal(words(r.SortingKey), words(strings.Join(table.OrderBy, ",")))
}

// rebuiltDependency returns a rebuilt node that something outside the closure is
// bound to, or nil. Plain views and tables that only pass queries on go by name.
func (d *draft) rebuiltDependency(r *warehouse.Relation) *graph.Node {
	isBound := r.Kind == warehouse.KindMaterializedView || r.Kind == warehouse.KindDictionary || HoldsOwnRows(r.Engine)
	if !isBound || d.closure.Has(d.Graph.Owner(r.Name)) {
		return nil
	}
	for _, name := range append([]warehouse.Name{r.Trigger, r.Target}, r.Reads...) {
		if node := d.Graph.Owner(name); d.closure.Has(node) {
			return node
		}
	}
	return nil
}

// strandedFeeds returns the orphans' materialized views that touch what is
// rebuilt. Left in place, they would get the replay or make inserts fail.
func (d *draft) strandedFeeds() []*warehouse.Relation {
	return slices.DeleteFunc(d.live.Orphans(), func(r *warehouse.Relation) bool {
		return r.Kind != warehouse.KindMaterializedView || d.rebuiltDependency(r) == nil
	})
}

// checkDependants accounts for every other view and dictionary on a rebuilt table.
func (d *draft) checkDependants() {
	for i := range d.live.Relations {
		r := &d.live.Relations[i]
		node := d.rebuiltDependency(r)
		if node == nil || d.live.IsOrphan(r) || d.live.IsMetadata(r) {
			continue
		}
		if owner := d.Graph.Owner(r.Name); owner != nil && !owner.IsSource() {
			d.report(finding.Error(finding.StaleReader, "the live %s still reads %s, though the project no longer says so", owner, node).
				At(owner.Locations().Block).Because("It would get the replay again. Add --select %s to rebuild it too.", owner.Name))
			continue
		}
		way := fmt.Sprintf("It would get the whole replay again, or fail while the table is gone. Run DROP VIEW %s and create it again", r.Name)
		switch r.Kind {
		case warehouse.KindDictionary:
			way = fmt.Sprintf("ClickHouse does not drop a table that a dictionary reads. Run DROP DICTIONARY %s and create it again", r.Name)
		case warehouse.KindTable:
			way = "ClickHouse does not drop a table that a column's default reads. Remove that default and restore it"
		}
		d.report(finding.Error(finding.ForeignDependant, "the %s %s, which stb does not manage, depends on %s", r.Kind.Words(), r.Name, node.Relation).
			At(node.Locations().Block).Because("%s after the apply, or leave %s out of the selection.", way, node))
	}
}
