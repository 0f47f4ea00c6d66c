package clickhouse

import (
	"context"
	"sync"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// Render implements warehouse.Executor.
func (s *server) Render(ctx context.Context, ops []warehouse.Op) ([][]string, error) {
	f, err := s.know(ctx)
	if err != nil {
		return nil, err
	}
	rendered := make([][]string, len(ops))
	for i, op := range ops {
		if consumer, ok := op.(warehouse.CreateConsumer); ok {
			op = withoutSecrets(consumer)
		}
		if rendered[i], err = render(op, f); err != nil {
			return nil, err
		}
	}
	return rendered, nil
}

func render(op warehouse.Op, f *facts) ([]string, error) {
	switch op := op.(type) {
	case warehouse.CreateTable:
		return []string{createTable(op.Table, markComment(op.Mark))}, nil
	case warehouse.Rehearse:
		return []string{createTable(rehearsal(op), metadataComment()), drop(op.Scratch, warehouse.KindTable)}, nil
	case warehouse.CreateFeed:
		return []string{createFeed(op.Name, op.Target, op.Query.Trimmed().String(), markComment(op.Mark))}, nil
	case warehouse.CreateView:
		return []string{createView(op)}, nil
	case warehouse.CreateLanding:
		return []string{createTable(landingTable(op), markComment(op.Mark))}, nil
	case warehouse.CreateConsumer:
		return []string{createConsumer(op)}, nil
	case warehouse.CreateLandingFeed:
		return []string{createLandingFeed(op)}, nil
	case warehouse.SetMark:
		return []string{"ALTER TABLE " + op.Name.String() + " MODIFY " + markComment(op.Mark)}, nil
	case warehouse.Drop:
		return []string{drop(op.Name, op.Kind)}, nil
	case warehouse.Truncate:
		return []string{"TRUNCATE TABLE " + op.Name.String()}, nil
	case warehouse.HoldMerges:
		return []string{holdMerges(op)}, nil
	case warehouse.SetTTL:
		return []string{setTTL(op)}, nil
	case warehouse.InsertRows:
		return []string{insertRows(op, f)}, nil
	case warehouse.Merge:
		return []string{"OPTIMIZE TABLE " + op.Name.String() + " FINAL"}, nil
	case warehouse.DropScratch:
		return dropScratch(op)
	case warehouse.Pause:
		return pauseStatements(op), nil
	case warehouse.Resume:
		return resumeStatements(op), nil
	case warehouse.Drain:
		return nil, nil
	case warehouse.OpenBoundary:
		return boundary(op.Boundary).open(), nil
	case warehouse.SealBoundary:
		return []string{boundary(op.Boundary).recorder(stageSealed)}, nil
	case warehouse.CaptureBoundary:
		return []string{boundary(op.Boundary).capture(f)}, nil
	case warehouse.CloseBoundary:
		return boundary(op.Boundary).close(), nil
	case warehouse.DiscardBoundary:
		return append(boundary(op.Boundary).close(), boundary(op.Boundary).dropTables()), nil
	case warehouse.Replay:
		return []string{replay(op, f)}, nil
	default:
		return nil, fault.New(fault.Unsupported, "the ClickHouse plugin cannot run a %T; update it", op)
	}
}

// Execute implements warehouse.Executor.
func (s *server) Execute(ctx context.Context, owner string, op warehouse.Op, progress func(warehouse.Progress)) (warehouse.Progress, error) {
	st := statement{owner: owner, anyType: true}
	meter := &meter{report: progress}
	switch op := op.(type) {
	case warehouse.Pause:
		return warehouse.Progress{}, s.pause(ctx, owner, op)
	case warehouse.Resume:
		return warehouse.Progress{}, s.resume(ctx, owner, op)
	case warehouse.Drain:
		if op.Briefly {
			return warehouse.Progress{}, s.drain(ctx, op.Tables, routed)
		}
		return warehouse.Progress{}, s.drain(ctx, op.Tables, ended)
	case warehouse.DiscardBoundary:
		return warehouse.Progress{}, s.discard(ctx, st, boundary(op.Boundary))
	case warehouse.CreateFeed:
		st.database = op.Name.Database
	case warehouse.CreateView:
		st.database = op.Name.Database
	case warehouse.Replay:
		st.database, st.progress = op.Into.Database, meter.add
	}
	f, err := s.know(ctx)
	if err != nil {
		return warehouse.Progress{}, err
	}
	statements, err := render(op, f)
	if err == nil {
		err = s.execAll(ctx, st, statements...)
	}
	return meter.stop(), err
}

// execAll runs statements in order, each in the manner of st, until one fails.
func (s *server) execAll(ctx context.Context, st statement, statements ...string) error {
	for _, st.sql = range statements {
		if err := s.exec(ctx, st); err != nil {
			return err
		}
	}
	return nil
}

// meter sums the server's progress packets. After a cancellation the driver may
// deliver one more from its own goroutine, which must not reach the caller.
type meter struct {
	mu     sync.Mutex
	total  warehouse.Progress
	report func(warehouse.Progress)
}

func (m *meter) add(p *ch.Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.total.Rows += int64(p.Rows)
	m.total.Bytes += int64(p.Bytes)
	if m.report != nil {
		m.report(m.total)
	}
}

func (m *meter) stop() warehouse.Progress {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report = nil
	return m.total
}
