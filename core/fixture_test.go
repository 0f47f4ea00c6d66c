package core_test

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// TestMain fixes the properties' seed. -rapid.seed=0 picks a fresh one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

const (
	database = "shop"
	root     = `
project "shop" { default_target = "dev" }
target "dev" { database = "shop" }
`
)

// epoch is the time of the oldest rows: a day before a new world's clock.
var epoch = time.Date(2025, time.December, 31, 0, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return epoch.Add(time.Duration(n) * time.Minute) }

func named(name string) warehouse.Name { return warehouse.Name{Database: database, Name: name} }

var errBroken = fault.New(fault.Unreachable, "the connection broke")

// tester is what *testing.T and *rapid.T have in common.
type tester interface {
	Helper()
	Context() context.Context
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// site is a project folder with a world to apply it to. Each command opens a
// session of its own, as a process would.
type site struct {
	*memory.World
	t       tester
	files   fstest.MapFS
	ids     atomic.Int64
	user    string // the actor
	gone    bool   // whether every process has ended
	hurried bool   // whether even a long wait ends at once
}

func newSite(t tester) *site {
	return &site{World: memory.New(), t: t, user: "operator", files: fstest.MapFS{schema.RootFile: {Data: []byte(root)}}}
}

// write replaces the file NAME.stb.hcl.
func (s *site) write(name string, blocks ...string) {
	s.files[name+".stb.hcl"] = &fstest.MapFile{Data: []byte(strings.Join(blocks, "\n"))}
}

// pipeline replaces a pipeline, which has a file to itself.
func (s *site) pipeline(name string, members ...string) {
	s.write(name, block(fmt.Sprintf("pipeline %q", name), members...))
}

func block(header string, lines ...string) string {
	return header + " {\n" + strings.Join(lines, "\n") + "\n}"
}

func model(name, sql string, attributes ...string) string {
	return block(fmt.Sprintf("model %q", name), append(attributes, fmt.Sprintf("sql = %q", sql))...)
}

func view(name, sql string) string {
	return block(fmt.Sprintf("view %q", name), fmt.Sprintf("sql = %q", sql))
}

// from returns a query that is driven by one input and joins the others.
func from(driver string, sides ...string) string {
	sql := "SELECT * FROM ${" + driver + "}"
	for _, side := range sides {
		sql += " JOIN ${reference(" + side + ")} USING message"
	}
	return sql
}

func kafka(name, topic string, attributes ...string) string {
	return block(fmt.Sprintf(`source "kafka" %q`, name), append(attributes, `brokers = ["broker:9092"]`, fmt.Sprintf("topic = %q", topic))...)
}

// adopt creates a table with the lineage of a mode, and returns its source block.
func (s *site) adopt(name string, mode schema.ReplayMode) string {
	columns := []warehouse.Column{{Name: "message", Type: "String"}}
	replay := []string{fmt.Sprintf("mode = %q", mode)}
	add := func(attribute, typ string) {
		columns = append(columns, warehouse.Column{Name: "_replay_" + attribute, Type: typ})
		replay = append(replay, fmt.Sprintf(`%s = "_replay_%s"`, attribute, attribute))
	}
	add("timestamp", "DateTime64(3)")
	switch mode {
	case schema.ReplayOffsets:
		add("partition", "Int32")
		add("offset", "Int64")
	case schema.ReplayCursor:
		add("cursor", "UInt64")
	}
	s.Add(warehouse.Relation{Name: named(name), Columns: columns})
	return block(fmt.Sprintf(`source "table" %q`, name), fmt.Sprintf("table = %q", name), block("replay", replay...))
}

func (s *site) open() *core.Session {
	return core.Open(core.Environment{
		Files: s.files, Plugins: s.World, Now: s.Now, NewID: func() string { return fmt.Sprint("run", s.ids.Add(1)) },
		Embedded: func(context.Context) (plugin.Config, error) { return engine(), nil },
		LocalStore: func(context.Context) (plugin.Config, error) {
			return plugin.Config{Values: map[string]plugin.Value{"path": plugin.String("control.db")}}, nil
		},
		After: s.after, Random: rand.Reader,
		Gone:  func(string, int) bool { return s.gone },
		Actor: core.Actor{User: s.user, Host: "workstation", PID: 42},
	})
}

// after ends a short wait, such as a backoff, at once, and a heartbeat's never.
func (s *site) after(wait time.Duration) <-chan time.Time {
	if s.hurried || wait < 2*time.Second {
		return time.After(0)
	}
	return nil
}

func engine() plugin.Config {
	return plugin.Config{Values: map[string]plugin.Value{"address": plugin.String("engine:9000")}}
}

func selecting(selectors ...string) core.Request { return core.Request{Select: selectors} }

func approveAll(*core.Plan) error { return nil }

func (s *site) try(request core.Request) (*core.Result, error) {
	return s.open().Apply(s.t.Context(), request, approveAll, func(core.Event) {})
}

func (s *site) apply(request core.Request) *core.Result {
	s.t.Helper()
	result, err := s.try(request)
	s.must(err)
	return result
}

func (s *site) plan(request core.Request) *core.Plan {
	s.t.Helper()
	plan, err := s.open().Plan(s.t.Context(), request)
	s.must(err)
	return plan
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("unexpected error: %v", err)
	}
}

