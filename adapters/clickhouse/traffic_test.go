package clickhouse_test

import (
	"encoding/hex"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/warehouse"
)

// slowFeed copies input to model, and takes a while over each insert.
const slowFeed = "SELECT n + sleep(0.5) AS n FROM @input"

func TestDrainWaitsForInserts(t *testing.T) {
	t.Parallel()
	for kind, settings := range map[string]ch.Settings{
		"Insert":           {"async_insert": 0},
		"AsyncInsertFlush": {"async_insert": 1, "wait_for_async_insert": 0},
	} {
		t.Run(kind, func(t *testing.T) {
			s := newSite(t, numbered, "CREATE TABLE @model AS @input")
			s.execute(s.feed("model", slowFeed))
			writer, done := dial(t, s.server, settings), make(chan error, 1)
			go func() { done <- writer.Exec(t.Context(), s.query("INSERT INTO @input VALUES (1)").String()) }()
			s.await(fmt.Sprintf("SELECT (SELECT count() FROM @model) OR count() FROM system.processes WHERE query_kind = '%s' AND position(query, '%s.')", kind, s.database), "1")
			s.execute(s.drain("model"))
			s.gives("SELECT count() FROM @model", "1")
			must(t, <-done)
		})
	}
}

// land starts to land a new topic in the table "input".
func (s *site) land(broker *testbed.Broker, flushMilliseconds int) (produce func(string)) {
	consumer, produce := kafkaTopic(s.t, broker, flushMilliseconds)
	s.execute(
		warehouse.CreateLanding{Name: s.name("input")},
		warehouse.CreateConsumer{Name: s.name("reader"), Consumer: consumer},
		warehouse.CreateLandingFeed{Name: s.name("feed"), Consumer: s.name("reader"), Landing: s.name("input")},
	)
	return produce
}

func TestDrainWaitsForAKafkaCycle(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.land(testbed.Kafka(t), 3000)("polled")
	s.await(fmt.Sprintf("SELECT sum(num_messages_read) FROM system.kafka_consumers WHERE database = '%s'", s.database), "1")
	s.execute(s.drain("input"))
	s.gives("SELECT message FROM @input", "polled")
}

func TestPauseWaitsAgainAfterAnotherProcessResumed(t *testing.T) {
	t.Parallel()
	s := newSite(t, "CREATE TABLE @model (n UInt8) ENGINE = MergeTree ORDER BY n")
	produce := s.land(testbed.Kafka(t), 200)
	s.execute(s.feed("model", "SELECT sleep(2) AS n FROM @input"), warehouse.Pause{Consumer: s.name("reader"), Record: s.name("first")})
	s.server.Exec(t, "SYSTEM START "+s.name("reader").String())
	produce("slow")
	s.await("SELECT count() FROM @input", "1")

	s.execute(warehouse.Pause{Consumer: s.name("reader"), Record: s.name("second")})
	s.gives("SELECT count() FROM @model", "1")
}

func TestNoWaitOutlastsAStuckConsumer(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	broker := testbed.Kafka(t, kfake.NumBrokers(1))
	broker.FailAtCommit(t)
	s.land(broker, 200)("never committed")
	s.await("SELECT count() FROM @input", "1")

	fails(t, s.try(t.Context(), s.drain("input")), fault.Conflict, "lost its brokers")
	pause := warehouse.Pause{Consumer: s.name("reader"), Record: s.name("record")}
	fails(t, s.try(t.Context(), pause), fault.Conflict, "lost its brokers")
	// What releases the lock afterwards must still work.
	s.execute(warehouse.Resume(pause), warehouse.Drain{Tables: []warehouse.Name{s.name("input")}, Briefly: true})
}

func TestEachMessageLandsAsOneRow(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	produce := s.land(testbed.Kafka(t), 200)
	var want []string
	for offset, message := range []string{"not JSON", "{\n\"a\": 1\r\n}\n", "\xff\x00\xfe", `[{"a": 1}, {"a": 2}]`, "\xef\xbb\xbf{}", "last"} {
		produce(message)
		want = append(want, fmt.Sprint(offset, " ", strings.ToUpper(hex.EncodeToString([]byte(message)))))
	}
	s.await("SELECT count() FROM @input WHERE message = 'last'", "1")
	s.gives("SELECT _replay_offset, hex(message) FROM @input ORDER BY 1", want...)
	s.gives("SELECT max(toMillisecond(_replay_timestamp)) > 0 FROM @input", "1")
}

// busyWriters insert into "input" in several ways. stop returns how many rows they wrote.
func busyWriters(s *site) (stop func() int64) {
	var writers sync.WaitGroup
	var stopped atomic.Bool
	var written atomic.Int64
	for _, async := range []int{0, 0, 0, 1, 1} {
		conn := dial(s.t, s.server, ch.Settings{"async_insert": async, "async_insert_busy_timeout_max_ms": 2, "async_insert_use_adaptive_busy_timeout": 0})
		writers.Go(func() {
			for !stopped.Load() {
				if err := conn.Exec(s.t.Context(), s.query(fmt.Sprintf("INSERT INTO @input VALUES (%d)", written.Add(1))).String()); err != nil {
					s.t.Errorf("a writer with async_insert = %d: %v", async, err)
				}
			}
		})
	}
	stop = func() int64 {
		stopped.Store(true)
		writers.Wait()
		return written.Load()
	}
	s.t.Cleanup(func() { stop() })
	return stop
}

