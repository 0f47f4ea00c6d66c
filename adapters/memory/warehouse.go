package memory

import (
	"context"
	"time"

	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// warehousePort turns each call of the port into one step of the world.
type warehousePort struct{ port }

func newWarehouse(p port, config plugin.Config) (warehouse.Warehouse, error) {
	if config.String("address") == "" {
		return nil, invalid("address", "the address is empty; write it as host:port")
	}
	return warehousePort{p}, nil
}

func (p warehousePort) Snapshot(ctx context.Context, database string, also []warehouse.Name) (warehouse.Snapshot, error) {
	return ask(ctx, p.port, "Snapshot", func() (warehouse.Snapshot, error) { return p.world.snapshot(database, also), nil })
}

func (p warehousePort) Describe(ctx context.Context, _ string, query sqltext.Query, standIns []warehouse.Table) ([]warehouse.Column, error) {
	return ask(ctx, p.port, "Describe", func() ([]warehouse.Column, error) { return p.world.describe(query, standIns) })
}

func (p warehousePort) Check(ctx context.Context, table warehouse.Table, _ []warehouse.Column, _ []warehouse.Setting) error {
	return p.do(ctx, "Check", func() error { return p.world.check(table) })
}

func (p warehousePort) Survey(ctx context.Context, input warehouse.Input, since time.Time) (warehouse.Survey, error) {
	return ask(ctx, p.port, "Survey", func() (warehouse.Survey, error) { return p.world.survey(input, since) })
}

func (p warehousePort) Divide(ctx context.Context, boundary warehouse.Boundary, since time.Time, sliceRows int64) (warehouse.History, error) {
	return ask(ctx, p.port, "Divide", func() (warehouse.History, error) { return p.world.divide(boundary, since, sliceRows) })
}

func (p warehousePort) CountSettled(ctx context.Context, boundary warehouse.Boundary) (int64, error) {
	return ask(ctx, p.port, "CountSettled", func() (int64, error) {
		settled, _, err := p.world.split(boundary)
		return int64(len(settled)), err
	})
}

func (p warehousePort) CountUncertain(ctx context.Context, boundary warehouse.Boundary) (int64, error) {
	return ask(ctx, p.port, "CountUncertain", func() (int64, error) { return p.world.countUncertain(boundary) })
}

func (p warehousePort) Render(ctx context.Context, ops []warehouse.Op) ([][]string, error) {
	return ask(ctx, p.port, "Render", func() ([][]string, error) { return render(ops), nil })
}

func (p warehousePort) Execute(ctx context.Context, _ string, op warehouse.Op, progress func(warehouse.Progress)) (warehouse.Progress, error) {
	failure := p.world.intercept(ctx, Call{Port: p.kind, Method: "Execute", Op: op})
	var read warehouse.Progress
	err := p.world.perform(failure, func() (err error) {
		if replay, ok := op.(warehouse.Replay); ok {
			read, err = p.world.replay(replay, failure.When == Midway)
			return err
		}
		defer p.world.runConsumers()
		return p.world.execute(op)
	})
	if progress != nil && read.Rows > 0 {
		progress(read)
	}
	return read, err
}

func (p warehousePort) Claim(ctx context.Context, database string, owner warehouse.Owner) error {
	return p.do(ctx, "Claim", func() error { return p.world.claim(database, owner) })
}

func (p warehousePort) Holder(ctx context.Context, database string) (*warehouse.Owner, error) {
	return ask(ctx, p.port, "Holder", func() (*warehouse.Owner, error) { return p.world.holder(database), nil })
}

func (p warehousePort) Release(ctx context.Context, database, owner string) error {
	return p.do(ctx, "Release", func() error { return p.world.release(database, owner) })
}

// Halt has nothing to stop, since no op outlives its call.
func (p warehousePort) Halt(ctx context.Context, _ string) error {
	return p.do(ctx, "Halt", func() error { return nil })
}

func (p warehousePort) Query(ctx context.Context, database string, query sqltext.Query, emit func(warehouse.Rows) error) error {
	rows, err := ask(ctx, p.port, "Query", func() (warehouse.Rows, error) { return p.world.query(database, query) })
	if err != nil {
		return err
	}
	return emit(rows)
}

func (p warehousePort) Recall(ctx context.Context, database string) ([]warehouse.AppliedSQL, error) {
	return ask(ctx, p.port, "Recall", func() ([]warehouse.AppliedSQL, error) { return p.world.recall(database), nil })
}

func (p warehousePort) Remember(ctx context.Context, database string, entries []warehouse.AppliedSQL) error {
	return p.do(ctx, "Remember", func() error { return p.world.remember(database, entries) })
}
