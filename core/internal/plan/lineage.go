package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// addCutovers sorts the rebuilt models into waves, and each wave's roots by input.
func (d *draft) addCutovers() {
	models := d.rebuiltModels()
	waves := schedule(models)
	type key struct {
		wave  int
		input *graph.Node
	}
	cutovers := make(map[key]*Cutover)
	roots := make(map[*graph.Node]*Root)
	for _, model := range models {
		wave := waves[model]
		root := roots[model.Driver]
		if root == nil || waves[model.Driver] != wave {
			cutover := cutovers[key{wave, model.Driver}]
			if cutover == nil {
				cutover = d.newCutover(model)
				cutovers[key{wave, model.Driver}] = cutover
				for len(d.waves) <= wave {
					d.waves = append(d.waves, nil)
				}
				d.waves[wave] = append(d.waves[wave], cutover)
			}
			root = &Root{
				Node: model, Feed: d.createFeed(model),
				Columns: warehouse.ColumnNames(d.shapes[model].result), Settings: settings(model.Model.ReplaySettings),
			}
			cutover.Roots, d.cutoverOf[model] = append(cutover.Roots, root), cutover
		}
		roots[model] = root
		root.add(model)
	}
}

// add makes a model part of a root's replay. One statement fills them all, so
// it carries all their settings; of two values, the one further upstream counts.
func (r *Root) add(model *graph.Node) {
	r.Fills = append(r.Fills, model)
	r.Ordered = r.Ordered || keepsLastWritten(model.Model.Engine)
	for _, setting := range settings(model.Model.ReplaySettings) {
		if ValueOf(r.Settings, setting.Name) == "" {
			r.Settings = append(r.Settings, setting)
		}
	}
}

// keepsLastWritten reports whether an engine's result depends on the order of inserts.
func keepsLastWritten(engine string) bool {
	name, hasVersion := engineOf(engine)
	switch strings.TrimPrefix(name, "Replicated") {
	case "ReplacingMergeTree":
		return !hasVersion
	case "CollapsingMergeTree", "CoalescingMergeTree":
		return true
	default:
		return false
	}
}

// newCutover describes the driver of a root model as a replay input.
func (d *draft) newCutover(root *graph.Node) *Cutover {
	from := root.Driver
	mode := from.Origin().Source.Replay.Mode
	c := &Cutover{From: from, Input: d.inputOf(from)}
	if consumer, ok := d.pausable(from); ok {
		c.Consumers = []warehouse.Name{consumer}
	}
	if !d.closure.Has(from) { // a rebuilt input is bounded already
		c.StartTime = d.request.StartTime
		c.ByOffset = startsByOffset(from, c.Input)
	}
	if origin := from.Origin(); origin.Kind == graph.Adopted && mode == schema.ReplayTimestamp {
		c.Inexact = fmt.Sprintf("%s is in timestamp mode, and a time does not identify a row", origin)
	}
	if from.Kind == graph.Model {
		d.checkModelInput(c, root)
	}
	return c
}

func startsByOffset(node *graph.Node, input warehouse.Input) bool {
	mode := node.Origin().Source.Replay.Mode
	return input.Lineage.Offset != "" && (mode == schema.ReplayOffsets || mode == schema.ReplayCursor)
}

// FrontierOf returns where a replay of a node from a start time begins, given a survey since then.
func FrontierOf(node *graph.Node, input warehouse.Input, start time.Time, survey warehouse.Survey) warehouse.Frontier {
	return (&Cutover{StartTime: start, ByOffset: startsByOffset(node, input)}).Frontier(survey)
}

// pausable returns the consumer above a node, if it exists by the time of the
// cutover and the server can pause it.
func (d *draft) pausable(node *graph.Node) (warehouse.Name, bool) {
	origin := node.Origin()
	exists := d.live.Relation(origin.Consumer) != nil || d.landings[origin].Consumer != nil
	return origin.Consumer, exists && d.live.Server.CanPause
}

func (d *draft) inputOf(node *graph.Node) warehouse.Input {
	switch s := d.shape(node); {
	case s != nil:
		return InputOf(node, s.table.Columns)
	case node.Kind == graph.Managed:
		return InputOf(node, warehouse.LandingColumns())
	default:
		return InputOf(node, d.live.Relation(node.Relation).Columns)
	}
}

