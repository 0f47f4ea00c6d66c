// Package update brings a live managed source into line with its declaration,
// and keeps its rows. It is the one way in which a source is ever changed.
package update

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/lock"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Plan is what an update changes.
type Plan struct {
	Source   string       `json:"source"`
	Database string       `json:"database"`
	Changes  []plan.Drift `json:"changes"`
	Rows     int64        `json:"rows"`
	// ExpiringRows counts those of them that the new TTL removes at once.
	ExpiringRows int64 `json:"expiring_rows"`
	// RestartsConsumer is true if the consumer is made anew, and CarriesOffsets
	// if it is first told how far the source has landed.
	RestartsConsumer bool               `json:"restarts_consumer"`
	CarriesOffsets   bool               `json:"carries_offsets"`
	Warnings         schema.Diagnostics `json:"warnings"`
	Applied          bool               `json:"applied"`

	live *catalog.Catalog
}

// Warehouse is what an update needs of the warehouse.
type Warehouse interface {
	lock.Warehouse
	warehouse.Analyzer
	warehouse.Archivist
	warehouse.Historian
	warehouse.Ledger
	warehouse.Monitor
}

// Updater updates one source.
type Updater struct {
	Graph     *graph.Graph
	Node      *graph.Node
	Stream    source.Source
	Warehouse Warehouse
	Owner     warehouse.Owner

	landing source.Landing
}

// Update plans, asks for approval unless there is nothing to change, and then
// changes the source under the lock. After a failure it can be run again.
func (u *Updater) Update(ctx context.Context, approve func(*Plan) error) (_ *Plan, err error) {
	target := lock.Target{Warehouse: u.Warehouse, Database: u.Graph.Database()}
	if err := target.CheckFree(ctx); err != nil {
		return nil, err
	}
	if u.landing, err = u.Stream.Landing(ctx, binding.Scope(u.Graph, u.Node)); err != nil {
		return nil, err
	}
	approved, err := u.plan(ctx)
	if err != nil || len(approved.Changes) == 0 {
		return approved, err
	}
	if err := approve(approved); err != nil {
		return nil, err
	}
	err = target.Hold(ctx, u.Owner, func() error {
		current, err := u.plan(ctx)
		if err != nil {
			return err
		}
		if !slices.Equal(current.Changes, approved.Changes) {
			return errors.New("the source changed after the plan was made, so nothing was done; run the command again to see the new plan")
		}
		if err := u.prepare(ctx, current, target.Scratch(u.Owner.ID, "consumer")); err != nil {
			return err
		}
		if err := u.change(ctx, current, target.Scratch(u.Owner.ID, "pause")); err != nil {
			return fmt.Errorf("%w. Its rows are kept; run `stb source update %s` again to finish", err, u.Node.Name)
		}
		u.keepBooks(ctx, current.live, approved)
		return nil
	})
	approved.Applied = err == nil
	return approved, err
}

func (u *Updater) plan(ctx context.Context) (*Plan, error) {
	live, err := catalog.Read(ctx, u.Warehouse, u.Graph)
	if err != nil {
		return nil, err
	}
	if err := plan.CheckLayout(live, u.Graph); err != nil {
		return nil, err
	}
	node, table := u.Node, live.Relation(u.Node.Relation)
	if table == nil || !live.IsOurs(table) {
		return nil, finding.Error(finding.UpstreamNotLive, "%s has no landing table that this project made", node).
			At(node.Locations().Block).Because("`stb apply` creates it.").Err()
	}
	p := &Plan{Source: node.Name, Database: u.Graph.Database(), Changes: []plan.Drift{}, Rows: table.Rows, live: live}
	var findings finding.List
	for _, drift := range plan.SourceDrift(live, node, u.landing) {
		switch {
		case drift.Fixed:
			findings.Add(drift.Finding(node))
		case drift.What == plan.DriftTTL:
			err = u.planTTL(ctx, p, &drift)
		case drift.What != plan.DriftStream:
			p.RestartsConsumer, p.CarriesOffsets = true, p.CarriesOffsets || drift.Incompatible
		}
		p.Changes = append(p.Changes, drift)
	}
	if err := finding.Join(err, findings.Err()); err != nil {
		return nil, err
	}
	u.planConsumer(p)
	if p.CarriesOffsets {
		findings.Add(plan.CheckGroup(live, node, u.landing)...)
	}
	if p.RestartsConsumer || p.has(plan.DriftStream) {
		u.checkStream(ctx, p, &findings)
	}
	p.Warnings = append(schema.Diagnostics{}, findings.Diagnostics...)
	return p, findings.Err()
}

