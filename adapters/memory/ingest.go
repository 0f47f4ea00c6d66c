package memory

import (
	"context"
	"slices"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
)

// newFileSource makes its topic, since files need not exist beforehand.
func newFileSource(p port, config plugin.Config) (source.Source, error) {
	paths := config.Strings("paths")
	if len(paths) == 0 {
		return nil, invalid("paths", "paths is empty; list at least one file or pattern")
	}
	p.world.CreateTopic(paths[0], 1)
	return sourcePort{p, plugin.Config{Values: map[string]plugin.Value{"topic": plugin.String(paths[0]), "ingest": plugin.String("stb")}}}, nil
}

// Read is one Call for each time that it looks at the topic.
func (p sourcePort) Read(ctx context.Context, request source.ReadRequest, emit func(source.Batch) error) error {
	next := make(map[int32]int64)
	for _, bookmark := range request.From {
		next[bookmark.Partition] = bookmark.Next
	}
	for {
		var produced chan struct{}
		batch, err := ask(ctx, p.port, "Read", func() (batch source.Batch, err error) {
			partitions, err := p.partitions()
			for i, log := range partitions {
				partition := int32(i)
				for _, row := range log[min(next[partition], int64(len(log))):] {
					batch.Records = append(batch.Records, source.Record{Partition: partition, Offset: row.Offset, Time: row.Time, Value: []byte(row.Message)})
					next[partition] = row.Offset + 1
				}
			}
			produced = p.world.produced
			return batch, err
		})
		if err == nil && len(batch.Records) > 0 {
			err = emit(batch)
		}
		if err != nil || request.Once {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-produced:
		}
	}
}

func (p sourcePort) Commit(ctx context.Context, scope source.Scope, landed []source.Bookmark) error {
	return p.do(ctx, "Commit", func() error {
		for _, bookmark := range landed {
			p.world.committed[groupPartition{p.group(scope), p.topic(), int(bookmark.Partition)}] = bookmark.Next
		}
		return nil
	})
}

func (p warehousePort) Bookmarks(ctx context.Context, landing warehouse.Name) ([]warehouse.Bookmark, error) {
	return ask(ctx, p.port, "Bookmarks", func() (bookmarks []warehouse.Bookmark, err error) {
		err = p.world.change(landing, func(r *relation) { bookmarks = slices.Clone(r.bookmarks) })
		return bookmarks, err
	})
}

func (p warehousePort) Land(ctx context.Context, landing warehouse.Name, delivery warehouse.Delivery) error {
	return p.do(ctx, "Land", func() error {
		table := p.world.relations[landing]
		if table == nil {
			return fault.New(fault.NotFound, "the landing table %s does not exist", landing)
		}
		if !slices.EqualFunc(table.bookmarks, delivery.From, warehouse.Bookmark.IsAt) {
			return fault.New(fault.Conflict, "the bookmarks of %s have moved", landing)
		}
		rows := make([]Row, len(delivery.Records))
		for i, record := range delivery.Records {
			rows[i] = Row{Message: string(record.Value), Partition: int64(record.Partition), Offset: record.Offset, Time: record.Time}
			if record.Time.IsZero() {
				rows[i].Time = p.world.now
			}
		}
		insert := p.world.begin(landing, rows)
		if p.world.finish(func(pending *Insert) bool { return pending == insert }); insert.err != nil {
			return fault.New(fault.Rejected, "%v", insert.err)
		}
		table.bookmarks = slices.Clone(delivery.To)
		return nil
	})
}
