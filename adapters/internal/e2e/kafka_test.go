package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

func TestAnyMessageIsOneRow(t *testing.T) {
	t.Parallel()
	verbatim := model{pipeline: "main", name: "verbatim", sql: "SELECT message, {lineage} FROM {input}"}
	p := newProject(t, verbatim, parsed)
	events := p.readKafka(testbed.Kafka(t), flushEvery(shortFlush))
	p.applyExactly()

	messages := []string{"not JSON", `{"id":`, "{\n  \"id\": 1\r\n}\n", "one\ntwo\n", `[{"id":1},{"id":2}]`, "\xff\xfe\x00\x80", `{"id":3}`}
	var want [][]string
	for _, message := range messages {
		want = append(want, []string{message})
	}
	requireVerbatim := func(how string) {
		t.Helper()
		got := p.server.Rows(t, "SELECT message FROM "+p.tableOf(verbatim)+" ORDER BY _replay_offset")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-sent +got):\n%s", how, diff)
		}
		p.requireExact()
	}

	events.broker.Produce(t, events.name, 0, messages...)
	events.await(int64(len(messages)))
	requireVerbatim("live")
	p.applyExactly()
	requireVerbatim("replayed")
}

func TestUnknownTopicIsNamed(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed)
	broker := privateKafka(t)
	p.source = kafkaSource(broker, "no_such_topic", "")

	p.refuse(`topic "no_such_topic"`, "stb.hcl:")
	requireInventory(t, broker)
}

func TestBrokerPassword(t *testing.T) {
	t.Parallel()
	const username, right, wrong = "reader", "the-right-one", "the-wrong-one"
	login := func(password string) string {
		return flushEvery(shortFlush) + fmt.Sprintf("sasl {\nusername = %q\npassword = %q\n}", username, password)
	}
	broker := testbed.Kafka(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", username, right))
	broker.Connect(t, kgo.SASL(plain.Auth{User: username, Pass: right}.AsMechanism()))
	p := newProject(t, parsed)
	events := p.readKafka(broker, login(wrong))

	if out := p.refuse(`refused the PLAIN login of "reader"`); strings.Contains(out.String(), wrong) {
		t.Errorf("the refusal shows the password:\n%s", out)
	}

	p.source = kafkaSource(broker, events.name, login(right))
	if out := p.stb("plan", "--sql"); out.code != 0 || strings.Contains(out.String(), right) {
		t.Errorf("plan exits %d, want 0 and no password shown:\n%s", out.code, out)
	}
	p.applyExactly()
	events.send(batchSize)
	events.settle()
	p.requireExact()
	if warnings := p.plan().Warnings; len(warnings) > 0 {
		t.Errorf("a password that the server hides is taken for drift: %+v", warnings)
	}
}

func TestChangedTopicIsRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed)
	broker := testbed.Kafka(t)
	live := p.readKafka(broker, flushEvery(shortFlush))
	p.applyExactly()

	declared := p.readKafka(broker, flushEvery(shortFlush))
	p.refuse(fmt.Sprintf("it is %q", live.name), fmt.Sprintf("declares %q", declared.name))
}

func TestEachTargetGetsEveryMessage(t *testing.T) {
	t.Parallel()
	first, second := newProject(t, parsed), newProject(t, parsed)
	events := first.readKafka(testbed.Kafka(t), flushEvery(shortFlush))
	second.source = first.source
	first.applyExactly()
	second.applyExactly()
	if group := first.consumerGroup(); group == second.consumerGroup() {
		t.Fatalf("both targets are in the group %q", group)
	}

	events.send(batchSize)
	for _, p := range []*project{first, second} {
		p.awaitCommitted(events.broker, events.name, events.sent.Load())
		p.requireEachEventOnce(events.sent.Load())
	}
}
