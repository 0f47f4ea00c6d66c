package e2e

import (
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

func TestAStuckConsumerIsRefusedUntilItsBrokerIsBack(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed, kept, totals)
	events := p.readKafka(privateKafka(t), flushEvery(shortFlush))
	p.applyExactly()
	restore := events.broker.FailAtCommit(t)
	must(t, events.sendBatch(t.Context(), 0, batchSize))
	testbed.Eventually(t, "plan to notice", func() bool { return p.stb("plan").code == 1 })

	const stuck = "kafka__events lost its brokers in mid-cycle"
	p.refuse(stuck, "[stuck-consumer]", "Bring the brokers back")
	p.says(1, []string{"plan", "--select", "totals"}, stuck)
	p.says(1, []string{"verify"}, stuck)
	p.says(0, []string{"admin", "user", "add", osUser(t), "--role", "admin"})
	p.says(1, []string{"reset-target", "--plan-only"}, stuck)
	p.says(1, []string{"destroy", "--select", "pipeline:main", "--plan-only"}, stuck)
	declared := p.source
	p.source = kafkaSource(events.broker, events.name, flushEvery(2*shortFlush))
	p.says(1, []string{"source", "update", "events", "--auto-approve"}, stuck)
	p.source = declared

	restore()
	testbed.Eventually(t, "plan to pass", func() bool { return p.stb("plan").code == 0 })
	p.applyExactly()
	events.await(batchSize)
	if got := p.count(p.tableOf(parsed)); got != batchSize {
		t.Errorf("the model holds %d rows, want each of the %d messages once", got, batchSize)
	}
}
