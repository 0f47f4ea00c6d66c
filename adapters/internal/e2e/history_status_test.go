package e2e

import (
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

func TestNoDriftAfterAnApplyOrARestart(t *testing.T) {
	t.Parallel()
	// The server writes each of these otherwise than the project does.
	respelt := model{
		pipeline: "main", name: "respelt",
		attributes: "partition_by = \"toYYYYMM( day )\"\nttl = \"day + INTERVAL 3 DAY\"\nsettings = { index_granularity = 1024 }",
		sql:        "select message::String as body, toDate(_replay_landed_at) + interval 1 day as day, body <> '' ? 1 : 0 as filled from {input}",
	}
	server := testbed.PrivateClickHouse(t)
	p := &project{t: t, server: server.Server, dir: t.TempDir(), database: server.Database(t), models: []model{parsed, kept, totals, respelt}}
	p.readKafka(testbed.Kafka(t), flushEvery(shortFlush)+`ttl = "_replay_landed_at + INTERVAL 30 DAY"`)
	requireNoDrift := func() {
		t.Helper()
		p.says(0, []string{"status"}, "Healthy.")
		if plan := p.plan("--select", "changed"); len(plan.Models) > 0 || len(plan.Warnings) > 0 {
			t.Errorf("the plan is %+v, want nothing to do and no warning", plan)
		}
	}

	p.applyExactly()
	requireNoDrift()
	server.Kill(t)
	server.Start(t)
	p.server = server.Server
	requireNoDrift()
}
