package porttest

import (
	"slices"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

func messagesOf(table warehouse.Name) warehouse.Input {
	return warehouse.Input{Table: table, Columns: rowColumns(), Messages: true, Lineage: warehouse.Lineage{
		Partition: warehouse.ColumnPartition, Offset: warehouse.ColumnOffset, Time: warehouse.ColumnTimestamp, Arrival: warehouse.ColumnLandedAt,
	}}
}

func monitor(s *site) {
	t, ctx := s.t, s.t.Context()
	again := row("a", 0, 0, 1)
	again.Arrival = at(70)
	table := s.table("input", row("a", 0, 0, 1), again, row("reuses the offset", 0, 0, 71), row("b", 1, 5, 72))
	s.table("empty")

	gauge, err := s.port.Gauge(ctx, messagesOf(table), 100*365*24*time.Hour)
	must(t, "Gauge", err)
	equal(t, "repeats", gauge.Repeats, 1)
	equal(t, "the last arrival", gauge.LastArrival, at(72))
	equal(t, "minutes", gauge.Minutes, []warehouse.Minute{{Start: at(0).Truncate(time.Minute), Rows: 1}, {Start: at(60).Truncate(time.Minute), Rows: 3}})
	gauge, err = s.port.Gauge(ctx, messagesOf(table), time.Hour)
	must(t, "Gauge", err)
	equal(t, "minutes of a short window", gauge.Minutes, nil)
	equal(t, "the last arrival before a short window", gauge.LastArrival, at(72))

	vitals, err := s.port.Vitals(ctx, s.database)
	must(t, "Vitals", err)
	if w := vitals.Writes; len(w) != 1 || w[0].Table != table.Name || vitals.Now.Sub(w[0].At).Abs() > time.Minute {
		t.Errorf("at %v the writes are %v, want a recent one of %s", vitals.Now, w, table.Name)
	}

	rows, err := s.port.Peek(ctx, warehouse.Peek{Table: table, Columns: []string{"message"}, Newest: []string{warehouse.ColumnLandedAt}, Limit: 2})
	must(t, "Peek", err)
	equal(t, "the newest rows", firstColumn(rows), []string{"b", "reuses the offset"})

	_, err = s.port.Peek(ctx, warehouse.Peek{Table: s.name("none"), Limit: 1})
	wantFault(t, "Peek at a missing table", err, fault.NotFound)
	_, err = s.port.CountExpired(ctx, s.name("none"), "now()")
	wantFault(t, "CountExpired of a missing table", err, fault.NotFound)
}

func spoiledFeeds(s *site) {
	again := row("a", 0, 0, 1)
	again.Arrival = at(70)
	table := s.table("input", row("a", 0, 0, 1), again)
	feed := s.feed(table, s.table("model"))
	spoiled := func() []warehouse.Name {
		gauge, err := s.port.Gauge(s.t.Context(), messagesOf(table), time.Hour)
		must(s.t, "Gauge", err)
		return gauge.Spoiled
	}
	equal(s.t, "feeds that came after a repeat", spoiled(), nil)
	again.Arrival = again.Arrival.AddDate(70, 0, 0)
	s.insert(table, again)
	equal(s.t, "feeds that came before one", spoiled(), []warehouse.Name{feed})
}

func compare(s *site) {
	kept, lost, doubled, late := row("kept", 0, 1, 1), row("lost", 0, 2, 2), row("doubled", 0, 3, 3), row("late", 0, 4, 20)
	source := s.table("input", kept, kept, lost, doubled, late, row("on its way", 0, 5, 21))
	model := s.table("model", row("expired", 0, 0, 0), kept, doubled, doubled, late)
	in := messagesOf(source)
	d, err := s.port.Compare(s.t.Context(), warehouse.Comparison{
		Source: in, Cut: warehouse.Cut{Time: at(10)}, Stages: []warehouse.Stage{{Query: selectAll(source), Table: rowTable(model)}},
		Lineage: in.Lineage, Retained: []warehouse.Position{{Offset: 1}},
	})
	must(s.t, "Compare", err)
	var sampled []string
	for _, cells := range d.Sample.Values {
		sampled = append(sampled, cells[0].Text+" "+cells[1].Text)
	}
	if !slices.Contains(sampled, "expected lost") || !slices.Contains(sampled, "found doubled") {
		s.t.Errorf("the sample is %q, want the lost and the doubled row", sampled)
	}
	d.Sample = warehouse.Rows{}
	equal(s.t, "the difference", d, warehouse.Difference{Expected: 3, Missing: 1, Extra: 1})
}

func definitions(s *site) {
	const ttl = "_replay_landed_at + toIntervalYear(50)"
	input, model := s.table("input"), s.table("model")
	feed := s.feed(input, model)
	read := func(name warehouse.Name) warehouse.Definition {
		all, err := s.port.Definitions(s.t.Context(), s.database)
		must(s.t, "Definitions", err)
		i := slices.IndexFunc(all, func(d warehouse.Definition) bool { return d.Table.Name == name })
		if i < 0 {
			s.t.Fatalf("%s has no definition", name)
		}
		return all[i]
	}
	equal(s.t, "what the feed reads", read(feed).Query.Relations(), []warehouse.Name{input})
	want := rowTable(model)
	for _, want.TTL = range []string{ttl, ""} {
		s.execute(warehouse.SetTTL{Name: model, TTL: want.TTL})
		equal(s.t, "the table", read(model).Table, want)
		equal(s.t, "HasTTL", s.relation(model).HasTTL, want.TTL != "")
	}
}

func scratchDatabase(s *site) {
	wantFault(s.t, "DropScratch of an ordinary database", s.try(warehouse.DropScratch{Database: s.database}), fault.Invalid)

	s.database, s.claimed = warehouse.MetadataPrefix+s.database, false
	input, model := s.table("input"), s.table("model")
	s.feed(input, model)
	s.execute(warehouse.InsertRows{Table: rowTable(input), Rows: []string{`{"message": "it's"}`, `{}`}}, warehouse.Merge{Name: model})
	equal(s.t, "rows", len(s.messages(model)), 2)
	s.execute(warehouse.DropScratch{Database: s.database})
	equal(s.t, "the database exists", s.snapshot().DatabaseExists, false)
}
