package memory

import (
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// execute runs any op but a Replay.
func (w *World) execute(op warehouse.Op) error {
	switch op := op.(type) {
	case warehouse.CreateTable:
		return w.createTable(op.Table, op.Mark)
	case warehouse.Rehearse:
		return w.rehearse(op)
	case warehouse.CreateFeed:
		return w.createFeed(op)
	case warehouse.CreateView:
		return w.createView(op)
	case warehouse.CreateLanding:
		return w.createTable(landingTable(op), op.Mark)
	case warehouse.CreateConsumer:
		return w.createConsumer(op)
	case warehouse.CreateLandingFeed:
		return w.createLandingFeed(op)
	case warehouse.SetMark:
		return w.change(op.Name, func(r *relation) { r.Mark = &op.Mark })
	case warehouse.Drop:
		return w.drop(op.Name)
	case warehouse.Truncate:
		return w.change(op.Name, func(r *relation) { r.rows = nil })
	case warehouse.HoldMerges:
		return w.change(op.Name, func(*relation) {}) // nothing merges here
	case warehouse.Merge:
		return w.change(op.Name, func(*relation) {})
	case warehouse.SetTTL:
		return w.change(op.Name, func(r *relation) {
			r.table.TTL, r.HasTTL, r.Structure = op.TTL, op.TTL != "", digest(r.Structure, op.TTL)
		})
	case warehouse.InsertRows:
		return w.insertRows(op)
	case warehouse.DropScratch:
		return w.dropScratch(op.Database)
	case warehouse.Pause:
		return w.pause(op)
	case warehouse.Resume:
		w.resume(op)
	case warehouse.Drain:
		w.drain(op.Tables)
	case warehouse.OpenBoundary:
		return w.openBoundary(op.Boundary)
	case warehouse.SealBoundary:
		return w.attach(sealedRecorder(op.Boundary))
	case warehouse.CaptureBoundary:
		return w.captureBoundary(op.Boundary)
	case warehouse.CloseBoundary:
		w.closeBoundary(op.Boundary)
	case warehouse.DiscardBoundary:
		w.discardBoundary(op.Boundary)
	default:
		return fault.New(fault.Unsupported, "the in-memory warehouse has no op %T", op)
	}
	return nil
}

func plainTable(name warehouse.Name) *relation {
	return &relation{Relation: warehouse.Relation{Name: name, Kind: warehouse.KindTable}}
}

func plainFeed(name, trigger, target warehouse.Name) *relation {
	return &relation{Relation: warehouse.Relation{
		Name: name, Kind: warehouse.KindMaterializedView,
		Reads: []warehouse.Name{trigger}, Trigger: trigger, Target: target,
	}}
}

func landingTable(op warehouse.CreateLanding) warehouse.Table {
	return warehouse.Table{
		Name: op.Name, Columns: warehouse.LandingColumns(), Engine: "MergeTree", TTL: op.TTL,
		OrderBy: []string{warehouse.ColumnPartition, warehouse.ColumnOffset},
	}
}

func (w *World) createTable(table warehouse.Table, mark warehouse.Mark) error {
	if err := w.check(table); err != nil {
		return err
	}
	return w.create(&relation{table: table, Relation: warehouse.Relation{
		Name: table.Name, Kind: warehouse.KindTable, Mark: &mark, Structure: digest(table),
		Engine: engineName(table.Engine), Columns: slices.Clone(table.Columns),
		SortingKey: strings.Join(table.OrderBy, ", "), HasTTL: table.TTL != "",
	}})
}

func (w *World) rehearse(op warehouse.Rehearse) error {
	op.Table.Name = op.Scratch
	if err := w.createTable(op.Table, warehouse.Mark{}); err != nil {
		return err
	}
	w.remove(op.Scratch)
	return nil
}

func (w *World) createFeed(op warehouse.CreateFeed) error {
	columns, err := w.describe(op.Query, nil)
	if err != nil {
		return err
	}
	reads := op.Query.Relations()
	if len(reads) == 0 {
		return fault.New(fault.Rejected, "the query of %s reads no table", op.Name)
	}
	feed := plainFeed(op.Name, reads[0], op.Target)
	feed.Reads, feed.Columns, feed.Mark, feed.query = reads, columns, &op.Mark, op.Query
	feed.Structure = digest(op.Target, op.Query.String())
	return w.connect(feed)
}

func (w *World) createLandingFeed(op warehouse.CreateLandingFeed) error {
	feed := plainFeed(op.Name, op.Consumer, op.Landing)
	feed.Columns, feed.Mark = warehouse.LandingColumns(), &op.Mark
	return w.connect(feed)
}

// connect creates a feed between two tables that exist.
func (w *World) connect(feed *relation) error {
	for _, name := range []warehouse.Name{feed.Trigger, feed.Target} {
		if _, err := w.find(name); err != nil {
			return err
		}
	}
	return w.create(feed)
}

func (w *World) createView(op warehouse.CreateView) error {
	columns, err := w.describe(op.Query, nil)
	if err != nil {
		return err
	}
	return w.create(&relation{query: op.Query, Relation: warehouse.Relation{
		Name: op.Name, Kind: warehouse.KindView, Mark: &op.Mark, Structure: digest(op.Query.String()),
		Columns: columns, Reads: op.Query.Relations(),
	}})
}

func (w *World) createConsumer(op warehouse.CreateConsumer) error {
	if op.Consumer.Engine != kafkaEngine {
		return fault.New(fault.Rejected, "unknown consumer engine %q", op.Consumer.Engine)
	}
	return w.create(&relation{Relation: warehouse.Relation{
		Name: op.Name, Kind: warehouse.KindConsumer, Mark: &op.Mark,
		Columns:  []warehouse.Column{{Name: "message", Type: "String"}},
		Settings: slices.Clone(op.Consumer.Settings),
	}})
}

func (w *World) change(name warehouse.Name, change func(*relation)) error {
	found, err := w.find(name)
	if err == nil {
		change(found)
	}
	return err
}

func (w *World) drop(name warehouse.Name) error {
	dropped := w.relations[name]
	if dropped == nil {
		return nil
	}
	if limit := w.server.MaxDropBytes; limit > 0 && dropped.bytes() > limit {
		return fault.New(fault.Rejected, "%s has %d bytes, over the server's limit of %d for a drop", name, dropped.bytes(), limit)
	}
	if readers := w.matching(func(r *relation) bool {
		return r.Kind == warehouse.KindDictionary && slices.Contains(r.Reads, name)
	}); len(readers) > 0 {
		return fault.New(fault.Rejected, "%s cannot be dropped, because the dictionary %s reads it", name, readers[0].Name)
	}
	w.finishCycle(dropped) // a consumer shuts down in good order
	w.remove(name)
	return nil
}
