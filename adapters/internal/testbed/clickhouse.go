package testbed

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/adapters/engine"
)

const clickHouseVariable = "STB_TEST_CLICKHOUSE"

// Server is a running ClickHouse, with a connection to it.
type Server struct {
	// Address is the host:port of the native protocol, HTTPAddress that of HTTP.
	Address, HTTPAddress string
	Username, Password   string

	conn driver.Conn
}

var shared struct {
	sync.Mutex
	server *Server
}

// ClickHouse returns the server that all tests of this binary share: the one
// that STB_TEST_CLICKHOUSE names, or else an engine started on first use.
// Tests keep apart by each working in a Database.
func ClickHouse(t testing.TB) *Server {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.server != nil {
		return shared.server
	}
	if address := os.Getenv(clickHouseVariable); address != "" {
		shared.server = connect(t, externalServer(t, address))
		return shared.server
	}
	requireMain(t)
	status, err := engine.Engine{Dir: filepath.Join(root, "engine"), Program: Program(t, "stb-engine")}.Start(t.Context())
	must(t, err)
	shared.server = connect(t, status)
	return shared.server
}

// externalServer reads clickhouse://user:password@host:port?http_port=8123.
func externalServer(t testing.TB, address string) engine.Status {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "clickhouse" || u.Port() == "" {
		t.Fatalf("%s must look like clickhouse://user:password@host:9000", clickHouseVariable)
	}
	httpPort := u.Query().Get("http_port")
	if httpPort == "" {
		httpPort = "8123"
	}
	password, _ := u.User.Password()
	return engine.Status{
		Address:     u.Host,
		HTTPAddress: net.JoinHostPort(u.Hostname(), httpPort),
		Username:    u.User.Username(),
		Password:    password,
	}
}

// Connect returns a connection to a running engine, closed when the test ends.
func Connect(t testing.TB, status engine.Status) *Server {
	t.Helper()
	server := connect(t, status)
	t.Cleanup(func() { must(t, server.conn.Close()) })
	return server
}

func connect(t testing.TB, status engine.Status) *Server {
	t.Helper()
	conn, err := clickhouse.Open(&clickhouse.Options{
		Addr:         []string{status.Address},
		Auth:         clickhouse.Auth{Username: status.Username, Password: status.Password},
		MaxOpenConns: 32,
		// A test reads what it has just written.
		Settings: clickhouse.Settings{"async_insert": 0},
	})
	must(t, err)
	must(t, conn.Ping(t.Context()))
	return &Server{
		Address: status.Address, HTTPAddress: status.HTTPAddress,
		Username: status.Username, Password: status.Password,
		conn: conn,
	}
}

// Conn returns the connection pool, for what the other methods cannot do.
func (s *Server) Conn() driver.Conn { return s.conn }

// Database returns a name that no database has. It does not create one, but
// drops it when the test ends, and before the test's brokers close.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	name := freshName()
	databases.Lock()
	defer databases.Unlock()
	databases.drops[t] = append(databases.drops[t], func() { s.Exec(t, "DROP DATABASE IF EXISTS "+name+" SYNC") })
	t.Cleanup(func() { dropDatabases(t) })
	return name
}

// databases holds, for each test, the drops that it still owes.
var databases = struct {
	sync.Mutex
	drops map[testing.TB][]func()
}{drops: make(map[testing.TB][]func())}

// dropDatabases drops those of a test, the newest first.
func dropDatabases(t testing.TB) {
	databases.Lock()
	drops := databases.drops[t]
	delete(databases.drops, t)
	databases.Unlock()
	for _, drop := range slices.Backward(drops) {
		drop()
	}
}

// Exec runs a statement that must succeed. Like Rows and Value, it also works
// in a clean-up function, when the test's context has ended.
func (s *Server) Exec(t testing.TB, sql string) {
	t.Helper()
	if err := s.conn.Exec(context.WithoutCancel(t.Context()), sql); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

// Rows runs a query that must succeed. Each value is as fmt prints the driver's
// Go type, or "NULL"; toString in the query gives ClickHouse's own spelling.
func (s *Server) Rows(t testing.TB, sql string) [][]string {
	t.Helper()
	table, err := s.query(context.WithoutCancel(t.Context()), sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return table
}

// Value runs a query that must give one row of one column.
func (s *Server) Value(t testing.TB, sql string) string {
	t.Helper()
	table := s.Rows(t, sql)
	if len(table) != 1 || len(table[0]) != 1 {
		t.Fatalf("%s: got %q, want one value", sql, table)
	}
	return table[0][0]
}

func (s *Server) query(ctx context.Context, sql string) ([][]string, error) {
	rows, err := s.conn.Query(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }() // It repeats rows.Err.
	var table [][]string
	for rows.Next() {
		row, err := scanText(rows)
		if err != nil {
			return nil, err
		}
		table = append(table, row)
	}
	return table, rows.Err()
}

func scanText(rows driver.Rows) ([]string, error) {
	var targets []any
	for _, column := range rows.ColumnTypes() {
		targets = append(targets, reflect.New(column.ScanType()).Interface())
	}
	if err := rows.Scan(targets...); err != nil {
		return nil, err
	}
	row := make([]string, len(targets))
	for i, target := range targets {
		row[i] = text(reflect.ValueOf(target))
	}
	return row, nil
}

func text(value reflect.Value) string {
	if value.Kind() != reflect.Pointer {
		return fmt.Sprint(value)
	}
	if value.IsNil() {
		return "NULL"
	}
	if stringer, ok := value.Interface().(fmt.Stringer); ok {
		return stringer.String()
	}
	return text(value.Elem())
}
