package e2e

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/ports/sqltext"
)

const (
	partitions = 3
	// Each partition's writer sends a batch of batchSize events at each beat.
	batchSize = 20
	topicBeat = 50 * time.Millisecond
	// An insert writes a part in every model, so it costs far more than a message.
	tableBeat = 250 * time.Millisecond
)

// stream sends events, numbered from 0, into a project's source.
type stream struct {
	project *project
	sent    atomic.Int64
	beat    time.Duration
	write   func(ctx context.Context, partition int32, first, count int64) error
	// await waits until so many events have been through every view.
	await func(events int64)
}

// topic is a stream into Kafka.
type topic struct {
	*stream
	broker *testbed.Broker
	name   string
}

// flushEvery is the attribute that sets the length of a consumer's cycle.
func flushEvery(interval time.Duration) string {
	return fmt.Sprintf("settings = { kafka_flush_interval_ms = %d, kafka_poll_timeout_ms = 100 }\n", interval.Milliseconds())
}

const shortFlush = 300 * time.Millisecond

// readKafka makes a new topic the project's source, with further attributes.
func (p *project) readKafka(broker *testbed.Broker, attributes string) topic {
	p.t.Helper()
	name := broker.Topic(p.t, partitions)
	p.source = kafkaSource(broker, name, attributes)
	write := func(ctx context.Context, partition int32, first, count int64) error {
		var records []*kgo.Record
		for id := first; id < first+count; id++ {
			records = append(records, &kgo.Record{Topic: name, Partition: partition, Value: fmt.Appendf(nil, `{"id":%d}`, id)})
		}
		return broker.Client().ProduceSync(ctx, records...).FirstErr()
	}
	await := func(events int64) { p.awaitCommitted(broker, name, events) }
	return topic{&stream{project: p, beat: topicBeat, write: write, await: await}, broker, name}
}

// awaitCommitted waits until the project's consumer has committed so many
// messages. The landing table shows them sooner, while views are still at work.
func (p *project) awaitCommitted(broker *testbed.Broker, topic string, messages int64) {
	p.t.Helper()
	request := kmsg.NewOffsetFetchRequest()
	request.Group = p.consumerGroup()
	testbed.Eventually(p.t, fmt.Sprintf("%d messages to be committed", messages), func() bool {
		response, err := request.RequestWith(p.t.Context(), broker.Client())
		must(p.t, err)
		var committed int64
		for _, offsets := range response.Topics {
			for _, partition := range offsets.Partitions {
				if offsets.Topic == topic {
					committed += max(partition.Offset, 0)
				}
			}
		}
		return committed >= messages
	})
}

// consumerGroup reads the group of the live Kafka table.
func (p *project) consumerGroup() string {
	p.t.Helper()
	return p.server.Value(p.t, `SELECT extract(engine_full, 'kafka_group_name = \'([^\']*)') FROM system.tables
		WHERE engine = 'Kafka' AND database = `+sqltext.QuoteString(p.database))
}

func kafkaSource(broker *testbed.Broker, topic, attributes string) source {
	var brokers string
	for _, address := range broker.Brokers {
		brokers += fmt.Sprintf("%q,", address)
	}
	return source{
		kind: "kafka", table: "raw__events", lineage: "COLUMNS('^_replay_')",
		body: fmt.Sprintf("brokers = [%s]\ntopic = %q\n%s", brokers, topic, attributes),
	}
}

// adoption is a replay mode of an adopted table.
type adoption struct {
	replay  string // the body of the replay block
	lineage string
}

var (
	byOffsets = adoption{
		replay:  "mode = \"offsets\"\npartition = \"part\"\noffset = \"seq\"\ntimestamp = \"at\"",
		lineage: "part AS _replay_partition, seq AS _replay_offset, at AS _replay_timestamp",
	}
	byCursor = adoption{
		replay:  "mode = \"cursor\"\ncursor = \"seq\"\ntimestamp = \"at\"",
		lineage: "seq AS _replay_cursor, at AS _replay_timestamp",
	}
	byTimestamp = adoption{
		replay:  "mode = \"timestamp\"\ntimestamp = \"at\"",
		lineage: "at AS _replay_timestamp",
	}
)

// adoptTable makes a new table the project's source. Its events are 10 ms apart.
func (p *project) adoptTable(mode adoption) *stream {
	p.t.Helper()
	table := p.adopt("events", "message String, part Int32, seq Int64, at DateTime64(3, 'UTC')", mode)
	write := func(ctx context.Context, partition int32, first, count int64) error {
		return p.server.Conn().Exec(ctx, fmt.Sprintf(`INSERT INTO %s
			SELECT concat('{"id":', toString(number), '}'), %d, number, toDateTime64('2020-01-01', 3, 'UTC') + toIntervalMillisecond(10 * number)
			FROM numbers(%d, %d)`, table, partition, first, count))
	}
	// An insert returns when its views are done, which leaves nothing to await.
	return &stream{project: p, beat: tableBeat, write: write, await: func(int64) {}}
}

// adopt creates a table, declares it as the source, and returns its full name.
func (p *project) adopt(name, columns string, mode adoption) string {
	p.t.Helper()
	p.server.Exec(p.t, "CREATE DATABASE "+sqltext.Identifier(p.database))
	p.server.Exec(p.t, fmt.Sprintf("CREATE TABLE %s (%s) ENGINE = MergeTree ORDER BY tuple()", p.table(name), columns))
	p.source = source{
		kind: "table", table: name, lineage: mode.lineage,
		body: fmt.Sprintf("table = %q\nreplay {\n%s\n}", name, mode.replay),
	}
	return p.table(name)
}

func (s *stream) sendBatch(ctx context.Context, partition int32, count int64) error {
	return s.write(ctx, partition, s.sent.Add(count)-count, count)
}

// send sends count events to each partition.
func (s *stream) send(count int64) {
	t := s.project.t
	t.Helper()
	for partition := range int32(partitions) {
		must(t, s.sendBatch(t.Context(), partition, count))
	}
}

// flow starts a writer for each partition. A write that fails, fails the test.
func (s *stream) flow() (stop func()) {
	t := s.project.t
	// A write that is cut off may or may not arrive, so each one runs to its end.
	uncancelled := context.WithoutCancel(t.Context())
	flowing, cancel := context.WithCancel(t.Context())
	var writers errgroup.Group
	for partition := range int32(partitions) {
		writers.Go(func() error {
			for beats := time.Tick(s.beat); flowing.Err() == nil; <-beats {
				if err := s.sendBatch(uncancelled, partition, batchSize); err != nil {
					return err
				}
			}
			return nil
		})
	}
	stop = sync.OnceFunc(func() {
		cancel()
		if err := writers.Wait(); err != nil {
			t.Errorf("a writer failed: %v", err)
		}
	})
	t.Cleanup(stop)
	return stop
}

// awaitMore waits until the source's table has grown.
func (s *stream) awaitMore() {
	p := s.project
	p.t.Helper()
	table := p.table(p.source.table)
	before := p.count(table)
	testbed.Eventually(p.t, "more events to land", func() bool { return p.count(table) > before })
}

// settle waits until all that was sent has been through every view, and
// requires it to have landed once.
func (s *stream) settle() {
	s.project.t.Helper()
	s.await(s.sent.Load())
	s.project.requireEachEventOnce(s.sent.Load())
}
