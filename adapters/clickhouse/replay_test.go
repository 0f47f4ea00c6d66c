package clickhouse_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/warehouse"
)

const numbered = "CREATE TABLE @input (n Int64) ENGINE = MergeTree ORDER BY n"

var byNumber = warehouse.Lineage{Offset: "n"}

func TestReplayAgreesWithTheFeed(t *testing.T) {
	t.Parallel()
	newSite(t).each([]string{
		"SELECT n * 2 AS b, n AS a FROM @input",
		"SELECT -n AS a, n AS b FROM (SELECT -n AS n FROM @input) -- the end",
		"WITH base AS (SELECT n FROM @input WHERE n > 0), 3 AS k SELECT n AS a, k AS b FROM base; /* done */",
		"(SELECT n AS a, n > 1 ? 5 : 6 AS b FROM @input)",
		"SELECT i.n AS a, s.n AS b FROM @input i LEFT JOIN side AS s ON i.n = s.n SETTINGS join_use_nulls = 1 # why",
		"SELECT input.n AS a, @input.n AS b FROM @input JOIN @side ON input.n = side.n;",
		"SELECT n AS a, b FROM @input ARRAY JOIN [1, 2] AS b WHERE n NOT IN @side",
		"SELECT n AS a, length(‘; '’) AS “b” FROM @input",
	}, func(outer *site, sql string) {
		s := newSite(outer.t, numbered, "CREATE TABLE @side ENGINE = Memory AS SELECT toInt64(1) AS n",
			"CREATE TABLE @model (a Int64, b Nullable(Int64)) ENGINE = Memory", "CREATE TABLE @live AS @model")
		s.execute(s.feed("live", sql))
		s.exec("INSERT INTO @input SELECT * FROM numbers(4)")
		s.replayInSlices(s.replay(s.quietBoundary(byNumber), sql), 2)
		live := s.lines("SELECT * FROM @live ORDER BY ALL")
		equal(s.t, "the feed wrote rows", len(live) > 0, true)
		s.gives("SELECT * FROM @model ORDER BY ALL", live...)
	})
}

func TestReplayFiltersBeneathAShadowingAlias(t *testing.T) {
	s := newSite(t, numbered, "INSERT INTO @input SELECT * FROM numbers(10)", "CREATE TABLE @model AS @input")
	s.replayInSlices(s.replay(s.quietBoundary(byNumber), "SELECT n + 100 AS n FROM @input"), 3)
	s.gives("SELECT count(), min(n), max(n) FROM @model", "10 100 109")
}

func TestReplayFillsManyPartitions(t *testing.T) {
	s := newSite(t, numbered, "INSERT INTO @input SELECT * FROM numbers(150)",
		"CREATE TABLE @model (day Date) ENGINE = MergeTree PARTITION BY day ORDER BY day")
	s.execute(s.replay(s.quietBoundary(byNumber), "SELECT toDate(n) AS day FROM @input"))
	s.gives("SELECT count() FROM @model", "150")
}

func TestReplayKeepsIdenticalBlocks(t *testing.T) {
	s := newSite(t, numbered, "INSERT INTO @input SELECT * FROM numbers(4)",
		"CREATE TABLE @model (one UInt8) ENGINE = MergeTree ORDER BY one SETTINGS non_replicated_deduplication_window = 100",
		"CREATE TABLE @next AS @model")
	s.execute(s.feed("next", "SELECT one FROM @model"))
	op := s.replay(s.quietBoundary(byNumber), "SELECT 1 AS one FROM @input ORDER BY ALL")
	s.execute(op, op)
	s.gives("SELECT count(), (SELECT count() FROM @next) FROM @model", "8 8")
}

func TestSlicesFitUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	s := newSite(t, numbered, "INSERT INTO @input SELECT * FROM numbers(2000000)",
		"CREATE TABLE @model (seen AggregateFunction(uniqExact, String)) ENGINE = Null")
	op := s.replay(s.quietBoundary(byNumber), "SELECT uniqExactState(toString(n)) AS seen FROM @input")
	op.Settings = []warehouse.Setting{{Name: "max_memory_usage", Value: "50000000"}}
	fails(t, s.try(t.Context(), op), fault.Rejected, "error 241")
	equal(t, "slices", s.replayInSlices(op, 100_000), 20)
}

func TestReplayTellsRepeatsFromReusedOffsets(t *testing.T) {
	s := newSite(t, "CREATE TABLE @model (message String) ENGINE = Memory")
	s.execute(warehouse.CreateLanding{Name: s.name("input")})
	s.exec(`INSERT INTO @input (message, _replay_partition, _replay_offset, _replay_timestamp, _replay_landed_at) VALUES
		('twice', 0, 0, 1, 10), ('twice', 0, 0, 1, 20), ('old topic', 0, 1, 2, 10), ('new topic', 0, 1, 3, 30),
		('timeless', 0, 2, 10, 10), ('timeless', 0, 2, 20, 20), ('sent again', 0, 3, 4, 10), ('sent again', 0, 3, 5, 30), ('twice', 1, 0, 1, 10)`)
	b := s.quietBoundary(warehouse.Lineage{
		Partition: warehouse.ColumnPartition, Offset: warehouse.ColumnOffset, Time: warehouse.ColumnTimestamp, Arrival: warehouse.ColumnLandedAt,
	})
	b.Input.Messages = true
	op := s.replay(b, "SELECT message FROM @input")
	for _, op.Ordered = range []bool{false, true} {
		s.execute(warehouse.Truncate{Name: op.Into})
		s.replayInSlices(op, 4)
		s.gives("SELECT message, count() FROM @model GROUP BY ALL ORDER BY ALL", "new topic 1", "old topic 1", "sent again 2", "timeless 1", "twice 2")
	}
}

