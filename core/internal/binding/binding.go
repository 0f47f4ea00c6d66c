// Package binding joins a project's plugin blocks to the plugins that serve
// them: it decodes each block against its plugin's schema and configures a port.
package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/store"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Plugins finds plugins by name. Asking twice gives the same plugin.
type Plugins interface {
	Warehouse(ctx context.Context, name string) (plugin.Plugin[warehouse.Warehouse], error)
	Source(ctx context.Context, name string) (plugin.Plugin[source.Source], error)
	Audit(ctx context.Context, name string) (plugin.Plugin[audit.Audit], error)
	Store(ctx context.Context, name string) (plugin.Plugin[store.Store], error)
}

// The plugins of a target that has no warehouse block, or no store block.
const (
	defaultWarehouse = "clickhouse"
	defaultStore     = "sqlite"
)

// Binder configures the ports of one project, and closes them in the end.
type Binder struct {
	Graph   *graph.Graph
	Plugins Plugins
	Dir     string
	// Embedded starts the project's own engine and says how to reach it.
	Embedded func(context.Context) (plugin.Config, error)
	// LocalStore prepares the place of the project's own store, and says where it is.
	LocalStore func(context.Context) (plugin.Config, error)

	warming sync.WaitGroup
	mu      sync.Mutex
	open    []plugin.Instance
}

// Close closes every port that b has configured.
func (b *Binder) Close() error {
	b.warming.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	var errs []error
	for _, instance := range b.open {
		errs = append(errs, instance.Close())
	}
	b.open = nil
	return errors.Join(errs...)
}

func (b *Binder) keep(instance plugin.Instance) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open = append(b.open, instance)
}

// Warm starts the default plugins that the target will need, beside whatever
// else starts. A failure shows when the plugin is asked for again.
func (b *Binder) Warm(ctx context.Context, withStore bool) {
	target := b.Graph.Project.Target
	if target.Warehouse == nil {
		b.warming.Go(func() { _, _ = b.Plugins.Warehouse(ctx, defaultWarehouse) })
	}
	if withStore && target.Store == nil {
		b.warming.Go(func() { _, _ = b.Plugins.Store(ctx, defaultStore) })
	}
}

// Warehouse configures the target's warehouse.
func (b *Binder) Warehouse(ctx context.Context) (warehouse.Warehouse, error) {
	if block := b.Graph.Project.Target.Warehouse; block != nil {
		return bind(ctx, b, block, b.Plugins.Warehouse, schema.DecodeOptions{})
	}
	return b.EmbeddedWarehouse(ctx)
}

// EmbeddedWarehouse configures the project's own engine.
func (b *Binder) EmbeddedWarehouse(ctx context.Context) (warehouse.Warehouse, error) {
	return bindDefault(ctx, b, defaultWarehouse, b.Plugins.Warehouse, b.Embedded)
}

// Store configures the target's control store.
func (b *Binder) Store(ctx context.Context) (store.Store, error) {
	if block := b.Graph.Project.Target.Store; block != nil {
		return bind(ctx, b, block, b.Plugins.Store, schema.DecodeOptions{})
	}
	return bindDefault(ctx, b, defaultStore, b.Plugins.Store, b.LocalStore)
}

// bindDefault configures a port that no block declares. Its plugin starts while
// what it will connect to is prepared.
func bindDefault[T plugin.Instance](
	ctx context.Context, b *Binder, name string,
	find func(context.Context, string) (plugin.Plugin[T], error), prepare func(context.Context) (plugin.Config, error),
) (none T, err error) {
	var config plugin.Config
	var prepared error
	var preparing sync.WaitGroup
	preparing.Go(func() { config, prepared = prepare(ctx) })
	found, err := find(ctx, name)
	preparing.Wait()
	if err := cmp.Or(err, prepared); err != nil {
		return none, err
	}
	instance, err := found.Configure(ctx, config)
	if err != nil {
		return none, fmt.Errorf("configure %s: %w", name, err)
	}
	b.keep(instance)
	return instance, nil
}

