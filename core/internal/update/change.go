package update

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
)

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

func (u *Updater) do(ctx context.Context, ops ...warehouse.Op) error {
	for _, op := range ops {
		if _, err := u.Warehouse.Execute(ctx, u.Owner.ID, op, nil); err != nil {
			return err
		}
	}
	return nil
}
