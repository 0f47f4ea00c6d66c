package kafka

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"golang.org/x/sync/errgroup"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/source"
)

const (
	// fetchVersion is the first with zstd, of Kafka 2.1.
	fetchVersion = 10
	fetchWait    = 200 * time.Millisecond
	// A fetch is sized to take about fetchMemory once it is decompressed and
	// decoded, when each record takes recordMemory beside its bytes.
	fetchMemory   = 4 << 20
	recordMemory  = 256
	minFetchBytes = 32 << 10
	// rediscovery is how often a read that follows looks for new partitions.
	rediscovery = 2 * time.Second
)

// reader reads a topic with plain fetches. sarama's consumer does not say how
// far it has come past aborted records and markers, and so could never tell that
// it has reached the end.
type reader struct {
	topic
	request source.ReadRequest
	emit    func(source.Batch) error
	places  map[int32]*place
	// starved lists the partitions that had more and gave nothing. Each is asked for alone.
	starved []int32
	// fetchBytes is the size of the next fetch on the wire, and fetched what the last took in memory.
	fetchBytes, fetched int
}

// place is the state of one partition.
type place struct {
	next    int64
	stable  int64 // the end of what is committed, when last fetched
	end     int64 // at which the read stops
	witness *witness
}

// Read joins no group, so it takes no partition from anyone.
func (s *stream) Read(ctx context.Context, request source.ReadRequest, emit func(source.Batch) error) error {
	return s.withTopic(ctx, func(t topic) error {
		s.reading.Store(&t.client)
		defer s.reading.Store(nil)
		r := &reader{topic: t, request: request, emit: emit, places: make(map[int32]*place), fetchBytes: minFetchBytes}
		var discovered time.Time
		for ctx.Err() == nil {
			if discovered.IsZero() || !request.Once && time.Since(discovered) > rediscovery {
				if err := r.discover(); err != nil {
					return err
				}
				discovered = time.Now()
			}
			if ended, err := r.fetchAll(); ended || err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

// discover finds the starting place of each partition that is new to the reader.
func (r *reader) discover() (err error) {
	if err = r.client.RefreshMetadata(r.name); err == nil {
		r.partitions, err = r.client.Partitions(r.name)
	}
	if err != nil {
		return r.broken(err)
	}
	if len(r.partitions) == len(r.places) {
		return nil
	}
	oldest, err := r.edge(sarama.OffsetOldest)
	if err != nil {
		return r.broken(err)
	}
	newest, err := r.edge(sarama.OffsetNewest)
	if err != nil {
		return r.broken(err)
	}
	for _, partition := range r.partitions {
		if r.places[partition] != nil {
			continue
		}
		at, err := r.resume(partition, oldest[partition], newest[partition])
		if err != nil {
			return err
		}
		if r.places[partition], at.end = at, math.MaxInt64; r.request.Once {
			at.end = newest[partition]
		}
	}
	return nil
}

// fetchAll asks every leader once, side by side, and reports whether there was nothing left to ask for.
func (r *reader) fetchAll() (ended bool, err error) {
	requests := make(map[*sarama.Broker]*sarama.FetchRequest)
	alone := r.starved[:min(1, len(r.starved))]
	r.starved = r.starved[len(alone):]
	for partition, at := range r.places {
		if at.next >= at.end || len(alone) > 0 && partition != alone[0] {
			continue
		}
		leader, err := r.client.Leader(r.name, partition)
		if err != nil {
			return false, r.broken(err)
		}
		if requests[leader] == nil {
			requests[leader] = &sarama.FetchRequest{
				Version: fetchVersion, Isolation: sarama.ReadCommitted, SessionEpoch: -1,
				MaxWaitTime: int32(fetchWait.Milliseconds()), MinBytes: 1, MaxBytes: int32(r.fetchBytes),
			}
		}
		requests[leader].AddBlock(r.name, partition, at.next, int32(r.fetchBytes), -1)
	}
	leaders := slices.Collect(maps.Keys(requests))
	responses := make([]*sarama.FetchResponse, len(leaders))
	var group errgroup.Group
	for i, leader := range leaders {
		group.Go(func() (err error) {
			responses[i], err = leader.Fetch(requests[leader])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return false, r.broken(err)
	}
	for _, response := range responses {
		for partition, block := range response.Blocks[r.name] {
			if err := r.deliver(partition, block, len(alone) > 0 && response.ThrottleTime == 0); err != nil {
				return false, err
			}
		}
	}
	r.resize()
	return len(leaders)+len(alone) == 0, nil
}

// resize follows the topic's compression, which can make a fetch a hundred times its size.
func (r *reader) resize() {
	switch {
	case r.fetched > fetchMemory:
		r.fetchBytes = max(r.fetchBytes/2, minFetchBytes)
	case r.fetched > r.fetchBytes && r.fetched < fetchMemory/2: // it was full
		r.fetchBytes *= 2
	}
	r.fetched = 0
}

func (r *reader) deliver(partition int32, block *sarama.FetchResponseBlock, alone bool) error {
	if !errors.Is(block.Err, sarama.ErrNoError) {
		return r.broken(block.Err)
	}
	at := r.places[partition]
	if at.stable = block.LastStableOffset; r.request.Once {
		at.end = min(at.end, at.stable) // an open transaction is not waited for
	}
	from := at.next
	records, err := committedRecords(partition, block, at)
	switch starved := at.next == from && from < min(at.stable, at.end); {
	case starved && alone && len(block.RecordsSet) == 0 && !block.Partial:
		// A broker always sends the first batch, and sarama drops one that compaction has emptied.
		at.next++
	case starved:
		r.starved = append(r.starved, partition)
	}
	if err == nil {
		records, err = r.withoutWitness(records, at)
	}
	if err != nil || len(records) == 0 {
		return err
	}
	kept, err := encodeState(records[len(records)-1], min(at.next, at.end))
	if err != nil {
		return err
	}
	for i := range records {
		r.fetched += len(records[i].Key) + len(records[i].Value) + recordMemory
	}
	batch := source.Batch{Records: records, States: map[int32][]byte{partition: kept}}
	for _, at := range r.places {
		batch.Lag += max(0, min(at.stable, at.end)-at.next)
	}
	return r.emit(batch)
}

// broken has stb read again from its bookmarks. That also cures a change of
// leader, and explains an offset that has gone out of range.
func (r *reader) broken(err error) error {
	if errors.Is(err, sarama.ErrTopicAuthorizationFailed) || fault.CodeOf(err) == fault.Denied {
		return fault.New(fault.Denied, "the topic %q may not be read: %v", r.name, err).At("topic")
	}
	return fault.New(fault.Unreachable, "reading the topic %q: %v", r.name, err)
}

// Commit sets the group's offsets from outside it, as an administrator's tool does.
func (s *stream) Commit(ctx context.Context, scope source.Scope, landed []source.Bookmark) error {
	group := s.groupIn(scope)
	commit := func(client sarama.Client) error {
		coordinator, err := client.Coordinator(group)
		if err != nil {
			return err
		}
		request := &sarama.OffsetCommitRequest{Version: 3, ConsumerGroup: group, ConsumerGroupGeneration: sarama.GroupGenerationUndefined, RetentionTime: -1}
		for _, bookmark := range landed {
			request.AddBlock(s.topic, bookmark.Partition, stateOf(bookmark).Next, 0, "")
		}
		response, err := coordinator.CommitOffset(request)
		if err != nil {
			return err
		}
		for _, refusal := range response.Errors[s.topic] {
			if !errors.Is(refusal, sarama.ErrNoError) {
				return requestFault("commit to the group "+group, s.topic, refusal)
			}
		}
		return nil
	}
	// The Read may end, and close its client, at any moment.
	if client := s.reading.Load(); client != nil && commit(*client) == nil {
		return nil
	}
	return s.withClient(ctx, commit)
}