func (p *Plan) has(what string) bool {
	return slices.ContainsFunc(p.Changes, func(d plan.Drift) bool { return d.What == what })
}

func (u *Updater) planTTL(ctx context.Context, p *Plan, drift *plan.Drift) error {
	definitions, err := u.Warehouse.Definitions(ctx, p.Database)
	for _, d := range definitions {
		if d.Table.Name == u.Node.Relation {
			drift.Live = d.Table.TTL
		}
	}
	if err != nil || drift.Declared == "" {
		return err
	}
	table := warehouse.Table{Engine: "MergeTree", Columns: warehouse.LandingColumns(), TTL: drift.Declared}
	if err = u.Warehouse.Check(ctx, table, table.Columns, nil); err == nil {
		p.ExpiringRows, err = u.Warehouse.CountExpired(ctx, u.Node.Relation, drift.Declared)
	}
	if fault.CodeOf(err) == fault.Rejected {
		return finding.Error(finding.BadTable, "the warehouse rejects the ttl of %s", u.Node).At(u.Node.Locations().Of("ttl")).Because("%s", err).Err()
	}
	return err
}

// planConsumer adds what a comparison of settings cannot show.
func (u *Updater) planConsumer(p *Plan) {
	if u.landing.Consumer == nil {
		return
	}
	if p.live.Relation(u.Node.Consumer) == nil || p.live.Relation(u.Node.Feed) == nil {
		// An update that was cut short may have been about to change the group.
		p.Changes = append(p.Changes, plan.Drift{What: "consumer", Live: "stopped", Declared: "running"})
		p.RestartsConsumer, p.CarriesOffsets = true, true
	}
	for _, setting := range u.landing.Consumer.Settings {
		if setting.Secret {
			p.Changes = append(p.Changes, plan.Drift{What: setting.Name, Live: "(cannot be read)", Declared: "(set again)"})
			p.RestartsConsumer = true
		}
	}
}

func (u *Updater) checkStream(ctx context.Context, p *Plan, findings *finding.List) {
	err := u.Stream.Check(ctx)
	at := u.Node.Source.Plugin.Locations.Of(fault.AttributeOf(err))
	switch {
	case err == nil:
	case fault.CodeOf(err) == fault.Unreachable && p.RestartsConsumer && !p.CarriesOffsets:
		findings.Add(finding.Warning(finding.SourceFailed, "%s could not be checked: %s", u.Node, err).At(at).Because("The warehouse reads it, and may reach what stb cannot."))
	default:
		findings.Add(finding.Error(finding.SourceFailed, "%s: %s", u.Node, err).At(at).Because("Nothing was changed."))
	}
}

func (u *Updater) do(ctx context.Context, ops ...warehouse.Op) error {
	for _, op := range ops {
		if _, err := u.Warehouse.Execute(ctx, u.Owner.ID, op, nil); err != nil {
			return err
		}
	}
	return nil
}

// prepare does what can fail while the old consumer still runs. It tries the new
// one, which reads nothing without a feed, and has a new group begin where the old
// one stands: the landing table may have lost the rows that would say so.
func (u *Updater) prepare(ctx context.Context, p *Plan, scratch warehouse.Name) error {
	if !p.RestartsConsumer {
		return nil
	}
	rehearsal := warehouse.CreateConsumer{Name: scratch, Consumer: *u.landing.Consumer, Mark: warehouse.Mark{Format: warehouse.MarkFormat}}
	err := u.do(ctx, rehearsal, warehouse.Drop{Name: scratch, Kind: warehouse.KindConsumer})
	if fault.CodeOf(err) == fault.Rejected {
		return plan.RejectedConsumer(u.Node, err)
	}
	old := p.live.Relation(u.Node.Consumer)
	if err != nil || old == nil || !p.has(u.landing.GroupSetting) {
		return err
	}
	scope := binding.Scope(u.Graph, u.Node)
	former := scope
	former.Group = plan.ValueOf(old.Settings, u.landing.GroupSetting)
	offsets, err := u.Stream.Offsets(ctx, former)
	var bookmarks []source.Bookmark
	for _, o := range offsets {
		if o.Committed != source.NotCommitted {
			bookmarks = append(bookmarks, source.Bookmark{Partition: o.Partition, Next: o.Committed})
		}
	}
	if len(bookmarks) > 0 {
		err = u.Stream.Commit(ctx, scope, bookmarks)
	}
	if err != nil {
		return fmt.Errorf("carry the offsets over: %w. The source is as it was", err)
	}
	return nil
}

