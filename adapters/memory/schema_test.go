package memory_test

import (
	"context"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/streambuild/stb/adapters/clickhouse"
	"github.com/streambuild/stb/adapters/file"
	"github.com/streambuild/stb/adapters/kafka"
	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/adapters/postgres"
	"github.com/streambuild/stb/adapters/sqlaudit"
	"github.com/streambuild/stb/adapters/sqlite"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestSchemasAreThoseOfTheRealPlugins(t *testing.T) {
	w := memory.New()
	sameSchema(t, clickhouse.Plugin{}, w.Warehouse)
	sameSchema(t, kafka.Plugin{}, w.Source)
	sameSchema(t, file.Plugin{}, w.Source)
	sameSchema(t, sqlite.Plugin{}, w.Store)
	sameSchema(t, postgres.Plugin{}, w.Store)
	sameSchema(t, sqlaudit.Plugin{}, w.Audit)
}

func sameSchema[T plugin.Instance](t *testing.T, original plugin.Plugin[T], find func(context.Context, string) (plugin.Plugin[T], error)) {
	identity, err := original.Identify(t.Context())
	must(t, err)
	standIn, err := find(t.Context(), identity.Name)
	must(t, err)
	want, err := original.Describe(t.Context())
	must(t, err)
	got, err := standIn.Describe(t.Context())
	must(t, err)
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(plugin.Attribute{}, "Description"), cmpopts.IgnoreFields(plugin.Block{}, "Description")); diff != "" {
		t.Errorf("the schema of %s (-real +memory):\n%s", identity.Name, diff)
	}
}

func TestTheDefaultGroupIsThatOfTheRealPlugin(t *testing.T) {
	group := func(p plugin.Plugin[source.Source]) string {
		stream, err := p.Configure(t.Context(), plugin.Config{Values: map[string]plugin.Value{
			"brokers": plugin.Strings{"localhost:9092"}, "topic": plugin.String("orders"),
		}})
		must(t, err)
		landing, err := stream.Landing(t.Context(), source.Scope{Project: "my shop", Database: "a.b", Source: "größe"})
		must(t, err)
		i := slices.IndexFunc(landing.Consumer.Settings, func(s warehouse.Setting) bool { return s.Name == "kafka_group_name" })
		return landing.Consumer.Settings[i].Value
	}
	standIn, err := memory.New().Source(t.Context(), "kafka")
	must(t, err)
	if got, want := group(standIn), group(kafka.Plugin{}); got != want {
		t.Errorf("the group is %q, want %q", got, want)
	}
}
