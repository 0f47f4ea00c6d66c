package stbtest

import (
	"context"
	"sync"

	"github.com/streambuild/stb/adapters/clickhouse"
	"github.com/streambuild/stb/adapters/sqlaudit"
	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/store"
	"github.com/streambuild/stb/ports/warehouse"
)

// plugins serves a project's blocks from within the process.
type plugins struct{ *Project }

// redirected has a plugin's schema, and makes its instances some other way.
type redirected[T plugin.Instance] struct {
	plugin.Plugin[T]
	configure func(context.Context) (T, error)
}

func (r redirected[T]) Configure(ctx context.Context, _ plugin.Config) (T, error) {
	return r.configure(ctx)
}

func config(values map[string]string) plugin.Config {
	c := plugin.Config{Values: make(map[string]plugin.Value)}
	for name, value := range values {
		c.Values[name] = plugin.String(value)
	}
	return c
}

func (p plugins) Warehouse(ctx context.Context, name string) (plugin.Plugin[warehouse.Warehouse], error) {
	standIn, err := p.World.Warehouse(ctx, name)
	return redirected[warehouse.Warehouse]{standIn, func(ctx context.Context) (warehouse.Warehouse, error) {
		if p.engine.Dir == "" {
			return standIn.Configure(ctx, config(map[string]string{"address": "memory:9000"}))
		}
		status, err := p.engine.Start(ctx)
		if err != nil {
			return nil, err
		}
		login := map[string]string{"address": status.Address, "username": status.Username, "password": status.Password}
		return clickhouse.Plugin{}.Configure(ctx, config(login))
	}}, err
}

func (p plugins) Source(ctx context.Context, name string) (plugin.Plugin[source.Source], error) {
	if own, ok := p.options.Sources[name]; ok {
		return own, nil
	}
	standIn, err := p.World.Source(ctx, name)
	return redirected[source.Source]{standIn, func(context.Context) (source.Source, error) { return &p.inbox, nil }}, err
}

func (p plugins) Audit(ctx context.Context, name string) (plugin.Plugin[audit.Audit], error) {
	standIn, err := p.World.Audit(ctx, name)
	if err == nil && p.options.Embedded {
		return sqlaudit.Plugin{}, nil
	}
	return standIn, err
}

func (p plugins) Store(ctx context.Context, name string) (plugin.Plugin[store.Store], error) {
	standIn, err := p.World.Store(ctx, name)
	return redirected[store.Store]{standIn, func(ctx context.Context) (store.Store, error) {
		return standIn.Configure(ctx, config(map[string]string{"path": "memory", "url": "postgres:///memory"}))
	}}, err
}

// inbox stands in for every source whose messages come from Send.
type inbox struct {
	source.Unimplemented
	mu      sync.Mutex
	records map[string][]source.Record // by source
}

func (i *inbox) add(name string, messages []string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.records == nil {
		i.records = make(map[string][]source.Record)
	}
	for _, message := range messages {
		i.records[name] = append(i.records[name], source.Record{Offset: int64(len(i.records[name])), Value: []byte(message)})
	}
}

func (i *inbox) Read(_ context.Context, request source.ReadRequest, emit func(source.Batch) error) error {
	i.mu.Lock()
	waiting := i.records[request.Scope.Source][request.Next(0):]
	i.mu.Unlock()
	return emit(source.Batch{Records: waiting})
}