func TestOrderedReplayKeepsTheLastRow(t *testing.T) {
	s := newSite(t, "CREATE TABLE @input (n Int64) ENGINE = MergeTree ORDER BY cityHash64(n)", "INSERT INTO @input SELECT * FROM numbers(200000)",
		"CREATE TABLE @model (key UInt8, n Int64) ENGINE = ReplacingMergeTree ORDER BY key")
	op := s.replay(s.quietBoundary(byNumber), "SELECT n % 2 AS key, n FROM @input")
	op.Ordered = true
	s.replayInSlices(op, 100_000)
	s.gives("SELECT n FROM @model FINAL ORDER BY key", "199998", "199999")
}

func TestEveryKindOfLineageReplaysEveryRow(t *testing.T) {
	t.Parallel()
	const times = "('2020-01-01'), ('2020-01-02'), ('2020-01-03'), ('2100-01-01')"
	byTime := warehouse.Lineage{Time: "c"}
	for _, c := range []struct {
		typ, rows string
		lineage   warehouse.Lineage
	}{
		{"Date", times, byTime},
		{"Nullable(Date32)", times + ", (NULL), ('1950-01-01')", byTime},
		{"DateTime('Asia/Kathmandu')", times, byTime},
		{"Nullable(DateTime64(9))", times + ", (NULL), ('2020-01-02 00:00:00.000000001')", byTime},
		{"Nullable(DateTime)", "(NULL), (NULL), (NULL)", byTime},
		{"Nullable(Int32)", "(-1), (NULL), (3), (4), (5)", warehouse.Lineage{Offset: "c"}},
		{"Nullable(UInt8)", "(0), (NULL), (3), (4), (255)", warehouse.Lineage{Partition: "c", Offset: "c"}},
		{"UInt64", "(0), (1), (9223372036854775807), (18446744073709551615)", warehouse.Lineage{Offset: "c"}},
	} {
		t.Run(c.typ, func(t *testing.T) {
			s := newSite(t, "CREATE TABLE @input (c "+c.typ+") ENGINE = MergeTree ORDER BY ()", "CREATE TABLE @model AS @input", "INSERT INTO @input VALUES "+c.rows)
			s.replayInSlices(s.replay(s.quietBoundary(c.lineage), "SELECT * FROM @input"), 2)
			s.gives("SELECT toString(c) FROM @model ORDER BY c", s.lines("SELECT toString(c) FROM @input ORDER BY c")...)
		})
	}
}

func TestRowsWithComputedColumnsAreRecognized(t *testing.T) {
	s := newSite(t, `CREATE TABLE @input (n Int64, luck UInt32 DEFAULT rand(), stamp UUID MATERIALIZED generateUUIDv4(), twice Int64 ALIAS n * 2,
		raw String EPHEMERAL '', doc JSON, tags Map(String, LowCardinality(String))) ENGINE = MergeTree ORDER BY n`,
		"CREATE TABLE @model (n Int64, luck UInt32, twice Int64) ENGINE = Memory")
	const sql, insert = "SELECT n, luck, twice FROM @input", `INSERT INTO @input (n, doc, tags) SELECT %d, '{"b": 1, "a": null}', map('k', 'v')`
	s.exec(fmt.Sprintf(insert, 1))
	b := s.boundary(byNumber, s.name("model"))
	for i, op := range []warehouse.Op{warehouse.OpenBoundary{Boundary: b}, s.feed("model", sql), warehouse.SealBoundary{Boundary: b}} {
		s.execute(op)
		s.exec(fmt.Sprintf(insert, i+2))
	}
	s.capture(b)
	s.execute(s.replay(b, sql))
	s.gives("SELECT * FROM @model ORDER BY n", s.lines(sql+" ORDER BY n")...)
}

// endlessReplay starts a replay that would take minutes, and returns once it runs.
func endlessReplay(ctx context.Context, s *site) (result <-chan error) {
	s.exec(numbered, "CREATE TABLE @model AS @input")
	op := s.replay(s.quietBoundary(byNumber), "SELECT n FROM @input UNION ALL SELECT toInt64(sleep(0.3)) FROM numbers(2000)")
	op.Settings = []warehouse.Setting{{Name: "max_block_size", Value: "1"}}
	done := make(chan error, 1)
	go func() { done <- s.try(ctx, op) }()
	s.await(s.running(), "1")
	return done
}

func (s *site) running() string {
	return fmt.Sprintf("SELECT count() FROM system.processes WHERE query_kind = 'Insert' AND position(query_id, '%s')", s.owner)
}

func TestACanceledReplayIsGone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	result := endlessReplay(ctx, s)
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	s.gives(s.running(), "0")
}

func TestAReplayThatLostItsConnectionIsGone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var clients sync.Map
	proxy := listen(t, func(conn net.Conn) {
		clients.Store(conn, nil)
		relay(conn, s.server.Address)
	})
	s.port = open(t, configOf(s.server, values{"address": plugin.String(proxy)}))
	result := endlessReplay(t.Context(), s)
	var open []net.Conn
	for conn := range clients.Range {
		open = append(open, conn.(net.Conn))
	}
	for _, conn := range open {
		_ = conn.Close()
	}
	fails(t, <-result, fault.Unreachable, "broke")
	s.gives(s.running(), "0")
}

func TestHaltStopsOnlyItsOwner(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	result, other := endlessReplay(t.Context(), s), open(t, configOf(s.server, nil))
	must(t, other.Halt(t.Context(), s.owner[:len(s.owner)-1]+"x"))
	s.gives(s.running(), "1")
	must(t, other.Halt(t.Context(), s.owner))
	s.gives(s.running(), "0")
	fails(t, <-result, fault.Rejected, "error 394")
}
