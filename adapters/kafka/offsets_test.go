package kafka_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
)

func TestOffsetsReportsEachPartition(t *testing.T) {
	t.Parallel()
	const group = "readers"
	broker := startBroker(t, kfake.NumBrokers(3))
	broker.Produce(t, topic, 1, "a", "b", "c", "d")
	must(t, broker.Cluster.DeleteRecords(topic, 1, 1))
	stream := configure(t, broker.Brokers, set("consumer_group", plugin.String(group)))
	expect := func(committed int64) {
		t.Helper()
		got, err := stream.Offsets(t.Context(), scope)
		must(t, err)
		want := []source.Offsets{
			{Partition: 0, Committed: source.NotCommitted},
			{Partition: 1, Oldest: 1, Next: 4, Committed: committed},
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("offsets (-want +got):\n%s", diff)
		}
	}
	expect(source.NotCommitted)

	broker.Connect(t, kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit())
	first := broker.Client().PollRecords(t.Context(), 1).Records()
	must(t, broker.Client().CommitRecords(t.Context(), first...))
	expect(2)
}

func TestCheckAndOffsetsLeaveTheBrokerAsItWas(t *testing.T) {
	t.Parallel()
	reads := []kmsg.Key{kmsg.ApiVersions, kmsg.Metadata, kmsg.ListOffsets, kmsg.FindCoordinator, kmsg.OffsetFetch}
	broker := startBroker(t, kfake.AllowAutoTopicCreation())
	var others sync.Map
	broker.Cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		if key := kmsg.Key(request.Key()); !slices.Contains(reads, key) {
			others.Store(key.Name(), true)
		}
		return nil, nil, false
	})

	known := configure(t, broker.Brokers, set("consumer_group", plugin.String("readers")))
	must(t, known.Check(t.Context()))
	_, err := known.Offsets(t.Context(), scope)
	must(t, err)

	mistyped := configure(t, broker.Brokers, set("topic", plugin.String("oders")))
	notFound := failure{fault.NotFound, "topic", `"oders" does not exist`}
	notFound.check(t, mistyped.Check(t.Context()))
	_, err = mistyped.Offsets(t.Context(), scope)
	notFound.check(t, err)

	for name := range others.Range {
		t.Errorf("the broker got a %s request", name)
	}
	if broker.Cluster.TopicInfo("oders") != nil {
		t.Error("the mistyped topic was created")
	}
	if broker.Cluster.GroupInfo("readers") != nil {
		t.Error("the group was created")
	}
}