// refuses checks that an apply fails with a finding, and has changed nothing.
func (s *site) refuses(request core.Request, code string, fragments ...string) schema.Diagnostic {
	s.t.Helper()
	before := s.snapshot()
	_, err := s.try(request)
	findings, ok := errors.AsType[schema.Diagnostics](err)
	if !ok || !findings.HasErrors() {
		s.t.Fatalf("got %v, want a refusal with the code %s", err, code)
	}
	same(s.t, "the catalog after a refusal", s.snapshot(), before)
	return finds(s.t, findings, code, fragments...)
}

// finds returns the first finding with a code, and checks what it says.
func finds(t tester, findings schema.Diagnostics, code string, fragments ...string) schema.Diagnostic {
	t.Helper()
	i := slices.IndexFunc(findings, func(d schema.Diagnostic) bool { return d.Code == code })
	if i < 0 {
		t.Fatalf("no finding has the code %q: %+v", code, []schema.Diagnostic(findings))
	}
	says(t, findings[i].Summary+"\n"+findings[i].Detail, fragments...)
	return findings[i]
}

func says(t tester, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("%q is missing from:\n%s", fragment, text)
		}
	}
}

func same[T any](t tester, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// server reaches the warehouse behind the core's back.
func (s *site) server() warehouse.Warehouse {
	found, err := s.Warehouse(s.t.Context(), "clickhouse")
	s.must(err)
	server, err := found.Configure(s.t.Context(), engine())
	s.must(err)
	return server
}

func (s *site) execute(op warehouse.Op) {
	_, err := s.server().Execute(s.t.Context(), "byhand", op, nil)
	s.must(err)
}

func (s *site) snapshot() warehouse.Snapshot {
	snapshot, err := s.server().Snapshot(s.t.Context(), database, nil)
	s.must(err)
	return snapshot
}

// relation returns a live relation, or the zero one.
func (s *site) relation(name string) warehouse.Relation {
	for _, r := range s.snapshot().Relations {
		if r.Name == named(name) {
			return r
		}
	}
	return warehouse.Relation{}
}

// messages returns a table's messages, sorted.
func (s *site) messages(table string) []string {
	var messages []string
	for _, row := range s.Rows(named(table)) {
		messages = append(messages, row.Message)
	}
	slices.Sort(messages)
	return messages
}

func (s *site) holds(table string, messages ...string) {
	s.t.Helper()
	same(s.t, "the rows of "+table, s.messages(table), messages)
}

// leftovers lists the lock, the records of pauses and all temporary relations.
func (s *site) leftovers() []string {
	var names []string
	for _, r := range s.snapshot().Relations {
		if name := r.Name.Name; strings.HasPrefix(name, warehouse.MetadataPrefix) && !strings.HasSuffix(name, "fingerprints") && !strings.HasSuffix(name, "ownership") {
			names = append(names, name)
		}
	}
	return names
}

// isTidy checks that stb has left nothing behind and has broken no writer.
func (s *site) isTidy() {
	s.t.Helper()
	same(s.t, "leftovers", s.leftovers(), nil)
	if err := errors.Join(s.FailedInserts()...); err != nil {
		s.t.Errorf("writers failed: %v", err)
	}
}

func is[Op warehouse.Op](call memory.Call) bool {
	_, ok := call.Op.(Op)
	return ok
}

func calls(method string) func(memory.Call) bool {
	return func(call memory.Call) bool { return call.Method == method }
}

// before runs act ahead of each call that matches.
func (s *site) before(matches func(memory.Call) bool, act func()) {
	s.Intercept(func(call memory.Call) memory.Failure {
		if matches(call) {
			act()
		}
		return memory.Failure{}
	})
}

// fail breaks each call that matches.
func (s *site) fail(matches func(memory.Call) bool, when memory.Moment) {
	s.Intercept(func(call memory.Call) memory.Failure {
		if matches(call) {
			return memory.Failure{Err: errBroken, When: when}
		}
		return memory.Failure{}
	})
}
