package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/adapters/kafka"
	"github.com/streambuild/stb/plugins/sdk/sdktest"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
)

var byStb = set("ingest", plugin.String("stb"))

func readOnce(t *testing.T, stream source.Source, request source.ReadRequest) (records []source.Record, notices string, err error) {
	request.Scope, request.Once = scope, true
	err = stream.Read(t.Context(), request, func(batch source.Batch) error {
		records, notices = append(records, batch.Records...), notices+batch.Notice
		return nil
	})
	return records, notices, err
}

func requireMessages(t *testing.T, stream source.Source, want ...string) {
	t.Helper()
	records, _, err := readOnce(t, stream, source.ReadRequest{})
	must(t, err)
	var got []string
	for _, record := range records {
		got = append(got, string(record.Value))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAcceptance(t *testing.T) {
	t.Parallel()
	sdktest.Source(t, kafka.Plugin{}, func(t *testing.T) (plugin.Config, func(string)) {
		broker, sent := startBroker(t), 0
		return block(broker.Brokers, byStb), func(message string) {
			sent++
			broker.Produce(t, topic, sent%2, message)
		}
	})
}

func TestRecordsArriveWhole(t *testing.T) {
	t.Parallel()
	broker, at := startBroker(t), time.UnixMilli(1_700_000_000_123)
	must(t, broker.Client().ProduceSync(t.Context(),
		&kgo.Record{Topic: topic, Timestamp: at, Key: []byte("k"), Value: []byte("\xff"), Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("v")}}},
		&kgo.Record{Topic: topic, Timestamp: at, Key: []byte("tombstone")},
		&kgo.Record{Topic: topic, Timestamp: at, Value: []byte{}},
	).FirstErr())
	got, _, err := readOnce(t, configure(t, broker.Brokers, byStb), source.ReadRequest{})
	must(t, err)
	want := []source.Record{
		{Time: at, Key: []byte("k"), Value: []byte("\xff"), Headers: []source.Header{{Name: "h", Value: "v"}}},
		{Time: at, Offset: 1, Key: []byte("tombstone")},
		{Time: at, Offset: 2},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEachCodecBehindSCRAM(t *testing.T) {
	t.Parallel()
	broker := startBroker(t, requireLogin("SCRAM-SHA-512")...)
	var want []string
	for i, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		broker.Connect(t, kgo.ProducerBatchCompression(codec), kgo.SASL(scram.Auth{User: username, Pass: password}.AsSha512Mechanism()))
		want = append(want, strings.Repeat(fmt.Sprint(i), 500))
		broker.Produce(t, topic, 0, want[i])
	}
	requireMessages(t, configure(t, broker.Brokers, byStb, login("SCRAM-SHA-512", password)), want...)
}

func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	t.Parallel()
	broker := startBroker(t)
	broker.Connect(t, kgo.TransactionalID("writer"))
	for _, message := range []string{"aborted", "committed", "aborted", "open"} {
		must(t, broker.Client().BeginTransaction())
		if broker.Produce(t, topic, 0, message); message != "open" {
			must(t, broker.Client().EndTransaction(t.Context(), message == "committed"))
		}
	}
	requireMessages(t, configure(t, broker.Brokers, byStb), "committed")
}

func TestAnAddedPartitionIsRead(t *testing.T) {
	t.Parallel()
	broker := startBroker(t)
	broker.Produce(t, topic, 0, "old")
	errFound := errors.New("found")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err := configure(t, broker.Brokers, byStb).Read(ctx, source.ReadRequest{Scope: scope}, func(batch source.Batch) error {
		if batch.Records[0].Partition == 2 {
			return errFound
		}
		request := kmsg.NewCreatePartitionsRequest()
		request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: topic, Count: 3}}
		_, err := request.RequestWith(ctx, broker.Client())
		broker.Connect(t)
		broker.Produce(t, topic, 2, "new")
		return err
	})
	if !errors.Is(err, errFound) {
		t.Errorf("got %v, want the new partition's record", err)
	}
}