// InputOf describes a source or model, whose table has these columns, as something to replay.
func InputOf(node *graph.Node, columns []warehouse.Column) warehouse.Input {
	input := warehouse.Input{Table: node.Relation, Columns: columns, Messages: node.IsSource()}
	if node.Kind != graph.Adopted {
		input.Lineage = projectedLineage(input.Columns, node.Origin())
		return input
	}
	if replay := node.Source.Replay; replay != nil {
		input.Lineage = warehouse.Lineage{Partition: replay.Partition, Offset: cmp.Or(replay.Offset, replay.Cursor), Time: replay.Timestamp}
	}
	return input
}

// projectedLineage finds the lineage columns of a landing table or a model.
func projectedLineage(columns []warehouse.Column, origin *graph.Node) warehouse.Lineage {
	present := func(name string, fits func(string) bool) string {
		if fits(warehouse.TypeOf(columns, name)) {
			return name
		}
		return ""
	}
	var lineage warehouse.Lineage
	partition, offset := present(warehouse.ColumnPartition, IsInteger), present(warehouse.ColumnOffset, IsInteger)
	mode := origin.Source.Replay.Mode
	if cursor := present(warehouse.ColumnCursor, IsInteger); cursor != "" && mode == schema.ReplayCursor {
		lineage.Offset = cursor
	} else if partition != "" && offset != "" {
		lineage.Partition, lineage.Offset = partition, offset
	}
	stamped, landed := present(warehouse.ColumnTimestamp, IsTime), present(warehouse.ColumnLandedAt, IsTime)
	lineage.Time = cmp.Or(stamped, landed)
	if mode == schema.ReplayLandedAt {
		lineage.Time = cmp.Or(landed, stamped)
	}
	if origin.Kind == graph.Managed {
		lineage.Arrival = landed
	}
	return lineage
}

// checkModelInput refuses a model whose table cannot be replayed without loss.
func (d *draft) checkModelInput(c *Cutover, root *graph.Node) {
	from, lineage := c.From, c.Input.Lineage
	other := fmt.Sprintf("add --select %s to rebuild both from further upstream", from.Name)
	var engine, key string
	if s := d.shapes[from]; s != nil {
		engine, _ = engineOf(s.table.Engine)
		key, other = strings.Join(s.table.OrderBy, ","), fmt.Sprintf("let %s join nothing that is derived from %s", root.Name, from.Name)
	} else {
		live := d.live.Relation(from.Relation)
		engine, key = live.Engine, live.SortingKey
	}
	refuse := func(problem, fix string, args ...any) {
		d.report(finding.Error(finding.NoLineage, "%s must be replayed from %s, which %s", root, from, problem).
			At(from.Model.SQL.Location).Because("%s, or %s.", fmt.Sprintf(fix, args...), other))
	}
	cutColumn := cmp.Or(lineage.Arrival, lineage.Offset, lineage.Time)
	switch {
	case cutColumn == "":
		refuse("has no lineage columns", "Project %s in %s", lineageAdvice(from.Origin()), from.Name)
	case !HoldsOwnRows(engine):
		refuse("has the engine "+engine+" and so no history", "Give %s a MergeTree engine", from.Name)
	case combinesRows(engine) && !slices.Contains(words(key), cutColumn):
		refuse("merges old rows with new ones", "Put %s into the order_by of %s", cutColumn, from.Name)
	case !c.StartTime.IsZero() && lineage.Time == "":
		refuse("has no time to compare --start-time with", "Project %s in %s", warehouse.ColumnTimestamp, from.Name)
	}
}

// combinesRows reports whether an engine's merges make rows that were never inserted.
func combinesRows(engine string) bool {
	return slices.ContainsFunc([]string{"Summing", "Aggregating", "Coalescing", "Graphite"}, func(family string) bool {
		return strings.Contains(engine, family)
	})
}

func lineageAdvice(origin *graph.Node) string {
	switch replay := origin.Source.Replay; {
	case origin.Kind == graph.Managed:
		return "COLUMNS('^_replay_')"
	case replay.Mode == schema.ReplayOffsets:
		return fmt.Sprintf("%s AS %s, %s AS %s", replay.Partition, warehouse.ColumnPartition, replay.Offset, warehouse.ColumnOffset)
	case replay.Mode == schema.ReplayCursor:
		return replay.Cursor + " AS " + warehouse.ColumnCursor
	default:
		return replay.Timestamp + " AS " + warehouse.ColumnTimestamp
	}
}
