package status

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/source"
)

// addLag counts from the bookmarks where stb reads the stream, and otherwise from what the consumer has committed.
func (s *Source) addLag(ctx context.Context, stream source.Source, scope source.Scope, readByStb bool) error {
	request := source.ReadRequest{Scope: scope, From: s.bookmarks, Once: true}
	offsets, err := stream.Offsets(ctx, scope)
	if readByStb && fault.CodeOf(err) == fault.Unsupported {
		s.Lag, err = readAhead(ctx, stream, request)
		return err
	}
	if err != nil {
		return err
	}
	s.Lag = new(int64)
	for _, o := range offsets {
		i, found := slices.BinarySearchFunc(s.Partitions, int64(o.Partition), func(p Partition, id int64) int { return cmp.Compare(p.Partition, id) })
		if !found {
			s.Partitions = slices.Insert(s.Partitions, i, Partition{Partition: int64(o.Partition)})
		}
		position := o.Committed
		if landed := request.Next(o.Partition); readByStb && (landed == 0 || landed > position) {
			position = landed // else the source has passed offsets that hold no record
		}
		s.Partitions[i].Lag = new(max(0, o.Next-max(position, o.Oldest)))
		*s.Lag += *s.Partitions[i].Lag
	}
	return nil
}

// How far a report reads ahead.
const (
	aheadBytes = 4 << 20
	aheadTime  = 5 * time.Second
)

var errReadEnough = errors.New("enough has been read")

// readAhead counts the waiting records of a source that reports no offsets, and meets
// the error that an ingest would. Beyond its limit it goes by the source's estimate.
func readAhead(ctx context.Context, stream source.Source, request source.ReadRequest) (*int64, error) {
	ctx, cancel := context.WithTimeout(ctx, aheadTime)
	defer cancel()
	var waiting, bytes int64
	err := stream.Read(ctx, request, func(batch source.Batch) error {
		for _, record := range batch.Records {
			waiting, bytes = waiting+1, bytes+int64(len(record.Value))+1
		}
		if bytes < aheadBytes {
			return nil
		}
		waiting += batch.Lag
		return errReadEnough
	})
	if err != nil && bytes < aheadBytes {
		return nil, err
	}
	return &waiting, nil
}