func (u *Updater) change(ctx context.Context, p *Plan, pauseRecord warehouse.Name) error {
	node := u.Node
	if p.has(plan.DriftTTL) && (node.Source.TTL != "" || p.live.Relation(node.Relation).HasTTL) {
		if err := u.do(ctx, warehouse.SetTTL{Name: node.Relation, TTL: node.Source.TTL}); err != nil {
			return err
		}
	}
	mark := plan.MarkOf(u.Graph, node, warehouse.RoleLanding)
	mark.Stream = plan.StreamOf(node, u.landing)
	if err := u.do(ctx, warehouse.SetMark{Name: node.Relation, Mark: mark}); err != nil || !p.RestartsConsumer {
		return err
	}

	// The old consumer goes only when it has committed all that it landed.
	stop := []warehouse.Op{
		warehouse.Drop{Name: node.Feed, Kind: warehouse.KindMaterializedView},
		warehouse.Drain{Tables: []warehouse.Name{node.Consumer}},
		warehouse.Drop{Name: node.Consumer, Kind: warehouse.KindConsumer},
	}
	if p.live.Server.CanPause && p.live.Relation(node.Consumer) != nil {
		stop = slices.Insert(stop, 0, warehouse.Op(warehouse.Pause{Consumer: node.Consumer, Record: pauseRecord}))
		stop = append(stop, warehouse.Resume{Consumer: node.Consumer, Record: pauseRecord})
	}
	if err := u.do(ctx, stop...); err != nil {
		return err
	}
	if p.CarriesOffsets {
		if err := u.carryOffsets(ctx); err != nil {
			return fmt.Errorf("carry the offsets over: %w", err)
		}
	}
	return u.do(ctx,
		warehouse.CreateConsumer{Name: node.Consumer, Consumer: *u.landing.Consumer, Mark: plan.MarkOf(u.Graph, node, warehouse.RoleConsumer)},
		warehouse.CreateLandingFeed{Name: node.Feed, Consumer: node.Consumer, Landing: node.Relation, Mark: plan.MarkOf(u.Graph, node, warehouse.RoleLandingFeed)})
}

// carryOffsets has the new consumer begin after the last message that has landed.
// A group that it has never been in would begin at the oldest, and land all again.
func (u *Updater) carryOffsets(ctx context.Context) error {
	scope := binding.Scope(u.Graph, u.Node)
	landed, err := u.Warehouse.Survey(ctx, plan.InputOf(u.Node, warehouse.LandingColumns()), time.Time{})
	if err != nil {
		return err
	}
	offsets, err := u.Stream.Offsets(ctx, scope)
	if err != nil {
		return err
	}
	var bookmarks []source.Bookmark
	for _, o := range offsets {
		for _, p := range landed.Partitions {
			// Beyond the end lie the offsets of a topic that has since been recreated.
			if next := p.Highest + 1; p.ID == int64(o.Partition) && next != o.Committed && next <= o.Next {
				bookmarks = append(bookmarks, source.Bookmark{Partition: o.Partition, Next: next})
			}
		}
	}
	if len(bookmarks) == 0 {
		return nil
	}
	return u.Stream.Commit(ctx, scope, bookmarks)
}

func (u *Updater) keepBooks(ctx context.Context, before *catalog.Catalog, p *Plan) {
	after, err := catalog.Read(ctx, u.Warehouse, u.Graph)
	if err == nil {
		err = u.Warehouse.Own(ctx, p.Database, before.Ownerships(after, u.Owner.ID))
	}
	if err != nil {
		p.Warnings = append(p.Warnings, schema.Diagnostic(finding.Warning(finding.BookkeepingFailed, "ownership was not recorded").Because("%s", err)))
	}
}