func TestDeletedOffsetsAreNotSkippedSilently(t *testing.T) {
	t.Parallel()
	broker := startBroker(t)
	for _, message := range []string{"a", "b", "c", "d"} {
		broker.Produce(t, topic, 0, message)
	}
	deleteBefore(t, broker, 3)

	stream, request := configure(t, broker.Brokers, byStb), source.ReadRequest{From: []source.Bookmark{{Next: 1}}}
	_, _, err := readOnce(t, stream, request)
	failure{code: fault.NotFound, text: "offsets 1 to 2 of partition 0"}.check(t, err)
	request.SkipMissing = true
	if records, notices, err := readOnce(t, stream, request); err != nil || len(records) != 1 || !strings.Contains(notices, "offsets 1 to 2") {
		t.Errorf("got %v, %q and %v, want the last record and a notice", records, notices, err)
	}
	_, _, err = readOnce(t, stream, source.ReadRequest{From: []source.Bookmark{{Next: 9}}})
	failure{code: fault.Conflict, text: "recreated"}.check(t, err)
	if _, notices, err := readOnce(t, stream, source.ReadRequest{From: []source.Bookmark{{Partition: 1}}}); err != nil || !strings.Contains(notices, "offsets 0 to 2") {
		t.Errorf("got %q and %v, want a notice of the partition that has landed nothing", notices, err)
	}
}

func deleteBefore(t *testing.T, broker *testbed.Broker, offset int64) {
	deletion := kmsg.NewDeleteRecordsRequest()
	deletion.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: offset}}}}
	_, err := deletion.RequestWith(t.Context(), broker.Client())
	must(t, err)
}

// bookmarked reads partition 0 to its end, and returns a request that goes on from there.
func bookmarked(t *testing.T, stream source.Source) (next source.ReadRequest) {
	must(t, stream.Read(t.Context(), source.ReadRequest{Scope: scope, Once: true}, func(batch source.Batch) error {
		next.From = []source.Bookmark{{Next: batch.Records[len(batch.Records)-1].Offset + 1, State: batch.States[0]}}
		return nil
	}))
	return next
}

func TestARecreatedTopicIsNoticedThoughItIsLonger(t *testing.T) {
	t.Parallel()
	old, recreated := startBroker(t), startBroker(t)
	old.Produce(t, topic, 0, "a", "b")
	recreated.Produce(t, topic, 0, "x", "y", "z")
	_, _, err := readOnce(t, configure(t, recreated.Brokers, byStb), bookmarked(t, configure(t, old.Brokers, byStb)))
	failure{code: fault.Conflict, text: "another message at offset 1"}.check(t, err)
}

func TestACommitMarkerIsNeitherLagNorLoss(t *testing.T) {
	t.Parallel()
	broker := startBroker(t)
	broker.Connect(t, kgo.TransactionalID("writer"))
	must(t, broker.Client().BeginTransaction())
	broker.Produce(t, topic, 0, "a")
	must(t, broker.Client().EndTransaction(t.Context(), kgo.TryCommit))
	stream := configure(t, broker.Brokers, byStb)
	request := bookmarked(t, stream)
	must(t, stream.Commit(t.Context(), scope, request.From))
	if offsets, err := stream.Offsets(t.Context(), scope); err != nil || offsets[0].Committed != 2 {
		t.Errorf("got %+v and %v, want partition 0 committed past the marker", offsets, err)
	}
	deleteBefore(t, broker, 2)
	_, _, err := readOnce(t, stream, request)
	must(t, err)
}

func TestCommitShowsInTheGroup(t *testing.T) {
	t.Parallel()
	broker := startBroker(t)
	broker.Produce(t, topic, 1, "a", "b")
	stream := configure(t, broker.Brokers, byStb)
	must(t, stream.Commit(t.Context(), scope, []source.Bookmark{{Partition: 1, Next: 2}}))
	if offsets, err := stream.Offsets(t.Context(), scope); err != nil || offsets[1].Committed != 2 {
		t.Errorf("got %+v and %v, want partition 1 committed at 2", offsets, err)
	}
}
