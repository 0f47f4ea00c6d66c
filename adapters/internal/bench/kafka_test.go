package bench

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

const partitions = 4

// topic returns the source block of a new topic that holds so many messages of 200 bytes.
func topic(b *testing.B, count int, attributes string) func(group int) string {
	broker := testbed.Kafka(b)
	name := broker.Topic(b, partitions)
	const chunk = 10_000
	for first := 0; first < count; first += chunk {
		records := make([]*kgo.Record, chunk)
		for i := range records {
			id := uint64(first + i)
			message := fmt.Appendf(nil, `{"id":%10d,"trace":"%016x","note":"%147s"}`, id, id*0x9e3779b97f4a7c15, "an order was placed")
			records[i] = &kgo.Record{Topic: name, Partition: int32(first / chunk % partitions), Value: message}
		}
		must(b, broker.Client().ProduceSync(b.Context(), records...).FirstErr())
	}
	return func(group int) string {
		return fmt.Sprintf("source \"kafka\" \"events\" {\nbrokers = [%q]\ntopic = %q\nconsumer_group = \"g%d\"\n%s\n}", broker.Brokers[0], name, group, attributes)
	}
}

func (s *site) landed() string {
	return s.server.Value(s.b, "SELECT count() FROM "+s.ours+".raw__events")
}

func (s *site) dropDatabase() { s.exec("DROP DATABASE " + s.ours + " SYNC") }

// BenchmarkIngest times the Kafka engine from its first poll, so that joining
// its group is not counted, and flushes it often, so that its last block does not wait.
func BenchmarkIngest(b *testing.B) {
	const count = 2_000_000
	block, s, group := topic(b, count, "%s"), newSite(b, nil), 0
	apply := func(attributes string) {
		group++
		s.write(fmt.Sprintf(block(group), attributes), "")
		s.stb("apply", "--auto-approve")
	}
	var digest string
	check := func() {
		got := s.server.Value(b, "SELECT toString((count(), sum(cityHash64(message, _replay_partition, _replay_offset)))) FROM "+s.ours+".raw__events")
		if digest == "" {
			digest = got
		}
		if got != digest || s.landed() != fmt.Sprint(count) {
			b.Fatalf("%s has landed, and %s the first time", got, digest)
		}
		s.dropDatabase()
	}
	ours := contender{before: func() { apply(`ingest = "stb"`) }, run: func() { s.stb("ingest", "--once") }, after: check}
	engine := contender{
		before: func() {
			apply("settings = { kafka_flush_interval_ms = 500, kafka_poll_timeout_ms = 50 }")
			testbed.Eventually(b, "the first messages", func() bool {
				return s.server.Value(b, "SELECT sum(num_messages_read) FROM system.kafka_consumers WHERE database = '"+s.ours+"'") != "0"
			})
		},
		run:   func() { testbed.Eventually(b, "all messages", func() bool { return s.landed() == fmt.Sprint(count) }) },
		after: check,
	}
	seconds := race(ours, engine)
	report("ingest --once, 2M messages", "the Kafka engine", "s", seconds[0], seconds[1], 1)
}

// BenchmarkPause shortens the consumer's poll. A stop waits for the poll under
// way, which by default takes longer than all else in the pause, and would hide its growth.
func BenchmarkPause(b *testing.B) {
	pause := func(rows int) float64 {
		s := newSite(b, jsonModels()[:1])
		s.land(topic(b, 0, "settings = { kafka_poll_timeout_ms = 10 }")(0), rows)
		defer s.dropDatabase()
		return medianOf(func() float64 { return s.result().PausedSeconds })
	}
	report("ingestion paused, 5M rows of history", "a tenth of the rows", "s", pause(5_000_000), pause(500_000), 1.2)
}
