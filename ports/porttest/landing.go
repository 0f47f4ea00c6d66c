package porttest

import (
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

func landing(s *site) {
	t, ctx, table := s.t, s.t.Context(), s.name("raw `1`")
	s.claim()
	_, err := s.port.Bookmarks(ctx, table)
	wantFault(t, "Bookmarks of a missing table", err, fault.NotFound)
	create := warehouse.CreateLanding{Name: table, Mark: warehouse.Mark{Format: warehouse.MarkFormat, Role: warehouse.RoleLanding}}
	s.execute(create)
	bookmarks := func() []warehouse.Bookmark {
		found, err := s.port.Bookmarks(ctx, table)
		must(t, "Bookmarks", err)
		return found
	}
	equal(t, "the first bookmarks", bookmarks(), nil)

	first := warehouse.Delivery{
		To: []warehouse.Bookmark{{Partition: 0, Next: 6, State: []byte("\x00'\xff")}, {Partition: 2, Next: 1}},
		Records: []warehouse.Record{
			{Offset: 5, Value: []byte("a"), Headers: []warehouse.Header{{Name: "h", Value: "v"}}},
			{Partition: 2, Time: noon, Key: []byte("k"), Value: []byte("b")},
		},
	}
	must(t, "Land", s.port.Land(ctx, table, first))
	wantFault(t, "Land again", s.port.Land(ctx, table, first), fault.Conflict)
	second := warehouse.Delivery{
		From: first.To, To: []warehouse.Bookmark{first.To[0], {Partition: 2, Next: 2, State: []byte("s")}},
		Records: []warehouse.Record{{Partition: 2, Offset: 1, Value: []byte("c")}},
	}
	const rivals = 4
	outcomes := make(chan error)
	for range rivals {
		go func() { outcomes <- s.port.Land(ctx, table, second) }()
	}
	for range rivals {
		if err := <-outcomes; err != nil {
			wantFault(t, "a rival's Land", err, fault.Conflict)
		}
	}
	s.holds(table, "a", "b", "c")

	s.execute(warehouse.Truncate{Name: table})
	equal(t, "the bookmarks of an emptied table", bookmarks(), second.To)
	gauge, err := s.port.Gauge(ctx, warehouse.Input{Table: table, Columns: warehouse.LandingColumns(), Messages: true, Lineage: messagesOf(table).Lineage}, time.Hour)
	must(t, "Gauge", err)
	equal(t, "the bookmarks of a gauge", gauge.Bookmarks, second.To)
	s.execute(warehouse.Drop{Name: table, Kind: warehouse.KindTable}, create)
	equal(t, "the bookmarks of a new generation", bookmarks(), nil)
}
