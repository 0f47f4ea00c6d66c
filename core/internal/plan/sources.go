package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// checkedSource is what a source's plugin had to say.
type checkedSource struct {
	landing source.Landing
	problem error
}

func (d *draft) checkManaged(ctx context.Context, node *graph.Node) error {
	checked, err := d.sources.get(node.Name, func() (checkedSource, error) {
		stream, err := d.Source(ctx, node)
		if err != nil {
			return checkedSource{}, err
		}
		landing, err := stream.Landing(ctx, binding.Scope(d.Graph, node))
		if err != nil {
			return checkedSource{}, fmt.Errorf("%s: %w", node, err)
		}
		return checkedSource{landing, stream.Check(ctx)}, ctx.Err()
	})
	if err != nil {
		return err
	}
	d.mu.Lock()
	d.landings[node] = checked.landing
	d.mu.Unlock()

	location := node.Source.Plugin.Locations.Of(fault.AttributeOf(checked.problem))
	if fault.CodeOf(checked.problem) == fault.Unreachable && checked.landing.Consumer != nil {
		d.report(finding.Warning(finding.SourceFailed, "%s could not be checked: %s", node, checked.problem).At(location).
			Because("The warehouse reads it, and may reach what stb cannot."))
	} else if checked.problem != nil {
		d.report(finding.Error(finding.SourceFailed, "%s: %s", node, checked.problem).At(location))
	}
	for _, drift := range CheckLiveSource(d.live, node, checked.landing) {
		d.report(finding.Finding(drift))
	}
	return d.checkLandingTTL(ctx, node)
}

// CheckLiveSource compares what exists of a managed source with its declaration.
func CheckLiveSource(live *catalog.Catalog, node *graph.Node, landing source.Landing) schema.Diagnostics {
	var findings finding.List
	refuse := func(what, is, declared string) {
		findings.Add(finding.Error(finding.SourceDrift, "the live %s has another %s: it is %s, and the project declares %s", node, what, is, declared).
			At(node.Locations().Block).
			Because("An apply never replaces a source. Restore the declaration, or declare the new stream under another name."))
	}
	if table := live.Relation(node.Relation); table != nil {
		if is, declared := spellColumns(table.Columns), spellColumns(warehouse.LandingColumns()); is != declared {
			refuse("set of landing columns", is, declared)
		} else if declared := StreamOf(node, landing); table.Mark != nil && table.Mark.Stream != declared {
			refuse("stream", cmp.Or(table.Mark.Stream, readByWarehouse), cmp.Or(declared, readByWarehouse))
		} else if table.Mark != nil && table.Mark.Declared != node.Digest() {
			findings.Add(sourceDiffers(node, "ttl"))
		}
	}
	if feed := live.Relation(node.Feed); feed != nil && feed.Target != node.Relation {
		refuse("relation named "+node.Feed.Name, "not a view that fills "+node.Relation.Name, "one")
	}
	consumer := live.Relation(node.Consumer)
	switch {
	case consumer == nil:
	case landing.Consumer == nil:
		refuse("reader", "the warehouse's own "+consumer.Engine+" engine", "stb")
	case consumer.Engine != landing.Consumer.Engine:
		refuse("engine", consumer.Engine, landing.Consumer.Engine)
	default:
		for _, name := range differingSettings(consumer.Settings, landing.Consumer.Settings) {
			if slices.Contains(landing.Identity, name) {
				refuse(name, fmt.Sprintf("%q", ValueOf(consumer.Settings, name)), fmt.Sprintf("%q", ValueOf(landing.Consumer.Settings, name)))
			} else {
				findings.Add(sourceDiffers(node, name))
			}
		}
	}
	return findings.Diagnostics
}

const readByWarehouse = "one that the warehouse reads itself"

// StreamOf returns what a landing table's mark says of a source that stb reads, and "" for another.
func StreamOf(node *graph.Node, landing source.Landing) string {
	if landing.Consumer != nil {
		return ""
	}
	return strings.TrimSpace(node.Source.Plugin.Name + " " + landing.Stream)
}

