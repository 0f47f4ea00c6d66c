package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/streambuild/stb/core/internal/binding"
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

// RejectedConsumer is the refusal of a source whose consumer the warehouse would not create.
func RejectedConsumer(node *graph.Node, reason error) error {
	return finding.Error(finding.BadTable, "the warehouse rejects the consumer of %s", node).
		At(node.Source.Plugin.Locations.Of("settings")).Because("%s. Nothing was dropped.", reason).Err()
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
		d.checkLineageColumn(node, table, "partition", replay.Partition, IsInteger, "an integer")
		d.checkLineageColumn(node, table, "offset", replay.Offset, IsInteger, "an integer")
		d.checkLineageColumn(node, table, "cursor", replay.Cursor, IsInteger, "an integer")
		d.checkLineageColumn(node, table, "timestamp", replay.Timestamp, IsTime, "a DateTime, DateTime64 or Date")
	}
	if slices.ContainsFunc(node.Outputs, func(m *graph.Node) bool { return m.Driver == node && d.closure.Has(m) }) {
		d.checkCanDrive(node, table)
	}
}

func (d *draft) checkLineageColumn(node *graph.Node, table *warehouse.Relation, attribute, name string, fits func(string) bool, wanted string) {
	location := node.Source.Replay.Locations.Of(attribute)
	switch typ := warehouse.TypeOf(table.Columns, name); {
	case name == "":
	case typ == "":
		d.report(finding.Error(finding.BadAdoptedTable, "the table %s has no column %q", table.Name, name).At(location).
			Because("%s", cmp.Or(schema.Suggest(name, warehouse.ColumnNames(table.Columns)), "It has "+spellColumns(table.Columns)+".")))
	case !fits(typ):
		d.report(finding.Error(finding.BadAdoptedTable, "the %s column %q of %s is a %s", attribute, name, table.Name, typ).At(location).
			Because("It must be %s.", wanted))
	}
}

// checkCanDrive refuses an adopted table from which rows could be missed.
func (d *draft) checkCanDrive(node *graph.Node, table *warehouse.Relation) {
	if !HoldsOwnRows(table.Engine) {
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

// HoldsOwnRows reports whether a table of that engine keeps every row that is inserted.
func HoldsOwnRows(engine string) bool {
	return strings.HasSuffix(engine, "MergeTree") || strings.HasSuffix(engine, "Log") && engine != "FileLog" || engine == "Memory"
}
