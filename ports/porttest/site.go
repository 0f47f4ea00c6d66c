package porttest

import (
	"fmt"
	"hash/fnv"
	"slices"
	"testing"
	"time"

	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// site is the database of one case. Its methods end the case if a call fails.
type site struct {
	t        *testing.T
	harness  WarehouseHarness
	port     warehouse.Warehouse
	database string
	owner    string
	claimed  bool
}

func newSite(t *testing.T, h WarehouseHarness, port warehouse.Warehouse, suffix string) *site {
	database := h.Database(t, suffix)
	hash := fnv.New64a()
	hash.Write([]byte(database))
	return &site{t: t, harness: h, port: port, database: database, owner: fmt.Sprintf("o%x", hash.Sum64())}
}

// neighbor returns another database for the same case.
func (s *site) neighbor(suffix string) *site { return newSite(s.t, s.harness, s.port, suffix) }

func (s *site) name(name string) warehouse.Name {
	return warehouse.Name{Database: s.database, Name: name}
}

// claim creates the database, the first time that it is needed.
func (s *site) claim() {
	s.t.Helper()
	if !s.claimed {
		must(s.t, "Claim", s.port.Claim(s.t.Context(), s.database, warehouse.Owner{ID: s.owner}))
		s.claimed = true
	}
}

func (s *site) try(op warehouse.Op) error {
	s.t.Helper()
	s.claim()
	_, err := s.port.Execute(s.t.Context(), s.owner, op, nil)
	return err
}

func (s *site) execute(ops ...warehouse.Op) {
	s.t.Helper()
	for _, op := range ops {
		must(s.t, fmt.Sprintf("%T", op), s.try(op))
	}
}

// table creates a table that holds Rows, and fills it.
func (s *site) table(name string, rows ...Row) warehouse.Name {
	s.t.Helper()
	s.execute(warehouse.CreateTable{Table: rowTable(s.name(name)), Mark: mark(warehouse.RoleModel)})
	if len(rows) > 0 {
		s.insert(s.name(name), rows...)
	}
	return s.name(name)
}

func (s *site) feed(from, to warehouse.Name) warehouse.Name {
	s.t.Helper()
	name := s.name("mv " + to.Name)
	s.execute(warehouse.CreateFeed{Name: name, Target: to, Query: selectAll(from), Mark: mark(warehouse.RoleModelFeed)})
	return name
}

func (s *site) insert(table warehouse.Name, rows ...Row) {
	s.t.Helper()
	s.harness.Insert(s.t, table, rows)
}

func (s *site) begin(table warehouse.Name, rows ...Row) func() error {
	s.t.Helper()
	return s.harness.BeginInsert(s.t, table, rows)
}

// drain runs a Drain of table while inserts are open, and finishes them under
// it. It returns the table's messages as they were when the Drain returned.
func (s *site) drain(table warehouse.Name, open ...func() error) []string {
	s.t.Helper()
	var seen warehouse.Rows
	done := make(chan error, 1)
	go func() {
		err := s.try(warehouse.Drain{Tables: []warehouse.Name{table}})
		if err == nil {
			seen, err = s.read(selectAll(table))
		}
		done <- err
	}()
	s.snapshot() // a head start, in which a Drain that does not wait would return
	for _, finish := range open {
		equal(s.t, "finishing an insert", finish(), nil)
	}
	must(s.t, "Drain", <-done)
	return slices.Sorted(slices.Values(firstColumn(seen)))
}

func (s *site) snapshot(also ...warehouse.Name) warehouse.Snapshot {
	s.t.Helper()
	snapshot, err := s.port.Snapshot(s.t.Context(), s.database, also)
	must(s.t, "Snapshot", err)
	return snapshot
}

func (s *site) relation(name warehouse.Name) warehouse.Relation {
	s.t.Helper()
	found, ok := lookUp(s.snapshot(), name)
	if !ok {
		s.t.Fatalf("the snapshot has no %s", name)
	}
	return found
}

// names lists the relations of the database.
func (s *site) names() []string {
	s.t.Helper()
	var names []string
	for _, relation := range s.snapshot().Relations {
		if relation.Name.Database == s.database {
			names = append(names, relation.Name.Name)
		}
	}
	return names
}

func (s *site) read(query sqltext.Query) (warehouse.Rows, error) {
	var all warehouse.Rows
	err := s.port.Query(s.t.Context(), s.database, query, func(batch warehouse.Rows) error {
		all.Columns, all.Values = batch.Columns, append(all.Values, batch.Values...)
		return nil
	})
	return all, err
}

// messages returns the messages in a table, sorted.
func (s *site) messages(table warehouse.Name) []string {
	s.t.Helper()
	rows, err := s.read(selectAll(table))
	must(s.t, "Query", err)
	return slices.Sorted(slices.Values(firstColumn(rows)))
}

// holds checks a table's messages, in any order.
func (s *site) holds(table warehouse.Name, messages ...string) {
	s.t.Helper()
	equal(s.t, "messages in "+table.Name, s.messages(table), slices.Sorted(slices.Values(messages)))
}

func firstColumn(rows warehouse.Rows) []string {
	var texts []string
	for _, row := range rows.Values {
		texts = append(texts, row[0].Text)
	}
	return texts
}

func lookUp(snapshot warehouse.Snapshot, name warehouse.Name) (warehouse.Relation, bool) {
	for _, relation := range snapshot.Relations {
		if relation.Name == name {
			return relation, true
		}
	}
	return warehouse.Relation{}, false
}

func selectAll(table warehouse.Name) sqltext.Query {
	return sqltext.Query{{Text: "SELECT * FROM "}, {Relation: table}}
}

func mark(role warehouse.Role) warehouse.Mark {
	return warehouse.Mark{Format: warehouse.MarkFormat, Project: "contract", Subject: "subject", Role: role}
}

func rowColumns() []warehouse.Column {
	return []warehouse.Column{
		{Name: "message", Type: "String"},
		{Name: warehouse.ColumnPartition, Type: "Int32"},
		{Name: warehouse.ColumnOffset, Type: "Int64"},
		{Name: warehouse.ColumnTimestamp, Type: "Nullable(DateTime64(3, 'UTC'))"},
		{Name: warehouse.ColumnLandedAt, Type: "DateTime64(3, 'UTC')"},
	}
}

func rowTable(name warehouse.Name) warehouse.Table {
	return warehouse.Table{
		Name: name, Columns: rowColumns(), Engine: "MergeTree",
		OrderBy: []string{warehouse.ColumnPartition, warehouse.ColumnOffset},
	}
}

// at returns an instant in the past. It has milliseconds, which must survive.
func at(second int) time.Time {
	return time.Date(2025, time.March, 1, 12, 0, second, int(250*time.Millisecond), time.UTC)
}

// row returns a row that was sent, and arrived, at(second).
func row(message string, partition int32, offset int64, second int) Row {
	return Row{Message: message, Partition: partition, Offset: offset, Time: at(second), Arrival: at(second)}
}

// timeless returns a row whose time is NULL.
func timeless(message string, partition int32, offset int64) Row {
	return Row{Message: message, Partition: partition, Offset: offset, Arrival: at(0)}
}
