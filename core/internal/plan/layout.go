package plan

import (
	"slices"
	"strings"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/warehouse"
)

// CheckLayout refuses a database that this release must not touch at all.
func CheckLayout(live *catalog.Catalog, g *graph.Graph) error {
	for i := range live.Relations {
		r := &live.Relations[i]
		switch {
		case r.Name.Database != g.Database():
		case isVirtual(r):
			return finding.Error(finding.VirtualLayout, "the database %s holds a virtual-environment layout (%s)", r.Name.Database, r.Name.Name).
				At(g.Project.Target.Location).
				Because("Direct mode never converts or overwrites that layout. Use another database for this target.").Err()
		case r.Mark != nil && r.Mark.Format > warehouse.MarkFormat:
			return finding.Error(finding.NewerFormat, "%s was made by a newer release of stb", r.Name).
				Because("Its mark has format %d, and this release knows format %d. Upgrade stb.", r.Mark.Format, warehouse.MarkFormat).Err()
		}
	}
	return nil
}

func isVirtual(r *warehouse.Relation) bool {
	isDeployment := func(read warehouse.Name) bool {
		return read.Database == r.Name.Database && strings.HasPrefix(read.Name, r.Name.Name+"__")
	}
	return strings.HasPrefix(r.Name.Name, warehouse.MetadataPrefix+"virtual_") ||
		r.Mark == nil && r.Kind == warehouse.KindView && strings.HasPrefix(r.Name.Name, "tbl__") && slices.ContainsFunc(r.Reads, isDeployment)
}

// checkUpstream makes sure that every model and view above the closure is
// whole, since its gaps would be copied into what is rebuilt.
func (d *draft) checkUpstream() {
	readers := make(map[*graph.Node]*graph.Node) // a rebuilt node that depends on each
	for _, node := range slices.Backward(d.Graph.Nodes) {
		if d.closure.Has(node) {
			readers[node] = node
		}
		if readers[node] == nil {
			continue
		}
		for _, edge := range node.Inputs {
			readers[edge.From] = readers[node]
		}
		if !d.closure.Has(node) && !node.IsSource() {
			d.checkLive(node, readers[node])
		}
	}
}

func (d *draft) checkLive(node, reader *graph.Node) {
	var problem string
	switch state := d.live.State(node); {
	case state == catalog.Missing:
		problem = "does not exist"
	case state == catalog.PartFilled:
		problem = "is only part-filled"
	case node.Kind == graph.Model && d.live.Relation(node.Feed) == nil:
		problem = "has lost its materialized view, so it lacks recent rows"
	default:
		return
	}
	d.report(finding.Error(finding.UpstreamNotLive, "%s is upstream of %s, and %s", node, reader, problem).
		At(node.Locations().Block).
		Because("An apply leaves what is upstream of its selection as it is. Add --select %s to rebuild it too.", node.Name))
}
