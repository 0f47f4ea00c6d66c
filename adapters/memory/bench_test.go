package memory_test

import (
	"slices"
	"testing"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

const database = "shop"

// tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// bench is a world with a locked database.
type bench struct {
	*memory.World
	t    *testing.T
	port warehouse.Warehouse
}

func newBench(t *testing.T) bench {
	t.Helper()
	b := bench{World: memory.New(), t: t}
	p, err := b.Warehouse(t.Context(), "clickhouse")
	must(t, err)
	b.port, err = p.Configure(t.Context(), addressed("127.0.0.1:9000"))
	must(t, err)
	must(t, b.port.Claim(t.Context(), database, warehouse.Owner{ID: "owner"}))
	return b
}

func (b bench) try(op warehouse.Op) error {
	_, err := b.port.Execute(b.t.Context(), "owner", op, nil)
	return err
}

func (b bench) execute(ops ...warehouse.Op) {
	b.t.Helper()
	for _, op := range ops {
		must(b.t, b.try(op))
	}
}

func (b bench) table(table string, rows ...memory.Row) warehouse.Name {
	b.t.Helper()
	b.Add(warehouse.Relation{Name: name(table), Columns: warehouse.LandingColumns()})
	must(b.t, b.Insert(name(table), rows...))
	return name(table)
}

// feed joins its sources, the first of which drives it.
func (b bench) feed(target warehouse.Name, sources ...warehouse.Name) {
	b.t.Helper()
	b.execute(warehouse.CreateFeed{Name: name("mv_" + target.Name), Target: target, Query: selecting(sources...)})
}

func (b bench) land(consumer warehouse.Consumer) (reader, landing warehouse.Name) {
	b.t.Helper()
	reader, landing = name("reader"), name("landing")
	b.execute(
		warehouse.CreateLanding{Name: landing},
		warehouse.CreateConsumer{Name: reader, Consumer: consumer},
		warehouse.CreateLandingFeed{Name: name("mv_landing"), Consumer: reader, Landing: landing},
	)
	return reader, landing
}

func (b bench) messages(table warehouse.Name) []string {
	var messages []string
	for _, row := range b.Rows(table) {
		messages = append(messages, row.Message)
	}
	return messages
}

func (b bench) holds(table warehouse.Name, want ...string) {
	b.t.Helper()
	if got := b.messages(table); !slices.Equal(got, want) {
		b.t.Errorf("%s holds %q, want %q", table, got, want)
	}
}

func name(name string) warehouse.Name { return warehouse.Name{Database: database, Name: name} }

func selecting(tables ...warehouse.Name) sqltext.Query {
	query := sqltext.Query{{Text: "SELECT * FROM "}, {Relation: tables[0]}}
	for _, side := range tables[1:] {
		query = append(query, sqltext.Part{Text: " CROSS JOIN "}, sqltext.Part{Relation: side})
	}
	return query
}

func boundaryOf(input warehouse.Name, traced ...warehouse.Name) warehouse.Boundary {
	return warehouse.Boundary{
		Scratch: name("_streambuild_tmp"), Traced: traced,
		Input: warehouse.Input{Table: input, Lineage: warehouse.Lineage{Offset: warehouse.ColumnOffset}},
	}
}

func addressed(address string) plugin.Config {
	return plugin.Config{Values: map[string]plugin.Value{"address": plugin.String(address)}}
}

func consumerOf(topic string) warehouse.Consumer {
	return warehouse.Consumer{Engine: "Kafka", Settings: []warehouse.Setting{{Name: "kafka_topic_list", Value: topic}}}
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantFault(t *testing.T, err error, code fault.Code) {
	t.Helper()
	if fault.CodeOf(err) != code {
		t.Errorf("got error %v, want fault code %d", err, code)
	}
}
