package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Drift is one way in which a live managed source differs from its declaration.
type Drift struct {
	What     string `json:"what"`
	Live     string `json:"live"`
	Declared string `json:"declared"`
	// Incompatible is true if it decides which messages land.
	Incompatible bool `json:"-"`
	// Fixed is true if not even an update of the source can follow it.
	Fixed bool `json:"-"`
}

// What a drift can be about, beside the settings of a consumer.
const (
	DriftTTL     = "ttl"
	DriftStream  = "stream"
	DriftProject = "project"
)

// SourceDrift compares what exists of a managed source with its declaration.
func SourceDrift(live *catalog.Catalog, node *graph.Node, landing source.Landing) (drifts []Drift) {
	fixed := func(what, is, declared string) {
		drifts = append(drifts, Drift{What: what, Live: is, Declared: declared, Incompatible: true, Fixed: true})
	}
	for _, name := range []warehouse.Name{node.Relation, node.Consumer, node.Feed} {
		if r := live.Relation(name); r != nil && r.Mark != nil && !live.IsOurs(r) && drifts == nil {
			drifts = append(drifts, Drift{What: DriftProject, Live: r.Mark.Project, Declared: live.Project(), Incompatible: true})
		}
	}
	if table := live.Relation(node.Relation); table != nil {
		if is, declared := spellColumns(table.Columns), spellColumns(warehouse.LandingColumns()); is != declared {
			fixed("set of landing columns", is, declared)
		}
		if declared := StreamOf(node, landing); table.Mark != nil && table.Mark.Stream != declared {
			const readByWarehouse = "one that the warehouse reads itself"
			moved := landing.Address != "" && strings.HasPrefix(table.Mark.Stream, strings.TrimSuffix(declared, landing.Address))
			drifts = append(drifts, Drift{
				What: DriftStream, Live: cmp.Or(table.Mark.Stream, readByWarehouse), Declared: cmp.Or(declared, readByWarehouse), Incompatible: true, Fixed: !moved,
			})
		}
		if table.Mark != nil && table.Mark.Declared != node.Digest() {
			drifts = append(drifts, Drift{What: DriftTTL, Declared: node.Source.TTL})
		}
	}
	if feed := live.Relation(node.Feed); feed != nil && feed.Target != node.Relation {
		fixed("relation named "+node.Feed.Name, "not a view that fills "+node.Relation.Name, "one")
	}
	switch consumer := live.Relation(node.Consumer); {
	case consumer == nil:
	case landing.Consumer == nil:
		fixed("reader", "the warehouse's own "+consumer.Engine+" engine", "stb")
	case consumer.Engine != landing.Consumer.Engine:
		fixed("engine", consumer.Engine, landing.Consumer.Engine)
	default:
		for _, name := range differingSettings(consumer.Settings, landing.Consumer.Settings) {
			drifts = append(drifts, Drift{
				What: name, Live: strconv.Quote(ValueOf(consumer.Settings, name)), Declared: strconv.Quote(ValueOf(landing.Consumer.Settings, name)),
				Incompatible: slices.Contains(landing.Identity, name), Fixed: slices.Contains(landing.Fixed, name),
			})
		}
	}
	return drifts
}

// Finding says what a drift means for any command but an update.
func (d Drift) Finding(node *graph.Node) finding.Finding {
	if !d.Incompatible {
		return finding.Warning(finding.SourceDrift, "the live %s has another %s than the project declares", node, d.What).At(node.Locations().Of(d.What)).
			Because("An apply never changes a source, so the live one stays as it is. `stb source update %s` changes it.", node.Name)
	}
	if d.What == DriftProject {
		return finding.Error(finding.ForeignRelation, "%s needs the name %s, which belongs to the project %q", node, node.Relation, d.Live).At(node.Locations().Block).
			Because("Give the source another name, or read that table with a source \"table\" block. If the project was renamed, run `stb source update %s`.", node.Name)
	}
	problem := finding.Error(finding.SourceDrift, "the live %s has another %s: it is %s, and the project declares %s", node, d.What, d.Live, d.Declared).
		At(node.Locations().Block)
	if d.Fixed {
		return problem.Because("An apply never replaces a source, and `stb source update` cannot make this change, since its rows are of another stream. " +
			"Restore the declaration, or declare the new stream under another name.")
	}
	return problem.Because("An apply never replaces a source. Restore the declaration, or make the change with `stb source update %s`.", node.Name)
}

// CheckLiveSource returns the finding of each drift.
func CheckLiveSource(live *catalog.Catalog, node *graph.Node, landing source.Landing) schema.Diagnostics {
	var findings finding.List
	for _, drift := range SourceDrift(live, node, landing) {
		findings.Add(drift.Finding(node))
	}
	return findings.Diagnostics
}

// StreamOf returns what a landing table's mark says of a source that stb reads, and "" for another.
func StreamOf(node *graph.Node, landing source.Landing) string {
	if landing.Consumer != nil {
		return ""
	}
	stream := strings.TrimSpace(node.Source.Plugin.Name + " " + landing.Stream)
	if landing.Address != "" {
		stream += " at " + landing.Address
	}
	return stream
}

// differingSettings names the settings that differ. Secrets cannot be read back.
func differingSettings(live, declared []warehouse.Setting) []string {
	var names []string
	for _, setting := range slices.Concat(declared, live) {
		if !setting.Secret && ValueOf(live, setting.Name) != ValueOf(declared, setting.Name) && !slices.Contains(names, setting.Name) {
			names = append(names, setting.Name)
		}
	}
	return names
}
