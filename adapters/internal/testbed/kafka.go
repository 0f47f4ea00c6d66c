package testbed

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const kafkaVariable = "STB_TEST_KAFKA"

// Broker is a running Kafka cluster.
type Broker struct {
	// Brokers holds the host:port of each broker.
	Brokers []string
	// Cluster is nil for the brokers of STB_TEST_KAFKA. A test that needs it
	// passes Kafka an option, such as kfake.NumBrokers(1).
	Cluster *kfake.Cluster

	client *kgo.Client
}

// Kafka starts a kfake broker that lasts as long as the test. With no options,
// the comma-separated brokers of STB_TEST_KAFKA are used instead, if it is set.
func Kafka(t testing.TB, options ...kfake.Opt) *Broker {
	t.Helper()
	b := &Broker{}
	if external := os.Getenv(kafkaVariable); external != "" && len(options) == 0 {
		b.Brokers = strings.Split(external, ",")
	} else {
		cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1)}, options...)...)
		must(t, err)
		t.Cleanup(cluster.Close)
		// Consumers go first: one that loses its broker during a commit can never be dropped.
		t.Cleanup(func() { dropDatabases(t) })
		b.Cluster, b.Brokers = cluster, cluster.ListenAddrs()
	}
	b.Connect(t)
	return b
}

// Connect replaces the client behind Topic and Produce with one that has the
// given options. A broker that asks for SASL or TLS needs that first.
func (b *Broker) Connect(t testing.TB, options ...kgo.Opt) {
	t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(b.Brokers...),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0),
	}, options...)...)
	must(t, err)
	t.Cleanup(client.Close)
	b.client = client
}

// FailAtCommit takes the broker down in the midst of the next offset commit: from
// then on it hangs up on every request, until restore is called or the test ends.
func (b *Broker) FailAtCommit(t testing.TB) (restore func()) {
	var down, restored atomic.Bool
	b.Cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		b.Cluster.KeepControl()
		if request.Key() == kmsg.OffsetCommit.Int16() {
			down.Store(true)
		}
		return nil, errors.New("the broker is down"), down.Load() && !restored.Load()
	})
	restore = func() { restored.Store(true) }
	t.Cleanup(restore)
	return restore
}

// Client returns the client, for records with keys, headers or times, and for
// goroutines, which must not fail a test. It obeys each record's Partition.
func (b *Broker) Client() *kgo.Client { return b.client }

// Topic creates a topic under a fresh name, which it returns.
func (b *Broker) Topic(t testing.TB, partitions int) string {
	t.Helper()
	topic := kmsg.NewCreateTopicsRequestTopic()
	topic.Topic, topic.NumPartitions, topic.ReplicationFactor = freshName(), int32(partitions), 1
	request := kmsg.NewCreateTopicsRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(t.Context(), b.client)
	must(t, err)
	must(t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
	if b.Cluster == nil {
		t.Cleanup(func() { must(t, b.deleteTopic(context.WithoutCancel(t.Context()), topic.Topic)) })
	}
	return topic.Topic
}

func (b *Broker) deleteTopic(ctx context.Context, name string) error {
	request := kmsg.NewDeleteTopicsRequest()
	// Brokers read one field or the other, by their version.
	request.TopicNames = []string{name}
	request.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}
	response, err := request.RequestWith(ctx, b.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.Topics[0].ErrorCode)
}

// Produce appends messages to a partition, and returns once the broker has them.
func (b *Broker) Produce(t testing.TB, topic string, partition int, messages ...string) {
	t.Helper()
	records := make([]*kgo.Record, len(messages))
	for i, message := range messages {
		records[i] = &kgo.Record{Topic: topic, Partition: int32(partition), Value: []byte(message)}
	}
	must(t, b.client.ProduceSync(t.Context(), records...).FirstErr())
}
