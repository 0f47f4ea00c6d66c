package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// sourceStatus is what the tests read of a source in `stb status --json`.
type sourceStatus struct {
	Lag         *int64
	Partitions  []struct{ Lag, Highest int64 }
	LandedTwice int64                            `json:"landed_twice"`
	StalledBy   *struct{ Model, Message string } `json:"stalled_by"`
	Notes       []string
}

func (p *project) sourceStatus() sourceStatus {
	p.t.Helper()
	out := p.stb("status", "--json")
	var status struct{ Sources []sourceStatus }
	if err := json.Unmarshal([]byte(out.stdout), &status); err != nil || len(status.Sources) != 1 {
		p.t.Fatalf("status has no source:\n%s", out)
	}
	return status.Sources[0]
}

var strict = model{pipeline: "main", name: "strict", from: "copied", sql: "SELECT toUInt64(JSONExtractRaw(message, 'id')) AS id FROM {input}"}

func TestStatusNamesTheModelThatStallsItsSource(t *testing.T) {
	t.Parallel()
	p := newProject(t, copied, strict, parsed)
	events := p.readKafka(testbed.Kafka(t), flushEvery(shortFlush))
	p.says(1, []string{"validate", "--strict"}, "[throwing-parse]", "toUInt64OrZero")
	p.applyExactly()
	events.send(batchSize)
	events.settle()

	events.broker.Produce(t, events.name, 0, `{"id":"seven"}`)
	var source sourceStatus
	testbed.Eventually(t, "the batch to be retried", func() bool {
		source = p.sourceStatus()
		return source.LandedTwice > 0 && source.StalledBy != nil
	})
	if source.StalledBy.Model != "strict" || *source.Lag != 1 || source.Partitions[0].Lag != 1 || source.Partitions[1].Highest != batchSize-1 {
		t.Errorf("the source is %+v, stalled by %+v", source, source.StalledBy)
	}
	p.says(3, []string{"status"}, "stalled by the model strict: Cannot parse", "stb apply --select events")

	p.models[1].sql = strings.Replace(strict.sql, "toUInt64", "toUInt64OrZero", 1)
	p.says(0, []string{"validate", "--strict"})
	p.applyExactly("events")
	events.await(events.sent.Load() + 1)
	for _, m := range p.models {
		if got := p.count(p.tableOf(m)); got != events.sent.Load()+1 {
			t.Errorf("%s has %d rows of %d messages", m.name, got, events.sent.Load()+1)
		}
	}
	p.says(0, []string{"status"}, "lag 0", "landed twice", "Healthy.")
	p.verify(0)

	p.source = kafkaSource(&testbed.Broker{Brokers: []string{testbed.ClosedAddress(t)}}, events.name, flushEvery(shortFlush))
	if source := p.sourceStatus(); source.Lag != nil || len(source.Notes) != 1 || len(source.Partitions) != partitions {
		t.Errorf("with no broker the source is %+v, want one note and the rest as it was", source)
	}
}

func TestSourceUpdateKeepsEachMessageOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed)
	events := p.readKafka(testbed.Kafka(t), flushEvery(shortFlush))
	p.applyExactly()
	stop := events.flow()
	events.awaitMore()
	update := []string{"source", "update", "events", "--auto-approve"}

	moved := flushEvery(2*shortFlush) + "consumer_group = \"" + p.database + "\"\n"
	p.source = kafkaSource(events.broker, events.name, moved)
	p.says(1, []string{"plan"}, "stb source update events")
	p.says(1, update[:3], "kafka_group_name", "kafka_flush_interval_ms", "nothing was changed")
	p.says(0, update, "Updated the source")
	events.awaitMore()
	stop()
	events.settle()
	p.requireExact()
	p.says(0, []string{"status"}, "Healthy.")
	p.says(0, update, "Nothing to do")

	p.source = kafkaSource(events.broker, events.broker.Topic(t, 1), moved)
	p.says(1, update, "kafka_topic_list", "under another name")

	p.source = kafkaSource(events.broker, events.name, moved+`ttl = "_replay_landed_at - INTERVAL 1 DAY WHERE _replay_offset < 2"`)
	p.says(0, update, "expires 6 rows")
	testbed.Eventually(t, "the rows to expire", func() bool { return p.count(p.table("raw__events")) == events.sent.Load()-6 })
	if got := p.verify(0); got["parsed"] != "equal" {
		t.Errorf("over what is retained, the model is %q", got)
	}
	p.says(0, []string{"runs"}, "source-update succeeded")
}

func TestSourceUpdateNeedsNoRowsAndStopsNothingInVain(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed)
	events := p.readKafka(testbed.Kafka(t), flushEvery(shortFlush))
	p.applyExactly()
	update := []string{"source", "update", "events", "--auto-approve"}
	p.source = kafkaSource(events.broker, events.name, "settings = { kafka_flush_intervl_ms = 500 }")
	p.says(1, update, "kafka_flush_intervl_ms", "Nothing was dropped")
	events.send(batchSize)
	events.settle()

	p.server.Exec(t, "TRUNCATE TABLE "+p.table("raw__events")) // as a TTL would
	p.source = kafkaSource(events.broker, events.name, flushEvery(shortFlush)+"consumer_group = \""+p.database+"\"")
	p.says(0, update, "Updated the source")
	events.send(1)
	events.await(events.sent.Load())
	if got := p.count(p.tableOf(parsed)); got != events.sent.Load() {
		t.Errorf("the model has %d rows of %d messages", got, events.sent.Load())
	}
}

func TestStatusNamesTheModelThatStoppedAnIngest(t *testing.T) {
	t.Parallel()
	p := newProject(t, copied, strict, parsed)
	events := p.ingestKafka()
	p.applyExactly()
	events.broker.Produce(t, events.name, 0, `{"id":1}`, `{"id":"seven"}`)
	p.says(1, []string{"ingest", "--once"}, "mv__strict")
	p.says(3, []string{"status"}, "stalled by the model strict: Cannot parse", "stb apply --select events")

	p.models[1].sql = strings.Replace(strict.sql, "toUInt64", "toUInt64OrZero", 1)
	p.applyExactly("copied")
	if out := p.stb("status"); out.code != 3 || strings.Count(out.stdout, "`stb apply --select events` refills it") != 1 || strings.Contains(out.stdout, "stalled") {
		t.Errorf("want only the model that was not rebuilt to be suspect:\n%s", out)
	}
	p.applyExactly("events")
	events.await(2)
	p.says(0, []string{"status"}, "Healthy.")
	p.requireExact()
}

func TestStatusShowsWhyAConsumerGetsNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed)
	p.source = kafkaSource(&testbed.Broker{Brokers: []string{testbed.ClosedAddress(t)}}, "events", flushEvery(shortFlush))
	p.apply()
	var out outcome
	testbed.Eventually(t, "a consumer error", func() bool {
		out = p.stb("status")
		return strings.Contains(out.stdout, "last error of its consumer")
	})
	if out.code != 3 || !strings.Contains(out.stdout, "parsed  live") || strings.Contains(out.stdout, "0x") {
		t.Errorf("status exits %d, want 3, the models and no stack trace:\n%s", out.code, out)
	}
}
