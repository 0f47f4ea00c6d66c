package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

const (
	topic      = "orders"
	partitions = 3
	// group is the default for the project shop, its database and its source.
	group = "stb.shop.shop_dev.orders"

	// A batch every tick makes 2,000 orders a second.
	batchSize = 20
	tick      = 10 * time.Millisecond
	seed      = 1

	landingTimeout = time.Minute
)

var (
	regions  = []string{"apac", "eu", "us"}
	statuses = []string{"invoiced", "paid"}
)

// stream is a broker inside this process, with a producer of orders.
type stream struct {
	cluster  *kfake.Cluster
	client   *kgo.Client
	producer errgroup.Group
	halt     context.CancelFunc
	sent     totals // belongs to the producer until it has ended
}

func startStream(ctx context.Context) (*stream, error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, topic))
	if err != nil {
		return nil, fmt.Errorf("start the broker: %w", err)
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic(topic))
	if err != nil {
		cluster.Close()
		return nil, fmt.Errorf("connect to the broker: %w", err)
	}
	running, halt := context.WithCancel(ctx)
	s := &stream{cluster: cluster, client: client, halt: halt, sent: totals{}}
	s.producer.Go(func() error { return s.produce(ctx, running.Done()) })
	return s, nil
}

func (s *stream) brokers() []string { return s.cluster.ListenAddrs() }

// produce halts only between batches, so that sent is what the broker has.
func (s *stream) produce(ctx context.Context, halted <-chan struct{}) error {
	random := rand.New(rand.NewPCG(seed, seed))
	ticks := time.Tick(tick)
	for first := 1; ; first += batchSize {
		batch := make([]*kgo.Record, batchSize)
		for i := range batch {
			batch[i] = s.newOrder(first+i, random)
		}
		if err := s.client.ProduceSync(ctx, batch...).FirstErr(); err != nil {
			return fmt.Errorf("send orders: %w", err)
		}
		select {
		case <-halted:
			return nil
		case <-ticks:
		}
	}
}

func (s *stream) newOrder(number int, random *rand.Rand) *kgo.Record {
	id := fmt.Sprintf("order-%d", number)
	region := regions[random.IntN(len(regions))]
	status := statuses[random.IntN(len(statuses))]
	cents := 100 + random.Int64N(20_000)
	s.sent[region] = s.sent[region].plus(total{orders: 1, cents: cents})
	return kgo.KeyStringRecord(id, fmt.Sprintf(`{"id": %q, "region": %q, "status": %q, "cents": %d}`, id, region, status, cents))
}

// stop ends the producer and returns what it sent.
func (s *stream) stop() (totals, error) {
	s.halt()
	return s.sent, s.producer.Wait()
}

// awaitLanded waits until ClickHouse has committed that many orders, which it
// does only after they have passed through every model.
func (s *stream) awaitLanded(ctx context.Context, orders int64) error {
	ctx, cancel := context.WithTimeout(ctx, landingTimeout)
	defer cancel()
	_, err := s.cluster.WaitGroupInfo(ctx, group, func(info *kfake.GroupInfo) bool { return committed(info) >= orders })
	if err != nil {
		return fmt.Errorf("wait for the group %s to commit %d orders: %w", group, orders, err)
	}
	return nil
}

func committed(info *kfake.GroupInfo) int64 {
	if info == nil {
		return 0
	}
	var orders int64
	for _, commit := range info.Commits[topic] {
		orders += commit.Offset
	}
	return orders
}

func (s *stream) close() {
	_, _ = s.stop() // Its error matters only to a run that got as far as comparing.
	s.client.Close()
	s.cluster.Close()
}
