package kafka_test

import (
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/adapters/kafka"
	"github.com/streambuild/stb/plugins/host"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/porttest"
	"github.com/streambuild/stb/ports/source"
)

func TestContract(t *testing.T) {
	t.Parallel()
	runContract(t, kafka.Plugin{})
}

func TestContractAcrossGRPC(t *testing.T) {
	t.Parallel()
	plugins := host.New(host.Options{Dirs: []string{filepath.Dir(testbed.Program(t, "stb-source-kafka"))}})
	t.Cleanup(plugins.Close)
	remote, err := plugins.Source(t.Context(), "kafka")
	must(t, err)
	runContract(t, remote)
}

func runContract(t *testing.T, subject plugin.Plugin[source.Source]) {
	porttest.Source(t, porttest.SourceHarness{
		Plugin:  subject,
		Invalid: block([]string{"no-port"}),
		Missing: block(testbed.Kafka(t).Brokers, set("topic", plugin.String("stb_test_missing"))),
		Stream:  newStream,
	})
}

func newStream(t *testing.T, partitions int) porttest.Stream {
	broker := testbed.Kafka(t)
	name := broker.Topic(t, partitions)
	produced := 0
	return porttest.Stream{
		Config: block(broker.Brokers, set("topic", plugin.String(name))),
		Produce: func(partition int32, message string) {
			broker.Produce(t, name, int(partition), message)
			produced++
		},
		Consume: func(landing source.Landing) {
			broker.Connect(t, kgo.ConsumerGroup(groupOf(landing)), kgo.ConsumeTopics(name), kgo.DisableAutoCommit())
			var records []*kgo.Record
			for len(records) < produced {
				fetches := broker.Client().PollFetches(t.Context())
				must(t, fetches.Err())
				records = append(records, fetches.Records()...)
			}
			must(t, broker.Client().CommitRecords(t.Context(), records...))
		},
	}
}

func groupOf(landing source.Landing) string {
	for _, setting := range landing.Consumer.Settings {
		if setting.Name == "kafka_group_name" {
			return setting.Value
		}
	}
	return ""
}