func TestWritersNeverNoticeARebuild(t *testing.T) {
	const rounds = 12
	s := newSite(t, "CREATE TABLE @input (n Int64) ENGINE = Memory")
	stop, b := busyWriters(s), s.boundary(byNumber, s.name("model"))
	feed := s.feed("model", "SELECT n FROM @input")
	for round := range rounds {
		s.exec("CREATE TABLE @model (n Int64) ENGINE = MergeTree ORDER BY n")
		s.execute(warehouse.OpenBoundary{Boundary: b}, feed, warehouse.SealBoundary{Boundary: b})
		if round%2 == 0 {
			s.execute(warehouse.CloseBoundary{Boundary: b})
		}
		s.execute(warehouse.DiscardBoundary{Boundary: b}, warehouse.Drop{Name: feed.Name, Kind: warehouse.KindMaterializedView},
			s.drain("input"), warehouse.Drop{Name: feed.Target, Kind: warehouse.KindTable})
	}
	written := stop()
	s.gives("SELECT count() FROM @input", fmt.Sprint(written))
}

func TestASlowInsertOutlivesABoundaryAndAFeed(t *testing.T) {
	s := newSite(t, numbered, "CREATE TABLE @model AS @input")
	b, feed := s.boundary(byNumber, s.name("model")), s.feed("model", "SELECT n FROM @input")
	s.execute(warehouse.OpenBoundary{Boundary: b}, feed, warehouse.SealBoundary{Boundary: b})
	batch, err := dial(t, s.server, ch.Settings{"async_insert": 0}).PrepareBatch(t.Context(), s.query("INSERT INTO @input").String())
	must(t, err)
	must(t, batch.Append(1))
	s.execute(warehouse.Drop{Name: feed.Name, Kind: warehouse.KindMaterializedView})
	discarded := make(chan error, 1)
	go func() { discarded <- s.try(t.Context(), warehouse.DiscardBoundary{Boundary: b}) }()
	scratch := fmt.Sprintf("SELECT count() FROM system.tables WHERE database = '%s' AND startsWith(name, '%s')", s.database, b.Scratch.Name)
	s.await(scratch+" AND engine = 'MaterializedView'", "0")
	s.relation(feed.Target) // a head start, in which a discard that does not wait would end
	s.gives(scratch, "2")
	equal(t, "the insert's error", batch.Send(), nil)
	must(t, <-discarded)
	s.gives(scratch, "0")
	s.execute(s.drain("input"))
	s.execute(warehouse.Drop{Name: feed.Target, Kind: warehouse.KindTable})
	s.gives("SELECT n FROM @input", "1")
}

func TestDiscardDoesNotWaitOutAKafkaCycle(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.land(testbed.Kafka(t), 600_000)("polled")
	b := s.boundary(warehouse.Lineage{Offset: warehouse.ColumnOffset})
	s.await(fmt.Sprintf("SELECT sum(num_messages_read) FROM system.kafka_consumers WHERE database = '%s'", s.database), "1")
	s.execute(warehouse.OpenBoundary{Boundary: b}, warehouse.DiscardBoundary{Boundary: b})
	s.gives("SELECT count() FROM @input", "0")
}

func TestPausingCanBeTurnedOff(t *testing.T) {
	s := newSite(t)
	s.port = open(t, configOf(s.server, values{"pause_sources": plugin.Bool(false)}))
	snapshot, err := s.port.Snapshot(t.Context(), s.database, nil)
	must(t, err)
	equal(t, "CanPause", snapshot.Server.CanPause, false)
	fails(t, s.try(t.Context(), warehouse.Pause{Consumer: s.name("reader"), Record: s.name("record")}), fault.Unsupported, "pause_sources")
}

// All inserts of an ingest have one query id, and other clients may reuse theirs.
func TestInsertsAreToldApartAtABoundary(t *testing.T) {
	const sql = "SELECT n FROM @input SETTINGS max_threads = 1"
	for name, parallel := range map[string]int{"with one id": 0, "with parallel views": 1} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, numbered, "CREATE TABLE @model AS @input")
			writer := dial(t, s.server, ch.Settings{"async_insert": 0, "parallel_view_processing": parallel})
			begin := func(n int) (send func()) {
				ctx := ch.Context(t.Context(), ch.WithQueryID(fmt.Sprint(s.database, n*parallel)))
				batch, err := writer.PrepareBatch(ctx, s.query("INSERT INTO @input").String())
				must(t, err)
				must(t, batch.Append(n))
				return func() { must(t, batch.Send()); s.execute(s.drain("input")) }
			}
			b := s.boundary(byNumber, s.name("model"))
			s.execute(warehouse.OpenBoundary{Boundary: b})
			begin(1)()
			s.execute(s.feed("model", sql))
			begin(2)()
			s.execute(warehouse.SealBoundary{Boundary: b}, warehouse.CaptureBoundary{Boundary: b})
			straggler := begin(3)
			s.execute(warehouse.CloseBoundary{Boundary: b})
			uncertain, err := s.port.CountUncertain(t.Context(), b)
			must(t, err)
			equal(t, "rows in doubt", uncertain, 0)
			straggler()
			s.execute(s.replay(b, sql))
			s.gives("SELECT n FROM @model ORDER BY n", "1", "2", "3")
		})
	}
}

func TestAFarTimeIsNotWrappedAround(t *testing.T) {
	s := newSite(t)
	s.execute(warehouse.CreateLanding{Name: s.name("input")})
	_, err := s.port.Bookmarks(t.Context(), s.name("input"))
	must(t, err)
	record := warehouse.Record{Time: time.Date(2290, time.March, 1, 0, 0, 0, 0, time.UTC)}
	must(t, s.port.Land(t.Context(), s.name("input"), warehouse.Delivery{Records: []warehouse.Record{record}}))
	s.gives("SELECT toString(_replay_timestamp) FROM @input", "2262-01-01 00:00:00.000")
}
