package porttest

import (
	"cmp"
	"slices"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

func readingCreatesNothing(s *site) {
	t, ctx, table := s.t, s.t.Context(), rowTable(s.name("planned"))

	holder, err := s.port.Holder(ctx, s.database)
	must(t, "Holder", err)
	equal(t, "the holder", holder, nil)
	entries, err := s.port.Recall(ctx, s.database)
	must(t, "Recall", err)
	equal(t, "journal entries", len(entries), 0)
	_, err = s.port.Describe(ctx, s.database, selectAll(table.Name), []warehouse.Table{table})
	must(t, "Describe", err)
	must(t, "Check", s.port.Check(ctx, table, table.Columns, nil))
	_, err = s.port.Render(ctx, []warehouse.Op{warehouse.CreateTable{Table: table, Mark: mark(warehouse.RoleModel)}})
	must(t, "Render", err)

	snapshot := s.snapshot(table.Name)
	equal(t, "DatabaseExists", snapshot.DatabaseExists, false)
	equal(t, "relations", s.names(), nil)
	if snapshot.Server.Version == "" || snapshot.Server.Cores < 1 {
		t.Errorf("the server %+v lacks a version or cores", snapshot.Server)
	}
}

func snapshotDescribes(s *site) {
	t := s.t
	input, sums, view := s.table("input", row("a", 0, 0, 0), row("b", 0, 1, 1)), rowTable(s.name("sums")), s.name("view")
	sums.Engine, sums.TTL = "SummingMergeTree()", "toDateTime(_replay_landed_at) + INTERVAL 50 YEAR"
	sums.Columns[0].Comment = "what's said"
	s.execute(
		warehouse.CreateTable{Table: sums, Mark: mark(warehouse.RoleModel)},
		warehouse.CreateView{Name: view, Query: selectAll(input), Mark: mark(warehouse.RoleView)},
	)
	feed := s.relation(s.feed(input, sums.Name))

	snapshot := s.snapshot()
	equal(t, "DatabaseExists", snapshot.DatabaseExists, true)
	equal(t, "relations are sorted", slices.IsSortedFunc(snapshot.Relations, func(a, b warehouse.Relation) int {
		return cmp.Or(cmp.Compare(a.Name.Database, b.Name.Database), cmp.Compare(a.Name.Name, b.Name.Name))
	}), true)

	filled := s.relation(input)
	equal(t, "a table's kind", filled.Kind, warehouse.KindTable)
	equal(t, "rows", filled.Rows, 2)
	equal(t, "it has bytes and parts", filled.Bytes > 0 && filled.Parts > 0, true)
	equal(t, "HasTTL without one", filled.HasTTL, false)

	summing := s.relation(sums.Name)
	equal(t, "engine", summing.Engine, "SummingMergeTree")
	equal(t, "columns", summing.Columns, sums.Columns)
	equal(t, "sorting key", summing.SortingKey, "_replay_partition, _replay_offset")
	equal(t, "HasTTL with one", summing.HasTTL, true)

	equal(t, "a feed's kind", feed.Kind, warehouse.KindMaterializedView)
	equal(t, "a feed's trigger", feed.Trigger, input)
	equal(t, "a feed's target", feed.Target, sums.Name)
	equal(t, "what a feed reads", feed.Reads, []warehouse.Name{input})

	equal(t, "a view's kind", s.relation(view).Kind, warehouse.KindView)
	equal(t, "what a view reads", s.relation(view).Reads, []warehouse.Name{input})
	s.holds(view, "a", "b")
}

func snapshotLooksElsewhere(s *site) {
	t, other := s.t, s.neighbor("")
	input, asked, unasked := s.table("input"), other.table("asked"), other.table("unasked")
	feed := other.feed(input, unasked)

	snapshot := s.snapshot(asked, other.name("missing"))
	found, _ := lookUp(snapshot, asked)
	equal(t, "columns of a table that was asked for", found.Columns, rowColumns())
	found, _ = lookUp(snapshot, feed)
	equal(t, "trigger of a feed elsewhere", found.Trigger, input)
	equal(t, "columns of a feed that was not asked for", len(found.Columns), 0)
	for _, name := range []warehouse.Name{unasked, other.name("missing")} {
		_, listed := lookUp(snapshot, name)
		equal(t, name.Name+" is listed", listed, false)
	}
}

func marksRoundTrip(s *site) {
	table, view := s.table("table"), s.name("view")
	s.execute(warehouse.CreateView{Name: view, Query: selectAll(table), Mark: mark(warehouse.RoleView)})
	feed := s.feed(table, s.table("target"))
	full := warehouse.Mark{
		Format: warehouse.MarkFormat, Project: "shop", Pipeline: "sales", Subject: "orders", Role: warehouse.RoleModel,
		Filling: true, StartTime: at(7), Declared: "d1", Built: "b1",
		Description: "it's \"quoted\", `ticked`, \\ {braced} ? $1\nand größer",
	}
	for name, role := range map[warehouse.Name]warehouse.Role{
		table: warehouse.RoleModel, view: warehouse.RoleView, feed: warehouse.RoleModelFeed,
	} {
		before := s.relation(name)
		equal(s.t, "the first mark of "+name.Name, before.Mark, new(mark(role)))
		s.execute(warehouse.SetMark{Name: name, Mark: full})
		after := s.relation(name)
		if after.Mark != nil {
			after.Mark.StartTime = after.Mark.StartTime.UTC()
		}
		equal(s.t, "the new mark of "+name.Name, after.Mark, &full)
		equal(s.t, "structure after SetMark", after.Structure, before.Structure)
		equal(s.t, "generation after SetMark", after.Generation, before.Generation)
	}
}

func generationAndStructure(s *site) {
	table := rowTable(s.name("table"))
	recreate := func(role warehouse.Role) warehouse.Relation {
		s.execute(warehouse.Drop{Name: table.Name, Kind: warehouse.KindTable}, warehouse.CreateTable{Table: table, Mark: mark(role)})
		return s.relation(table.Name)
	}
	first, second := recreate(warehouse.RoleModel), recreate(warehouse.RoleLanding)
	equal(s.t, "the generation stays on recreation", second.Generation == first.Generation, false)
	equal(s.t, "structure of the same definition", second.Structure, first.Structure)
	table.OrderBy = []string{"message"}
	equal(s.t, "the structure stays with another key", recreate(warehouse.RoleModel).Structure == first.Structure, false)
}

func quotedNames(s *site) {
	const odd = " it's `odd`.é\\?"
	s = s.neighbor(odd)
	input, root := s.table("in"+odd, row("old", 0, 0, 0)), s.table("select")
	b := s.boundary(input, byOffset(), offsetCut(0), root)
	s.execute(warehouse.OpenBoundary{Boundary: b})
	feed := s.relation(s.feed(input, root))
	s.execute(warehouse.SealBoundary{Boundary: b})
	s.insert(input, row("new", 0, 1, 1))
	s.capture(b)
	s.execute(replay(b, root), warehouse.DiscardBoundary{Boundary: b})
	s.holds(root, "old", "new")
	equal(s.t, "trigger and target", []warehouse.Name{feed.Trigger, feed.Target}, []warehouse.Name{input, root})

	columns := []warehouse.Column{{Name: "column" + odd, Type: "String"}, {Name: "from", Type: "UInt8"}}
	table := warehouse.Table{
		Name: s.name("columns"), Columns: columns, Engine: "MergeTree",
		OrderBy: []string{sqltext.QuoteIdentifier(columns[0].Name)},
	}
	described, err := s.port.Describe(s.t.Context(), s.database, selectAll(table.Name), []warehouse.Table{table})
	must(s.t, "Describe", err)
	equal(s.t, "described columns", described, columns)
	s.execute(warehouse.CreateTable{Table: table, Mark: mark(warehouse.RoleModel)})
	equal(s.t, "created columns", s.relation(table.Name).Columns, columns)
}

func createConflicts(s *site) {
	input, target, taken := s.table("input"), s.table("target"), s.table("taken", row("kept", 0, 0, 0))
	for what, op := range map[string]warehouse.Op{
		"table":   warehouse.CreateTable{Table: rowTable(taken), Mark: mark(warehouse.RoleModel)},
		"feed":    warehouse.CreateFeed{Name: taken, Target: target, Query: selectAll(input), Mark: mark(warehouse.RoleModelFeed)},
		"view":    warehouse.CreateView{Name: taken, Query: selectAll(input), Mark: mark(warehouse.RoleView)},
		"landing": warehouse.CreateLanding{Name: taken, Mark: mark(warehouse.RoleLanding)},
	} {
		wantFault(s.t, "creating a "+what, s.try(op), fault.Conflict)
	}
	s.holds(taken, "kept")
}

func truncateAndDrop(s *site) {
	s.claim()
	before := s.names()
	table, view := s.table("table", row("a", 0, 0, 0)), s.name("view")
	target := s.table("target")
	feed := s.feed(table, target)
	s.execute(warehouse.CreateView{Name: view, Query: selectAll(table), Mark: mark(warehouse.RoleView)}, warehouse.Truncate{Name: table})
	s.holds(table)
	for range 2 {
		s.execute(
			warehouse.Drop{Name: view, Kind: warehouse.KindView},
			warehouse.Drop{Name: feed, Kind: warehouse.KindMaterializedView},
			warehouse.Drop{Name: target, Kind: warehouse.KindTable},
			warehouse.Drop{Name: table, Kind: warehouse.KindTable},
		)
		equal(s.t, "relations after the drops", s.names(), before)
	}
}

func heldMerges(s *site) {
	table := s.table("held")
	before := s.relation(table).Structure
	s.execute(warehouse.HoldMerges{Name: table, Hold: true})
	s.insert(table, row("a", 0, 0, 0))
	s.execute(warehouse.HoldMerges{Name: table})
	s.holds(table, "a")
	equal(s.t, "the structure", s.relation(table).Structure, before)
}
