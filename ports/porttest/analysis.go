package porttest

import (
	"errors"
	"strings"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

func describe(s *site) {
	t, ctx, live := s.t, s.t.Context(), s.table("live")
	columns, err := s.port.Describe(ctx, s.database, selectAll(live), nil)
	must(t, "Describe", err)
	equal(t, "columns of a live table", columns, rowColumns())

	standIn := warehouse.Table{Name: live, Engine: "MergeTree", Columns: []warehouse.Column{
		{Name: "tags", Type: "Map(String, Array(UInt8))"}, {Name: "at", Type: "DateTime('Asia/Tokyo')"},
	}}
	columns, err = s.port.Describe(ctx, s.database, selectAll(live), []warehouse.Table{standIn})
	must(t, "Describe with a stand-in", err)
	equal(t, "columns of a stand-in", columns, standIn.Columns)

	_, err = s.port.Describe(ctx, s.database, selectAll(s.name("missing")), []warehouse.Table{standIn})
	wantFault(t, "Describe of a missing table", err, fault.Rejected)
}

func checkAndRehearse(s *site) {
	t, ctx := s.t, s.t.Context()
	sound, scratch := rowTable(s.table("live", row("kept", 0, 0, 0))), s.name(warehouse.MetadataPrefix+"rehearsal")
	misspelled := sound
	misspelled.Engine = "MergeTre"
	before := s.names()

	must(t, "Check", s.port.Check(ctx, sound, sound.Columns, []warehouse.Setting{{Name: "max_threads", Value: "1"}}))
	err := s.port.Check(ctx, misspelled, sound.Columns, nil)
	wantFault(t, "Check of an unknown engine", err, fault.Rejected)
	equal(t, "the attribute at fault", fault.AttributeOf(err), "engine")

	s.execute(warehouse.Rehearse{Table: sound, Scratch: scratch})
	wantFault(t, "Rehearse of an unknown engine", s.try(warehouse.Rehearse{Table: misspelled, Scratch: scratch}), fault.Rejected)
	equal(t, "relations after rehearsing", s.names(), before)
	s.holds(sound.Name, "kept")
}

func renderHidesSecrets(s *site) {
	consumer := withPassword(warehouse.Consumer{Engine: "Kafka", Settings: []warehouse.Setting{{Name: "kafka_topic_list", Value: "orders"}}})
	statements, err := s.port.Render(s.t.Context(), []warehouse.Op{
		warehouse.Drain{Tables: []warehouse.Name{s.name("landing")}},
		warehouse.CreateConsumer{Name: s.name("reader"), Consumer: consumer, Mark: mark(warehouse.RoleConsumer)},
	})
	must(s.t, "Render", err)
	if len(statements) != 2 {
		s.t.Fatalf("two ops were rendered as %q", statements)
	}
	equal(s.t, "statements of a Drain", len(statements[0]), 0)
	if text := strings.Join(statements[1], "\n"); !strings.Contains(text, "reader") || strings.Contains(text, password) {
		s.t.Errorf("%q must name the consumer and hide its password", text)
	}
}

func query(s *site) {
	const bytes = "tab\t, line\n, \\N, 'quote' and \xff\x00"
	t, table := s.t, s.table("rows")
	rows, err := s.read(selectAll(table))
	must(t, "Query of an empty table", err)
	equal(t, "columns of an empty result", rows.Columns, rowColumns())
	equal(t, "rows of an empty result", len(rows.Values), 0)

	s.insert(table, timeless(bytes, 3, -4))
	rows, err = s.read(sqltext.Text("SELECT * FROM `rows`"))
	must(t, "Query with a bare name", err)
	if len(rows.Values) != 1 || len(rows.Values[0]) != len(rowColumns()) {
		t.Fatalf("got %+v, want one whole row", rows.Values)
	}
	cells := rows.Values[0]
	equal(t, "cells", cells[:3], []warehouse.Cell{{Text: bytes}, {Text: "3"}, {Text: "-4"}})
	equal(t, "a NULL is one", cells[3].Null, true)
	equal(t, "an instant", cells[4], warehouse.Cell{Text: "2025-03-01 12:00:00.250"})

	enough := errors.New("enough")
	err = s.port.Query(t.Context(), s.database, selectAll(table), func(warehouse.Rows) error { return enough })
	if !errors.Is(err, enough) {
		t.Errorf("Query returned %v, want the error of emit", err)
	}
	if _, err := s.read(selectAll(s.name("missing"))); err == nil {
		t.Error("Query read a table that does not exist")
	}
	if _, err := s.read(sqltext.Query{{Text: "TRUNCATE TABLE "}, {Relation: table}}); err == nil {
		t.Error("Query ran a statement that writes")
	}
	s.holds(table, bytes)
}

func canceledCall(s *site) {
	table := s.table("table", row("kept", 0, 0, 0))
	if _, err := s.port.Execute(canceled(s.t), s.owner, warehouse.Truncate{Name: table}, nil); err == nil {
		s.t.Error("Execute succeeded")
	}
	s.holds(table, "kept")
}
