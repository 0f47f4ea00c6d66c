package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/IBM/sarama"

	"github.com/streambuild/stb/ports/source"
)

// Offsets asks as an administrator: joining the group would take partitions
// away from the warehouse's consumer.
func (s *stream) Offsets(ctx context.Context, scope source.Scope) ([]source.Offsets, error) {
	var report []source.Offsets
	err := s.withTopic(ctx, func(t topic) error {
		oldest, err := t.edge(sarama.OffsetOldest)
		if err != nil {
			return err
		}
		committed, err := t.committed(s.groupIn(scope))
		if err != nil {
			return err
		}
		// The end is read last, so that no commit lies beyond it.
		next, err := t.edge(sarama.OffsetNewest)
		if err != nil {
			return err
		}
		for _, p := range t.partitions {
			report = append(report, source.Offsets{Partition: p, Oldest: oldest[p], Next: next[p], Committed: committed[p]})
		}
		return nil
	})
	return report, err
}

// edge returns each partition's sarama.OffsetOldest or sarama.OffsetNewest.
func (t topic) edge(which int64) (map[int32]int64, error) {
	const action = "read the offsets"
	wanted := make(map[int32]int64, len(t.partitions))
	for _, partition := range t.partitions {
		wanted[partition] = which
	}
	results, err := t.admin.ListOffsets(map[string]map[int32]int64{t.name: wanted}, nil)
	if err != nil {
		return nil, requestFault(action, t.name, err)
	}
	offsets := make(map[int32]int64, len(t.partitions))
	for partition, result := range results[t.name] {
		if result.Err != nil && !errors.Is(result.Err, sarama.ErrNoError) {
			return nil, requestFault(action, t.name, result.Err)
		}
		offsets[partition] = result.Offset
	}
	return offsets, nil
}

// committed returns each partition's committed offset, or source.NotCommitted.
// Brokers answer for a group that they do not know with an error or with -1.
func (t topic) committed(group string) (map[int32]int64, error) {
	action := fmt.Sprintf("read the position of the group %q", group)
	offsets := make(map[int32]int64, len(t.partitions))
	for _, partition := range t.partitions {
		offsets[partition] = source.NotCommitted
	}
	response, err := t.admin.ListConsumerGroupOffsets(group, map[string][]int32{t.name: t.partitions})
	if errors.Is(err, sarama.ErrGroupIDNotFound) {
		return offsets, nil
	}
	if err != nil {
		return nil, requestFault(action, t.name, err)
	}
	for _, partition := range t.partitions {
		switch block := response.GetBlock(t.name, partition); {
		case block == nil:
		case !errors.Is(block.Err, sarama.ErrNoError):
			return nil, requestFault(action, t.name, block.Err)
		case block.Offset >= 0:
			offsets[partition] = block.Offset
		}
	}
	return offsets, nil
}
