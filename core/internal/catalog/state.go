package catalog

import (
	"strings"
	"time"

	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/warehouse"
)

// State says whether a model or view can be trusted.
type State string

// The states.
const (
	Live       State = "live"
	Missing    State = "missing"
	PartFilled State = "part_filled" // its replay has not ended
	Stalled    State = "stalled"     // its materialized view is gone, so new rows pass it by
	Foreign    State = "foreign"     // something that this project did not make has its name
)

// Words returns the state as it stands in a sentence.
func (s State) Words() string { return strings.ReplaceAll(string(s), "_", "-") }

// State returns the state of a model or view.
func (c *Catalog) State(node *graph.Node) State {
	relation := c.Relation(node.Relation)
	switch {
	case relation == nil:
		return Missing
	case relation.Mark != nil && relation.Mark.Filling:
		return PartFilled
	case !c.IsOurs(relation):
		return Foreign
	case node.Kind == graph.Model && c.Relation(node.Feed) == nil:
		return Stalled
	default:
		return Live
	}
}

// Drift says how the live definition of a model or view differs from the
// project's. It is empty if they agree or nothing is there.
func (c *Catalog) Drift(node *graph.Node) string {
	relation := c.Relation(node.Relation)
	switch {
	case relation == nil || relation.Mark == nil:
		return ""
	case relation.Mark.Declared != node.Digest():
		return "the project has changed since it was built"
	case c.State(node) == Live && c.wasAltered(node):
		return "it was altered by hand after it was built"
	default:
		return ""
	}
}

func (c *Catalog) wasAltered(node *graph.Node) bool {
	r := c.Relation(node.Relation)
	return r != nil && r.Mark != nil && r.Mark.Built != "" && r.Mark.Built != c.Built(node)
}

// Changed reports whether a model or view needs an apply to be what the project declares.
func (c *Catalog) Changed(node *graph.Node) bool {
	return c.State(node) != Live || c.Drift(node) != ""
}

// Built digests the live structure of a model's table and feed.
func (c *Catalog) Built(node *graph.Node) string {
	var structures []string
	for _, name := range []warehouse.Name{node.Relation, node.Feed} {
		if relation := c.Relation(name); relation != nil {
			structures = append(structures, relation.Structure)
		}
	}
	return graph.Digest(structures...)
}

// StartTime returns the instant before which a live model has no rows, if it is bounded.
func (c *Catalog) StartTime(node *graph.Node) time.Time {
	if relation := c.Relation(node.Relation); relation != nil && relation.Mark != nil {
		return relation.Mark.StartTime
	}
	return time.Time{}
}