func sourceDiffers(node *graph.Node, what string) finding.Finding {
	return finding.Warning(finding.SourceDrift, "the live %s has another %s than the project declares", node, what).
		At(node.Locations().Of(what)).Because("An apply never changes a source, so the live one stays as it is.")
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

// ValueOf returns the value of a setting, or "".
func ValueOf(settings []warehouse.Setting, name string) string {
	if i := slices.IndexFunc(settings, func(s warehouse.Setting) bool { return s.Name == name }); i >= 0 {
		return settings[i].Value
	}
	return ""
}

func (d *draft) checkLandingTTL(ctx context.Context, node *graph.Node) error {
	if node.Source.TTL == "" || d.live.Relation(node.Relation) != nil {
		return nil
	}
	table := warehouse.Table{Engine: "MergeTree", Columns: warehouse.LandingColumns(), TTL: node.Source.TTL}
	_, err := d.checkTable(ctx, node, table, table.Columns, nil)
	return err
}

func (d *draft) checkAdopted(node *graph.Node) {
	table := d.live.Relation(node.Relation)
	if table == nil {
		var known []string
		for _, r := range d.live.Relations {
			if r.Name.Database == node.Relation.Database {
				known = append(known, r.Name.Name)
			}
		}
		d.report(finding.Error(finding.BadAdoptedTable, "the table %s of %s does not exist", node.Relation, node).
			At(node.Locations().Of("table")).
			Because("stb reads an adopted table and never creates it. %s", schema.Suggest(node.Relation.Name, known)))
		return
	}
	if replay := node.Source.Replay; replay != nil {
		d.checkLineageColumn(node, table, "partition", replay.Partition, isInteger, "an integer")
		d.checkLineageColumn(node, table, "offset", replay.Offset, isInteger, "an integer")
		d.checkLineageColumn(node, table, "cursor", replay.Cursor, isInteger, "an integer")
		d.checkLineageColumn(node, table, "timestamp", replay.Timestamp, isTime, "a DateTime, DateTime64 or Date")
	}
	if slices.ContainsFunc(node.Outputs, func(m *graph.Node) bool { return m.Driver == node && d.closure.Has(m) }) {
		d.checkCanDrive(node, table)
	}
}

func (d *draft) checkLineageColumn(node *graph.Node, table *warehouse.Relation, attribute, name string, fits func(string) bool, wanted string) {
	location := node.Source.Replay.Locations.Of(attribute)
	switch typ := typeOf(table.Columns, name); {
	case name == "":
	case typ == "":
		d.report(finding.Error(finding.BadAdoptedTable, "the table %s has no column %q", table.Name, name).At(location).
			Because("%s", cmp.Or(schema.Suggest(name, columnNames(table.Columns)), "It has "+spellColumns(table.Columns)+".")))
	case !fits(typ):
		d.report(finding.Error(finding.BadAdoptedTable, "the %s column %q of %s is a %s", attribute, name, table.Name, typ).At(location).
			Because("It must be %s.", wanted))
	}
}

// checkCanDrive refuses an adopted table from which rows could be missed.
func (d *draft) checkCanDrive(node *graph.Node, table *warehouse.Relation) {
	if !holdsOwnRows(table.Engine) {
		d.report(finding.Error(finding.BadAdoptedTable, "%s cannot drive a model: %s has the engine %s", node, table.Name, table.Engine).
			At(node.Locations().Of("table")).
			Because("A driving table must itself hold every row inserted into it. Adopt the MergeTree table behind it."))
	}
	for _, feed := range d.live.Relations {
		from := d.live.Relation(feed.Trigger)
		if feed.Target == table.Name && from != nil && from.Kind == warehouse.KindConsumer && from.Engine != "Kafka" {
			d.report(finding.Error(finding.BadAdoptedTable, "%s is fed by the %s table %s, whose inserts stb cannot wait for", node, from.Engine, from.Name).
				At(node.Locations().Of("table")).
				Because("Rows could be missed. Run DETACH TABLE %s before the apply, and ATTACH TABLE after it.", from.Name))
		}
	}
}

func holdsOwnRows(engine string) bool {
	return strings.HasSuffix(engine, "MergeTree") || strings.HasSuffix(engine, "Log") && engine != "FileLog" || engine == "Memory"
}
