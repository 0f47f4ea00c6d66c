package ingest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
)

const (
	// A delivery is full at either size. Both stay far below the sizes at which
	// the warehouse would cut an insert into blocks.
	fullBytes   = 4 << 20
	fullRecords = 40_000
	// linger is how long a delivery that is not full waits for more.
	linger = 250 * time.Millisecond
)

// load is the delivery being gathered.
type load struct {
	warehouse.Delivery
	bytes   int
	lag     int64
	notices []string
}

func (l *load) isFull() bool { return l.bytes >= fullBytes || len(l.Records) >= fullRecords }

// queue gathers a reader's batches into deliveries for a lander.
type queue struct {
	// Each holds at most one signal: that there is something to take, that the
	// load is full, and that it has been taken.
	begun, full, taken chan struct{}
	closed             chan struct{}

	mu        sync.Mutex
	load      load
	bookmarks map[int32]warehouse.Bookmark
}

func newQueue(from []warehouse.Bookmark) *queue {
	q := &queue{
		begun: make(chan struct{}, 1), full: make(chan struct{}, 1), taken: make(chan struct{}, 1), closed: make(chan struct{}),
		bookmarks: make(map[int32]warehouse.Bookmark),
	}
	for _, bookmark := range from {
		q.bookmarks[bookmark.Partition] = bookmark
	}
	q.load.From = from
	return q
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// add takes a whole batch, and then blocks for as long as the load is full.
func (q *queue) add(ctx context.Context, batch source.Batch) error {
	if err := q.append(batch); err != nil {
		return err
	}
	signal(q.begun)
	for q.isFull() {
		signal(q.full)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-q.taken:
		}
	}
	return ctx.Err()
}

func (q *queue) isFull() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.load.isFull()
}

func (q *queue) append(batch source.Batch) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	moved := make(map[int32]int64)
	bytes := 0
	for _, record := range batch.Records {
		next, ok := moved[record.Partition]
		if !ok {
			next = q.bookmarks[record.Partition].Next
		}
		if record.Offset < next {
			return fault.New(fault.Invalid, "its plugin sent offset %d of partition %d where %d or more was due; offsets must rise",
				record.Offset, record.Partition, next)
		}
		moved[record.Partition] = record.Offset + 1
		bytes += len(record.Key) + len(record.Value)
		for _, header := range record.Headers {
			bytes += len(header.Name) + len(header.Value)
		}
	}
	for partition, next := range moved {
		q.bookmarks[partition] = warehouse.Bookmark{Partition: partition, Next: next, State: batch.States[partition]}
	}
	q.load.Records, q.load.bytes, q.load.lag = append(q.load.Records, batch.Records...), q.load.bytes+bytes, batch.Lag
	if batch.Notice != "" {
		q.load.notices = append(q.load.notices, batch.Notice)
	}
	return nil
}

// close says that nothing more will be added.
func (q *queue) close() { close(q.closed) }

// take waits until the load is full, has lingered or is the last, and says whether more may follow.
func (q *queue) take(after func(time.Duration) <-chan time.Time) (next load, more bool) {
	select {
	case <-q.closed:
	case <-q.begun:
		select {
		case <-q.closed:
		case <-q.full:
		case <-after(linger):
		}
	}
	select {
	case <-q.closed:
	default:
		more = true
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	next = q.load
	next.To = slices.SortedFunc(maps.Values(q.bookmarks), func(a, b warehouse.Bookmark) int { return cmp.Compare(a.Partition, b.Partition) })
	q.load = load{Delivery: warehouse.Delivery{From: next.To}, lag: next.lag}
	select {
	case <-q.full: // was about the load just taken
	default:
	}
	signal(q.taken)
	return next, more
}
