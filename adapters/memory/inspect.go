package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// FailConsumer has [warehouse.Monitor] report an error of a consumer in a database.
func (w *World) FailConsumer(database string, failure warehouse.ConsumerError) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if consumer := w.relations[warehouse.Name{Database: database, Name: failure.Consumer}]; consumer != nil {
		consumer.failures = slices.Insert(consumer.failures, 0, failure)
	}
}

func (w *World) relationsOf(database string) []*relation {
	return w.matching(func(r *relation) bool { return r.Name.Database == database })
}

func (p warehousePort) Vitals(ctx context.Context, database string) (warehouse.Vitals, error) {
	return ask(ctx, p.port, "Vitals", func() (warehouse.Vitals, error) {
		vitals := warehouse.Vitals{Now: p.world.now}
		for _, r := range p.world.relationsOf(database) {
			if vitals.Errors = append(vitals.Errors, r.failures...); len(r.rows) > 0 {
				vitals.Writes = append(vitals.Writes, warehouse.Write{Table: r.Name.Name, At: r.rows[len(r.rows)-1].written})
			}
		}
		return vitals, nil
	})
}

func (p warehousePort) Gauge(ctx context.Context, input warehouse.Input, window time.Duration) (warehouse.Gauge, error) {
	return ask(ctx, p.port, "Gauge", func() (gauge warehouse.Gauge, _ error) {
		table, err := p.world.find(input.Table)
		if err != nil {
			return gauge, err
		}
		l := lineage(input.Lineage)
		gauge.Survey = p.world.measure(l, values(table.rows), time.Time{})
		if input.Messages && l.Offset != "" {
			first := firstLandings(table.rows)
			gauge.Repeats = int64(len(table.rows) - len(first))
			for _, feed := range p.world.feedsOf(input.Table) {
				gotAgain := func(row *storedRow) bool { return row.Arrival.After(feed.created) && !slices.Contains(first, row) }
				if gauge.Repeats > 0 && l.Arrival != "" && slices.ContainsFunc(table.rows, gotAgain) {
					gauge.Spoiled = append(gauge.Spoiled, feed.Name)
				}
			}
		}
		gauge.Bookmarks = slices.Clone(table.bookmarks)
		l.Time = cmp.Or(l.Arrival, l.Time)
		minutes := make(map[time.Time]int64)
		for _, row := range table.rows {
			at, ok := l.time(row.Row)
			if ok && at.After(gauge.LastArrival) {
				gauge.LastArrival = at.UTC()
			}
			if ok && !at.Before(p.world.now.Add(-window).Truncate(time.Minute)) {
				minutes[at.UTC().Truncate(time.Minute)]++
			}
		}
		for _, start := range slices.SortedFunc(maps.Keys(minutes), time.Time.Compare) {
			gauge.Minutes = append(gauge.Minutes, warehouse.Minute{Start: start, Rows: minutes[start]})
		}
		return gauge, nil
	})
}

// CountExpired finds none, since no TTL is evaluated here.
func (p warehousePort) CountExpired(ctx context.Context, table warehouse.Name, _ string) (int64, error) {
	return 0, p.do(ctx, "CountExpired", func() error {
		_, err := p.world.find(table)
		return err
	})
}

// Peek takes the rows that landed last for the newest.
func (p warehousePort) Peek(ctx context.Context, peek warehouse.Peek) (warehouse.Rows, error) {
	return ask(ctx, p.port, "Peek", func() (warehouse.Rows, error) {
		rows, err := p.world.read(peek.Table)
		if err != nil {
			return warehouse.Rows{}, err
		}
		if len(peek.Newest) > 0 {
			slices.Reverse(rows)
		}
		all := p.world.relations[peek.Table].Columns
		var columns []warehouse.Column
		for _, name := range peek.Columns {
			i := slices.IndexFunc(all, func(c warehouse.Column) bool { return c.Name == name })
			if i < 0 {
				return warehouse.Rows{}, fault.New(fault.Rejected, "%s has no column %q", peek.Table, name)
			}
			columns = append(columns, all[i])
		}
		if columns == nil {
			columns = all
		}
		return tabulate(columns, rows[:min(int64(len(rows)), peek.Limit)]), nil
	})
}

func (p warehousePort) Compare(ctx context.Context, c warehouse.Comparison) (warehouse.Difference, error) {
	return ask(ctx, p.port, "Compare", func() (warehouse.Difference, error) { return p.world.compare(c) })
}

// compare expects the source's rows themselves, as every query passes them through.
func (w *World) compare(c warehouse.Comparison) (d warehouse.Difference, _ error) {
	held, err := w.read(c.Stages[len(c.Stages)-1].Table.Name)
	if err != nil {
		return d, err
	}
	source, err := w.find(c.Source.Table)
	if err != nil {
		return d, err
	}
	type tally struct{ held, settled, tail int64 }
	tallies := make(map[Row]*tally)
	var order []Row
	of := func(row Row) *tally {
		if row.Arrival, row.PartialJoin = (time.Time{}), false; tallies[row] == nil {
			tallies[row], order = new(tally), append(order, row)
		}
		return tallies[row]
	}
	for _, row := range held {
		if l := lineage(c.Lineage); l.Offset == "" || l.admitted(row, warehouse.Frontier{ByOffset: true, Offsets: c.Retained}) {
			of(row).held++
		}
	}
	for _, row := range values(firstLandings(source.rows)) {
		switch l := lineage(c.Source.Lineage); {
		case !l.admitted(row, c.From):
		case l.settled(row, c.Cut):
			of(row).settled++
		default:
			of(row).tail++
		}
	}
	show := func(side string, row Row) {
		d.Sample.Columns = []warehouse.Column{{Name: "_side", Type: "String"}, {Name: "message", Type: "String"}}
		d.Sample.Values = append(d.Sample.Values, []warehouse.Cell{{Text: side}, {Text: row.Message}})
	}
	for _, row := range order {
		t := tallies[row]
		if d.Expected += t.settled; t.held < t.settled {
			d.Missing += t.settled - t.held
			show("expected", row)
		} else if extra := t.held - t.settled - t.tail; extra > 0 {
			d.Extra += extra
			show("found", row)
		}
	}
	return d, nil
}

func (p warehousePort) Definitions(ctx context.Context, database string) ([]warehouse.Definition, error) {
	return ask(ctx, p.port, "Definitions", func() (all []warehouse.Definition, _ error) {
		for _, r := range p.world.relationsOf(database) {
			d := warehouse.Definition{Table: r.table, Query: slices.Clone(r.query)}
			if d.Table.Name, d.Table.Columns = r.Name, slices.Clone(r.Columns); r.Kind == warehouse.KindTable {
				d.Table.Engine = cmp.Or(d.Table.Engine, r.Engine)
			}
			all = append(all, d)
		}
		return all, nil
	})
}

// insertRows makes each JSON object the message of a row.
func (w *World) insertRows(op warehouse.InsertRows) error {
	rows := make([]Row, len(op.Rows))
	for i, object := range op.Rows {
		rows[i].Message = object
	}
	insert := w.begin(op.Table.Name, rows)
	w.finish(func(pending *Insert) bool { return pending == insert })
	return insert.err
}

func (w *World) dropScratch(database string) error {
	if !strings.HasPrefix(database, warehouse.MetadataPrefix) {
		return fault.New(fault.Invalid, "%q is not one of stb's own databases", database)
	}
	for _, r := range w.relationsOf(database) {
		w.remove(r.Name)
	}
	delete(w.databases, database)
	return nil
}
