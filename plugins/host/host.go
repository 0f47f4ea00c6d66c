// Package host finds, launches and supervises plugin programs, and offers each
// as its port. It is the one place where secrets are removed from what they say.
package host

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/streambuild/stb/plugins/internal/client"
	"github.com/streambuild/stb/plugins/internal/redact"
	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/store"
	"github.com/streambuild/stb/ports/warehouse"
)

// Options configures a Host.
type Options struct {
	// Dirs are searched in order. See the function Dirs.
	Dirs []string
	// Logger gets the plugins' log lines. Nil discards them.
	Logger hclog.Logger
	// StartTimeout is how long a plugin may take to start. Zero means 20 seconds.
	StartTimeout time.Duration
	// CancelTimeout is how long a cancelled call may take to clean up. Zero means
	// a minute.
	CancelTimeout time.Duration
}

// Host runs each plugin that is asked for in one process, from its first use
// until Close. It is safe for concurrent use.
type Host struct {
	options Options
	secrets redact.Secrets
	// life ends at Close, and every process with it.
	life context.Context
	end  context.CancelFunc

	mu          sync.Mutex
	supervisors map[string]*supervisor
}

// New returns a host. It starts nothing yet.
func New(options Options) *Host {
	if options.Logger == nil {
		options.Logger = hclog.NewNullLogger()
	}
	options.StartTimeout = cmp.Or(options.StartTimeout, 20*time.Second)
	options.CancelTimeout = cmp.Or(options.CancelTimeout, time.Minute)
	life, end := context.WithCancel(context.Background())
	return &Host{options: options, life: life, end: end, supervisors: make(map[string]*supervisor)}
}

// Warehouse returns the plugin stb-warehouse-NAME, started. If there is none,
// the error is a fault.NotFound.
func (h *Host) Warehouse(ctx context.Context, name string) (plugin.Plugin[warehouse.Warehouse], error) {
	return open(ctx, h, plugin.KindWarehouse, name, client.Warehouse)
}

// Source is like Warehouse, for stb-source-NAME.
func (h *Host) Source(ctx context.Context, name string) (plugin.Plugin[source.Source], error) {
	return open(ctx, h, plugin.KindSource, name, client.Source)
}

// Store is like Warehouse, for stb-store-NAME.
func (h *Host) Store(ctx context.Context, name string) (plugin.Plugin[store.Store], error) {
	return open(ctx, h, plugin.KindStore, name, client.Store)
}

// Audit is like Warehouse, for stb-audit-NAME.
func (h *Host) Audit(ctx context.Context, name string) (plugin.Plugin[audit.Audit], error) {
	return open(ctx, h, plugin.KindAudit, name, client.Audit)
}

func open[T plugin.Instance](
	ctx context.Context, h *Host, kind plugin.Kind, name string, port func(client.Supervisor) plugin.Plugin[T],
) (plugin.Plugin[T], error) {
	found, err := find(h.options.Dirs, kind, name)
	if err != nil {
		return nil, err
	}
	s := h.supervise(found)
	if _, err := s.running(ctx); err != nil {
		return nil, err
	}
	return port(s), nil
}

func (h *Host) supervise(p program) *supervisor {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.supervisors[p.String()] == nil {
		h.supervisors[p.String()] = &supervisor{host: h, program: p}
	}
	return h.supervisors[p.String()]
}

// Info describes an installed plugin.
type Info struct {
	// Identity has the Kind and Name of the program's file, even if Err is set.
	Identity plugin.Identity
	Path     string
	Err      error // why it does not start
}

// List starts every installed plugin and describes each, sorted by kind and name.
func (h *Host) List(ctx context.Context) []Info {
	programs := installed(h.options.Dirs)
	infos := make([]Info, len(programs))
	var starting sync.WaitGroup
	for i, p := range programs {
		starting.Go(func() {
			info := Info{Path: p.path}
			var proc *process
			if proc, info.Err = h.supervise(p).running(ctx); info.Err == nil {
				info.Identity = proc.identity
			}
			info.Identity.Kind, info.Identity.Name = p.kind, p.name
			infos[i] = info
		})
	}
	starting.Wait()
	return infos
}

// Redact removes from text every secret that a plugin has been configured with.
func (h *Host) Redact(text string) string { return h.secrets.Redact(text) }

// Close stops all plugins at once, and returns when they are gone. Calls that
// still run are cancelled. Closing twice is harmless.
func (h *Host) Close() {
	h.end()
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.supervisors {
		s.wait()
	}
}
