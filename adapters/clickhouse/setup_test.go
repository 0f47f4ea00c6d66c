package clickhouse_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/streambuild/stb/adapters/clickhouse"
	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type values = map[string]plugin.Value

// configOf reaches server, with some attributes changed.
func configOf(server *testbed.Server, changes values) plugin.Config {
	config := plugin.Config{Values: values{
		"address": plugin.String(server.Address), "username": plugin.String(server.Username), "password": plugin.String(server.Password),
	}}
	for name, value := range changes {
		config.Values[name] = value
	}
	return config
}

func open(t *testing.T, config plugin.Config) warehouse.Warehouse {
	t.Helper()
	port, err := clickhouse.Plugin{}.Configure(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { must(t, port.Close()) })
	return port
}

// dial returns connections that no other test waits for.
func dial(t *testing.T, server *testbed.Server, settings ch.Settings) ch.Conn {
	t.Helper()
	conn, err := ch.Open(&ch.Options{
		Addr: []string{server.Address}, Auth: ch.Auth{Username: server.Username, Password: server.Password}, Settings: settings,
	})
	must(t, err)
	t.Cleanup(func() { must(t, conn.Close()) })
	return conn
}

// site is one test's database, with the adapter and a way around it. In its
// SQL, @name is a reference to a relation of that database.
type site struct {
	t        *testing.T
	server   *testbed.Server
	port     warehouse.Warehouse
	database string
	owner    string
}

func newSite(t *testing.T, statements ...string) *site {
	t.Helper()
	server := testbed.ClickHouse(t)
	s := &site{t: t, server: server, port: open(t, configOf(server, nil)), database: server.Database(t)}
	s.owner = strings.ReplaceAll(s.database, "_", "")
	s.exec("CREATE DATABASE " + s.database)
	s.exec(statements...)
	return s
}

// each runs a subtest for every item, in the same database.
func (s *site) each(items []string, run func(s *site, item string)) {
	for i, item := range items {
		s.t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Log(item)
			sub := *s
			sub.t = t
			run(&sub, item)
		})
	}
}

func (s *site) name(name string) warehouse.Name {
	return warehouse.Name{Database: s.database, Name: name}
}

func (s *site) query(sql string) sqltext.Query {
	var query sqltext.Query
	tokens := sqltext.Tokenize(sql)
	for i, token := range tokens {
		if i > 0 && tokens[i-1].Is("@") {
			query = append(query, sqltext.Part{Relation: s.name(token.Value())})
		} else if !token.Is("@") {
			query = append(query, sqltext.Part{Text: token.Text})
		}
	}
	return query
}

func (s *site) exec(statements ...string) {
	s.t.Helper()
	for _, sql := range statements {
		s.server.Exec(s.t, s.query(sql).String())
	}
}

// lines returns a query's rows, each with its values joined by blanks.
func (s *site) lines(sql string) []string {
	s.t.Helper()
	var lines []string
	for _, row := range s.server.Rows(s.t, s.query(sql).String()) {
		lines = append(lines, strings.Join(row, " "))
	}
	return lines
}

func (s *site) gives(sql string, want ...string) {
	s.t.Helper()
	equal(s.t, sql, s.lines(sql), want)
}

func (s *site) await(sql, want string) {
	s.t.Helper()
	testbed.Eventually(s.t, sql+" to give "+want, func() bool { return slices.Equal(s.lines(sql), []string{want}) })
}

func (s *site) try(ctx context.Context, op warehouse.Op) error {
	_, err := s.port.Execute(ctx, s.owner, op, nil)
	return err
}

func (s *site) execute(ops ...warehouse.Op) {
	s.t.Helper()
	for _, op := range ops {
		if err := s.try(s.t.Context(), op); err != nil {
			s.t.Fatalf("%T: %v", op, err)
		}
	}
}

func (s *site) read(sql string) (all warehouse.Rows, err error) {
	err = s.port.Query(s.t.Context(), s.database, s.query(sql), func(batch warehouse.Rows) error {
		all.Columns, all.Values = batch.Columns, append(all.Values, batch.Values...)
		return nil
	})
	return all, err
}

