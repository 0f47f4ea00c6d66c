package client_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/plugins/internal/client"
	"github.com/streambuild/stb/plugins/internal/server"
	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/porttest"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

const database = "shop"

func TestWarehouseContract(t *testing.T) {
	world, databases := memory.New(), 0
	p, err := world.Warehouse(t.Context(), "clickhouse")
	must(t, err)
	porttest.Warehouse(t, porttest.WarehouseHarness{
		Plugin:  client.Warehouse(serve(t, p, server.Warehouse)),
		Config:  addressed("127.0.0.1:9000"),
		Invalid: addressed(""),
		Database: func(_ *testing.T, suffix string) string {
			databases++
			return fmt.Sprintf("db%d%s", databases, suffix)
		},
		Insert: func(t *testing.T, table warehouse.Name, rows []porttest.Row) {
			must(t, world.Insert(table, wire.Each(rows, memoryRow)...))
		},
		BeginInsert: func(_ *testing.T, table warehouse.Name, rows []porttest.Row) func() error {
			return world.BeginInsert(table, wire.Each(rows, memoryRow)...).Finish
		},
		Topic: func(t *testing.T) (warehouse.Consumer, func(string)) {
			consumer := warehouse.Consumer{Engine: "Kafka", Settings: []warehouse.Setting{{Name: "kafka_topic_list", Value: t.Name()}}}
			return consumer, func(message string) { world.Produce(t.Name(), memory.Row{Message: message}) }
		},
	})
}

func TestSourceContract(t *testing.T) {
	world := memory.New()
	w := claimedWarehouse(t, world)
	p, err := world.Source(t.Context(), "kafka")
	must(t, err)
	reading := func(topic string) plugin.Config {
		return plugin.Config{Values: map[string]plugin.Value{"brokers": plugin.Strings{"127.0.0.1:9092"}, "topic": plugin.String(topic)}}
	}
	porttest.Source(t, porttest.SourceHarness{
		Plugin:  client.Source(serve(t, p, server.Source)),
		Invalid: reading(""),
		Missing: reading("missing"),
		Stream: func(t *testing.T, partitions int) porttest.Stream {
			world.CreateTopic(t.Name(), partitions)
			return porttest.Stream{
				Config: reading(t.Name()),
				Produce: func(partition int32, message string) {
					world.Produce(t.Name(), memory.Row{Message: message, Partition: int64(partition)})
				},
				Consume: func(landing source.Landing) { land(t, w, *landing.Consumer) },
			}
		},
	})
}

func TestAuditContract(t *testing.T) {
	world := memory.New()
	w := claimedWarehouse(t, world)
	p, err := world.Audit(t.Context(), "sql")
	must(t, err)
	reader := readerFunc(func(ctx context.Context, query sqltext.Query) (all warehouse.Rows, err error) {
		err = w.Query(ctx, database, query, func(batch warehouse.Rows) error {
			all = warehouse.Rows{Columns: batch.Columns, Values: append(all.Values, batch.Values...)}
			return nil
		})
		return all, err
	})
	porttest.Audit(t, porttest.AuditHarness{
		Plugin: client.Audit(serve(t, p, server.Audit)),
		Seed: func(t *testing.T, violations int) (plugin.Config, audit.Reader) {
			table := relation(t, "orders")
			world.Add(warehouse.Relation{Name: table, Columns: warehouse.LandingColumns()})
			world.ScriptViolations("not_null(id)", int64(violations))
			return plugin.Config{Values: map[string]plugin.Value{
				"model":    plugin.Query{{Relation: table}},
				"not_null": plugin.Strings{"id"},
				"unique":   plugin.Strings{"id"},
			}}, reader
		},
	})
}

func claimedWarehouse(t *testing.T, world *memory.World) warehouse.Warehouse {
	p, err := world.Warehouse(t.Context(), "clickhouse")
	must(t, err)
	w, err := p.Configure(t.Context(), addressed("127.0.0.1:9000"))
	must(t, err)
	must(t, w.Claim(t.Context(), database, warehouse.Owner{ID: "owner"}))
	return w
}

func land(t *testing.T, w warehouse.Warehouse, consumer warehouse.Consumer) {
	reader, landing := relation(t, "reader"), relation(t, "landing")
	for _, op := range []warehouse.Op{
		warehouse.CreateLanding{Name: landing},
		warehouse.CreateConsumer{Name: reader, Consumer: consumer},
		warehouse.CreateLandingFeed{Name: relation(t, "feed"), Consumer: reader, Landing: landing},
	} {
		_, err := w.Execute(t.Context(), "owner", op, nil)
		must(t, err)
	}
}

func relation(t *testing.T, name string) warehouse.Name {
	return warehouse.Name{Database: database, Name: t.Name() + "_" + name}
}

func addressed(address string) plugin.Config {
	return plugin.Config{Values: map[string]plugin.Value{"address": plugin.String(address)}}
}

func memoryRow(r porttest.Row) memory.Row {
	return memory.Row{Message: r.Message, Partition: int64(r.Partition), Offset: r.Offset, Time: r.Time, Arrival: r.Arrival}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
