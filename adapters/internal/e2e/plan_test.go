package e2e

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// privateKafka returns a broker that no other test changes, and that creates
// any topic that a client lets it.
func privateKafka(t *testing.T) *testbed.Broker {
	t.Helper()
	return testbed.Kafka(t, kfake.AllowAutoTopicCreation())
}

// inventory lists a broker's topics and consumer groups.
func inventory(t *testing.T, broker *testbed.Broker) (names []string) {
	t.Helper()
	metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), broker.Client())
	must(t, err)
	for _, topic := range metadata.Topics {
		names = append(names, "topic "+*topic.Topic)
	}
	groups, err := kmsg.NewPtrListGroupsRequest().RequestWith(t.Context(), broker.Client())
	must(t, err)
	for _, group := range groups.Groups {
		names = append(names, "group "+group.Group)
	}
	slices.Sort(names)
	return names
}

func requireInventory(t *testing.T, broker *testbed.Broker, want ...string) {
	t.Helper()
	if got := inventory(t, broker); !slices.Equal(got, want) {
		t.Errorf("the broker has %q, want %q", got, want)
	}
}

func TestPlanOfFreshTargetCreatesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, allModels()...)
	events := p.readKafka(privateKafka(t), "")
	events.send(batchSize)

	if plan := p.plan("--sql"); len(plan.Models) != len(p.models) {
		t.Errorf("the plan has %+v, want all %d models", plan.Models, len(p.models))
	}
	p.requireCatalog(nil)
	requireInventory(t, events.broker, "topic "+events.name)
}

func TestPlanOfBuiltTargetChangesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed, kept, copied)
	events := p.readKafka(privateKafka(t), flushEvery(shortFlush))
	events.send(batchSize)
	p.applyExactly()
	events.settle()
	before := p.catalog()

	p.models[1].sql += " AND id > 3"
	p.models = append(p.models, totals)
	p.plan("--sql")
	p.plan("--select", "kept")

	p.requireCatalog(before)
	requireInventory(t, events.broker, "group "+p.consumerGroup(), "topic "+events.name)
	events.send(batchSize)
	events.settle() // the consumer still runs
}

func TestUnchangedProjectShowsNoDrift(t *testing.T) {
	t.Parallel()
	// The server rewrites each of these when it stores them.
	expiring := parsed
	expiring.attributes = `
		order_by     = ["id%10", "id"]
		partition_by = "toYYYYMM( _replay_landed_at )"
		ttl          = "_replay_landed_at + interval 90 day"
		settings     = { index_granularity = 4096 }`
	p := newProject(t, expiring, kept)
	events := p.readKafka(testbed.Kafka(t), flushEvery(shortFlush)+`ttl = "_replay_landed_at + INTERVAL 30 DAY"`)
	events.send(batchSize)
	p.applyExactly()
	events.settle()

	plan := p.plan()
	if len(plan.Models) != len(p.models) || len(plan.Warnings) > 0 || len(plan.Orphans) > 0 {
		t.Errorf("the plan is %+v, want every model, and no warning or orphan", plan)
	}
	for _, m := range plan.Models {
		if m.Change != "unchanged" {
			t.Errorf("model %s is %s, want it unchanged", m.Name, m.Change)
		}
	}
}