func (s *site) relation(name warehouse.Name) warehouse.Relation {
	s.t.Helper()
	snapshot, err := s.port.Snapshot(s.t.Context(), s.database, nil)
	must(s.t, err)
	i := slices.IndexFunc(snapshot.Relations, func(r warehouse.Relation) bool { return r.Name == name })
	if i < 0 {
		s.t.Fatalf("the snapshot has no %s", name)
	}
	return snapshot.Relations[i]
}

func (s *site) feed(target, sql string) warehouse.CreateFeed {
	return warehouse.CreateFeed{Name: s.name("mv_" + target), Target: s.name(target), Query: s.query(sql)}
}

func (s *site) drain(table string) warehouse.Drain {
	return warehouse.Drain{Tables: []warehouse.Name{s.name(table)}}
}

// boundary cuts the table "input" where it stands now.
func (s *site) boundary(lineage warehouse.Lineage, traced ...warehouse.Name) warehouse.Boundary {
	s.t.Helper()
	input := warehouse.Input{Table: s.name("input"), Columns: s.relation(s.name("input")).Columns, Lineage: lineage}
	survey, err := s.port.Survey(s.t.Context(), input, time.Time{})
	must(s.t, err)
	b := warehouse.Boundary{Scratch: s.name(warehouse.MetadataPrefix + "b"), Input: input, Cut: warehouse.Cut{Time: survey.Now}, Traced: traced}
	for _, p := range survey.Partitions {
		b.Cut.Offsets = append(b.Cut.Offsets, warehouse.Position{Partition: p.ID, Offset: p.Highest})
	}
	return b
}

// capture takes a sealed boundary to where it can be replayed.
func (s *site) capture(b warehouse.Boundary) {
	s.t.Helper()
	s.execute(s.drain("input"), warehouse.CaptureBoundary{Boundary: b}, s.drain("input"), warehouse.CloseBoundary{Boundary: b})
}

// quietBoundary returns a captured boundary that saw no traffic.
func (s *site) quietBoundary(lineage warehouse.Lineage) warehouse.Boundary {
	s.t.Helper()
	b := s.boundary(lineage)
	s.execute(warehouse.OpenBoundary{Boundary: b}, warehouse.SealBoundary{Boundary: b})
	s.capture(b)
	return b
}

// replay returns the replay of all of b through a query into the table "model".
func (s *site) replay(b warehouse.Boundary, sql string) warehouse.Replay {
	s.t.Helper()
	op := warehouse.Replay{Boundary: b, Into: s.name("model"), Query: s.query(sql), Threads: 2}
	columns, err := s.port.Describe(s.t.Context(), s.database, op.Query, nil)
	must(s.t, err)
	for _, column := range columns {
		op.Columns = append(op.Columns, column.Name)
	}
	return op
}

// replayInSlices runs op on each slice, and returns how many there were.
func (s *site) replayInSlices(op warehouse.Replay, sliceRows int64) int {
	s.t.Helper()
	history, err := s.port.Divide(s.t.Context(), op.Boundary, time.Time{}, sliceRows)
	must(s.t, err)
	op.Repeats = history.Repeats
	for _, op.Slice = range history.Slices {
		s.execute(op)
	}
	return len(history.Slices)
}

// kafkaTopic returns a consumer of a new topic, and a way to append a message.
func kafkaTopic(t *testing.T, broker *testbed.Broker, flushMilliseconds int) (warehouse.Consumer, func(string)) {
	topic := broker.Topic(t, 1)
	return warehouse.Consumer{Engine: "Kafka", Settings: []warehouse.Setting{
		{Name: "kafka_broker_list", Value: strings.Join(broker.Brokers, ",")},
		{Name: "kafka_topic_list", Value: topic},
		{Name: "kafka_group_name", Value: topic},
		{Name: "kafka_format", Value: "RawBLOB"},
		{Name: "kafka_flush_interval_ms", Value: fmt.Sprint(flushMilliseconds)},
		{Name: "kafka_poll_timeout_ms", Value: "100"},
	}}, func(message string) { broker.Produce(t, topic, 0, message) }
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// fails checks that err has the given class and says the given words.
func fails(t *testing.T, err error, code fault.Code, words string) {
	t.Helper()
	if err == nil || fault.CodeOf(err) != code || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v of class %v, want %q of class %v", err, fault.CodeOf(err), words, code)
	}
}
