package clickhouse_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/streambuild/stb/adapters/clickhouse"
	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/plugins/host"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/porttest"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestContract(t *testing.T) {
	t.Parallel()
	porttest.Warehouse(t, harness(t, clickhouse.Plugin{}))
}

func TestContractAcrossGRPC(t *testing.T) {
	t.Parallel()
	plugins := host.New(host.Options{Dirs: []string{filepath.Dir(testbed.Program(t, "stb-warehouse-clickhouse"))}})
	t.Cleanup(plugins.Close)
	remote, err := plugins.Warehouse(t.Context(), "clickhouse")
	must(t, err)
	porttest.Warehouse(t, harness(t, remote))
}

func harness(t *testing.T, p plugin.Plugin[warehouse.Warehouse]) porttest.WarehouseHarness {
	server := testbed.ClickHouse(t)
	writer := dial(t, server, ch.Settings{"async_insert": 0})
	return porttest.WarehouseHarness{
		Plugin:  p,
		Config:  configOf(server, nil),
		Invalid: configOf(server, values{"address": plugin.String("no port")}),
		Database: func(t *testing.T, suffix string) string {
			name := server.Database(t) + suffix
			t.Cleanup(func() { server.Exec(t, "DROP DATABASE IF EXISTS "+sqltext.QuoteIdentifier(name)) })
			return name
		},
		Insert: func(t *testing.T, table warehouse.Name, rows []porttest.Row) {
			must(t, writer.Exec(t.Context(), "INSERT INTO "+table.String()+" VALUES "+tuples(rows)))
		},
		BeginInsert: func(t *testing.T, table warehouse.Name, rows []porttest.Row) func() error {
			batch, err := writer.PrepareBatch(t.Context(), "INSERT INTO "+table.String())
			must(t, err)
			for _, r := range rows {
				must(t, batch.Append(r.Message, r.Partition, r.Offset, r.Time, r.Arrival))
			}
			return batch.Send
		},
		Topic: func(t *testing.T) (warehouse.Consumer, func(string)) { return kafkaTopic(t, testbed.Kafka(t), 200) },
	}
}

func tuples(rows []porttest.Row) string {
	instant := func(t time.Time) string {
		if t.IsZero() {
			return "NULL"
		}
		return t.UTC().Format("'2006-01-02 15:04:05.000'")
	}
	var spelled []string
	for _, r := range rows {
		spelled = append(spelled, fmt.Sprintf("(%s, %d, %d, %s, %s)",
			sqltext.QuoteString(r.Message), r.Partition, r.Offset, instant(r.Time), instant(r.Arrival)))
	}
	return strings.Join(spelled, ", ")
}
