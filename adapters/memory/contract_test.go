package memory_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/porttest"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestWarehouseContract(t *testing.T) {
	for _, canPause := range []bool{true, false} {
		t.Run(fmt.Sprintf("CanPause=%t", canPause), func(t *testing.T) {
			w, databases := memory.New(), 0
			w.SetServer(warehouse.Server{Version: "1", Cores: 1, CanPause: canPause})
			p, err := w.Warehouse(t.Context(), "clickhouse")
			must(t, err)
			porttest.Warehouse(t, porttest.WarehouseHarness{
				Plugin: p, Config: addressed("127.0.0.1:9000"), Invalid: addressed(""),
				Database: func(_ *testing.T, suffix string) string {
					databases++
					return fmt.Sprintf("db%d%s", databases, suffix)
				},
				Insert: func(t *testing.T, table warehouse.Name, rows []porttest.Row) {
					must(t, w.Insert(table, converted(rows)...))
				},
				BeginInsert: func(_ *testing.T, table warehouse.Name, rows []porttest.Row) func() error {
					return w.BeginInsert(table, converted(rows)...).Finish
				},
				Topic: func(t *testing.T) (warehouse.Consumer, func(string)) {
					return consumerOf(t.Name()), func(message string) { w.Produce(t.Name(), memory.Row{Message: message}) }
				},
			})
		})
	}
}

func converted(rows []porttest.Row) []memory.Row {
	var all []memory.Row
	for _, r := range rows {
		all = append(all, memory.Row{Message: r.Message, Partition: int64(r.Partition), Offset: r.Offset, Time: r.Time, Arrival: r.Arrival})
	}
	return all
}

func TestSourceContract(t *testing.T) {
	b := newBench(t)
	p, err := b.Source(t.Context(), "kafka")
	must(t, err)
	reading := func(topic string) plugin.Config {
		return plugin.Config{Values: map[string]plugin.Value{"brokers": plugin.Strings{"127.0.0.1:9092"}, "topic": plugin.String(topic)}}
	}
	porttest.Source(t, porttest.SourceHarness{
		Plugin: p, Invalid: reading(""), Missing: reading("missing"),
		Stream: func(t *testing.T, partitions int) porttest.Stream {
			b.CreateTopic(t.Name(), partitions)
			return porttest.Stream{
				Config: reading(t.Name()),
				Produce: func(partition int32, message string) {
					b.Produce(t.Name(), memory.Row{Message: message, Partition: int64(partition)})
				},
				Consume: func(landing source.Landing) { b.land(*landing.Consumer) },
			}
		},
	})
}

func TestAuditContract(t *testing.T) {
	b := newBench(t)
	p, err := b.Audit(t.Context(), "sql")
	must(t, err)
	porttest.Audit(t, porttest.AuditHarness{
		Plugin: p,
		Seed: func(t *testing.T, violations int) (plugin.Config, audit.Reader) {
			b.ScriptViolations("not_null(id)", int64(violations))
			return plugin.Config{Values: map[string]plugin.Value{
				"model":           plugin.Query{{Relation: b.table(t.Name())}},
				"not_null":        plugin.Strings{"id"},
				"unique":          plugin.Strings{"id"},
				"accepted_values": plugin.StringLists{"region": {"eu", "us"}},
			}}, b
		},
	})
}

// Read makes the bench an audit.Reader.
func (b bench) Read(ctx context.Context, query sqltext.Query) (result warehouse.Rows, err error) {
	err = b.port.Query(ctx, database, query, func(rows warehouse.Rows) error {
		result = rows
		return nil
	})
	return result, err
}
