// Package core makes every decision of stb, and reaches the world only through
// the ports. This package is its front door: a Session has one method for each
// thing that a user can ask for, whether on a command line or elsewhere.
//
// The JSON forms of its results are a promise. The Go API serves stb's own
// driving adapters and is not.
package core

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/lint"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/store"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Environment is all that the core knows of the world.
type Environment struct {
	Files   fs.FS  // the project's folder
	Dir     string // its path, for plugins
	Options schema.Options
	Plugins Plugins
	// Embedded starts the project's own engine, and returns the configuration of
	// a "clickhouse" warehouse block that reaches it.
	Embedded func(context.Context) (plugin.Config, error)
	// LocalStore prepares the place of the project's own control store, and
	// returns the configuration of a "sqlite" store block for it.
	LocalStore func(context.Context) (plugin.Config, error)
	// Flags, such as " --target live", make a printed command reach this target.
	Flags string

	Now    func() time.Time
	After  func(time.Duration) <-chan time.Time
	Random io.Reader // fit for secrets
	// Gone reports whether a process, on whichever machine, is known to have ended.
	Gone func(host string, pid int) bool
	// NewID returns letters and digits that it has never returned before.
	NewID func() string
	// RunID, if set, is the id of the session's one run, for a caller that must know it beforehand.
	RunID string
	Actor Actor
}

// Actor is the person and process behind a session.
type Actor struct {
	User string // also the name of the account
	Host string
	PID  int
}

// Session is one project, loaded for one target.
type Session struct {
	env         Environment
	graph       *graph.Graph
	diagnostics schema.Diagnostics
	// loaded is false if the files have mistakes, so that not even the target can be trusted.
	loaded bool
	binder *binding.Binder

	mu        sync.Mutex
	warehouse warehouse.Warehouse
	storeMu   sync.Mutex
	store     store.Store
}

// Open loads and compiles a project. It starts no plugin and connects to
// nothing. Mistakes in the project come back from the methods that they affect,
// as a schema.Diagnostics.
func Open(env Environment) *Session {
	project, diagnostics := schema.Load(env.Files, env.Options)
	s := &Session{env: env, diagnostics: diagnostics, loaded: !diagnostics.HasErrors()}
	if project != nil {
		var compiled schema.Diagnostics
		s.graph, compiled = graph.Compile(project)
		s.diagnostics = append(s.diagnostics, compiled...)
	}
	s.binder = &binding.Binder{Graph: s.graph, Plugins: env.Plugins, Dir: env.Dir, Embedded: env.Embedded, LocalStore: env.LocalStore}
	return s
}

// Close releases the ports that the session has configured.
func (s *Session) Close() error { return s.binder.Close() }

// Validate returns every finding that can be made offline, sorted. It reads no
// secret. The error is for a check that could not be made.
func (s *Session) Validate(ctx context.Context) (schema.Diagnostics, error) {
	all := append(schema.Diagnostics{}, s.diagnostics...)
	if s.graph != nil {
		err := s.binder.Validate(ctx)
		more, ok := errors.AsType[schema.Diagnostics](err)
		if err != nil && !ok {
			return nil, err
		}
		all = append(all, more...)
	}
	if s.graph != nil && !s.diagnostics.HasErrors() {
		linter := lint.Linter{Graph: s.graph}
		all = append(all, linter.Check(s.graph.Nodes)...)
	}
	return append(schema.Diagnostics{}, all.Sorted()...), nil
}

// sound fails, with all that Validate finds, unless the project has compiled.
func (s *Session) sound(ctx context.Context) error {
	if !s.diagnostics.HasErrors() {
		return nil
	}
	all, err := s.Validate(ctx)
	if err != nil {
		return errors.Join(s.diagnostics.Sorted(), err)
	}
	return all
}

// connect returns the target's warehouse. It needs no sound graph, so that a
// query or an unlock works while a model is being edited.
func (s *Session) connect(ctx context.Context) (_ warehouse.Warehouse, err error) {
	if !s.loaded {
		return nil, s.diagnostics.Sorted()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.warehouse == nil {
		s.warehouse, err = s.binder.Warehouse(ctx)
	}
	return s.warehouse, err
}

// soundWarehouse is connect for a command that needs the graph.
func (s *Session) soundWarehouse(ctx context.Context) (warehouse.Warehouse, error) {
	if err := s.sound(ctx); err != nil {
		return nil, err
	}
	return s.connect(ctx)
}

func (s *Session) runID() string {
	if s.env.RunID != "" {
		return s.env.RunID
	}
	return s.env.NewID()
}

func (s *Session) owner(command string) warehouse.Owner {
	actor := s.env.Actor
	return warehouse.Owner{ID: s.runID(), Command: command, User: actor.User, Host: actor.Host, PID: actor.PID}
}