// Source configures a managed source.
func (b *Binder) Source(ctx context.Context, node *graph.Node) (source.Source, error) {
	return bind(ctx, b, node.Source.Plugin, b.Plugins.Source, schema.DecodeOptions{})
}

// Scope says where a managed source lands.
func Scope(g *graph.Graph, node *graph.Node) source.Scope {
	return source.Scope{Project: g.Project.Name, Database: g.Database(), Source: node.Name}
}

// Audit is a configured audit block.
type Audit struct {
	*schema.Audit
	Runner audit.Audit
	Reads  []*graph.Node
}

// Audits configures every audit.
func (b *Binder) Audits(ctx context.Context) ([]Audit, error) {
	return b.audits(ctx, false)
}

func (b *Binder) audits(ctx context.Context, offline bool) ([]Audit, error) {
	audits := make([]Audit, len(b.Graph.Project.Audits))
	var errs []error
	for i, declared := range b.Graph.Project.Audits {
		bound := &audits[i]
		resolve := func(reference schema.Reference) sqltext.Name {
			node := b.Graph.Node(reference.Name)
			bound.Reads = append(bound.Reads, node)
			return node.Relation
		}
		runner, err := bind(ctx, b, declared.Plugin, b.Plugins.Audit, schema.DecodeOptions{Offline: offline, Resolve: resolve})
		bound.Audit, bound.Runner, errs = declared, runner, append(errs, err)
	}
	return audits, finding.Join(errs...)
}

// Validate checks every plugin block without reading a secret or connecting.
// The kinds of plugin start side by side.
func (b *Binder) Validate(ctx context.Context) error {
	offline := schema.DecodeOptions{Offline: true}
	var warehouseErr, storeErr, auditErr error
	var sourceErrs []error
	var group sync.WaitGroup
	if block := b.Graph.Project.Target.Warehouse; block != nil {
		group.Go(func() { _, warehouseErr = bind(ctx, b, block, b.Plugins.Warehouse, offline) })
	}
	if block := b.Graph.Project.Target.Store; block != nil {
		group.Go(func() { _, storeErr = bind(ctx, b, block, b.Plugins.Store, offline) })
	}
	group.Go(func() { _, auditErr = b.audits(ctx, true) })
	for _, declared := range b.Graph.Project.Sources {
		if declared.Plugin != nil {
			_, err := bind(ctx, b, declared.Plugin, b.Plugins.Source, offline)
			sourceErrs = append(sourceErrs, err)
		}
	}
	group.Wait()
	return finding.Join(append(sourceErrs, warehouseErr, storeErr, auditErr)...)
}

// bind configures one block. Offline, a block that needs a secret is only
// decoded, and the port is nil.
func bind[T plugin.Instance](
	ctx context.Context, b *Binder, block *schema.PluginBlock,
	find func(context.Context, string) (plugin.Plugin[T], error), options schema.DecodeOptions,
) (T, error) {
	var none T
	found, err := find(ctx, block.Name)
	if fault.CodeOf(err) == fault.NotFound {
		return none, finding.Error(finding.MissingPlugin, "no plugin serves %q", block.Name).
			At(block.Locations.Block).Because("%s", err).Err()
	}
	if err != nil {
		return none, err
	}
	described, err := found.Describe(ctx)
	if err != nil {
		return none, err
	}
	config, complete, diagnostics := block.Decode(described, options)
	if diagnostics.HasErrors() {
		return none, diagnostics
	}
	if !complete {
		return none, nil
	}
	config.Dir = b.Dir
	instance, err := found.Configure(ctx, config)
	if fault.CodeOf(err) == fault.Invalid {
		return none, finding.Error(finding.BadConfig, "%s", err).At(block.Locations.Of(fault.AttributeOf(err))).Err()
	}
	if err != nil {
		return none, err
	}
	b.keep(instance)
	return instance, nil
}
