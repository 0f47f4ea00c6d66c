package porttest

import "github.com/streambuild/stb/ports/warehouse"

func ledger(s *site) {
	t, ctx := s.t, s.t.Context()
	read := func() []warehouse.Ownership {
		entries, err := s.port.Ownerships(ctx, s.database)
		must(t, "Ownerships", err)
		return entries
	}
	equal(t, "entries without a ledger", read(), nil)
	s.claim()
	old := warehouse.Ownership{
		Relation: "it's", Generation: "1", Kind: warehouse.KindTable, Project: "p", Pipeline: "q", Subject: "m", Role: warehouse.RoleModel, Run: "first",
	}
	renewed, tombstone := old, old
	renewed.Generation = "2"
	tombstone.Run, tombstone.Dropped = "second", true
	for _, entries := range [][]warehouse.Ownership{nil, {old}, {tombstone, renewed}, {old, renewed}} {
		must(t, "Own", s.port.Own(ctx, s.database, entries))
	}
	equal(t, "entries", read(), []warehouse.Ownership{tombstone, renewed})
}
