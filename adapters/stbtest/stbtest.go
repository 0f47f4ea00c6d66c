// Package stbtest lets a Go test load a project, plan and apply it, send it
// messages, break it, and look at the result, with no server and no broker.
//
// By default the warehouse is that of package memory, which evaluates no SQL: a
// model passes each message of its driving input through unchanged. That shows
// whether a project loads, what an apply touches and in what order, and how it
// recovers. It does not show whether a query is right, or even valid. For that,
// set [Options.Embedded], and the same test runs on the embedded ClickHouse.
package stbtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/streambuild/stb/adapters/engine"
	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/schema"
)

// Options say how a project is loaded. The zero value is the default target, in memory.
type Options struct {
	Target    string
	Variables map[string]string
	// Env is all that env() finds. The process's own variables are never read.
	Env map[string]string
	// Embedded swaps the in-memory warehouse for a ClickHouse of the project's
	// own, which needs stb-engine on the PATH. No warehouse block is connected to.
	Embedded bool
	// Sources holds, by name, the plugins of further kinds of source. Each is
	// configured and read for real. "kafka" and "file" get only what Send sends.
	Sources map[string]plugin.Plugin[source.Source]
}

// Project is a project with a warehouse of its own. Every call reads the files
// again, so a test may edit them in between.
type Project struct {
	// World is the in-memory adapter, for injecting faults and scripting answers.
	// With Options.Embedded, it serves only as the control store.
	World *memory.World

	files   fs.FS
	options Options
	inbox   inbox
	engine  engine.Engine
}

// Open loads a project and checks all that `stb validate` checks. The error lists every mistake.
func Open(ctx context.Context, files fs.FS, options Options) (*Project, error) {
	p := &Project{World: memory.New(), files: files, options: options}
	err := p.in(func(session *core.Session) error {
		findings, err := session.Validate(ctx)
		if findings.HasErrors() {
			return findings
		}
		return err
	})
	if err == nil && options.Embedded {
		if p.engine.Program, err = exec.LookPath("stb-engine"); err == nil {
			p.engine.Dir, err = os.MkdirTemp("", "stbtest")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open the project: %w", err)
	}
	return p, nil
}

// Close stops the embedded engine, if there is one, and deletes its data.
func (p *Project) Close() error {
	if !p.options.Embedded {
		return nil
	}
	return errors.Join(p.engine.Stop(context.Background()), os.RemoveAll(p.engine.Dir))
}

// in runs work in a session of its own, as a command would.
func (p *Project) in(work func(*core.Session) error) error {
	lookup := func(name string) (string, bool) {
		value, ok := p.options.Env[name]
		return value, ok
	}
	unused := func(context.Context) (plugin.Config, error) { return plugin.Config{}, nil }
	session := core.Open(core.Environment{
		Files:    p.files,
		Options:  schema.Options{Target: p.options.Target, Variables: p.options.Variables, Env: lookup},
		Plugins:  plugins{p},
		Embedded: unused, LocalStore: unused,
		Now: time.Now, After: time.After, Random: rand.Reader,
		Gone:  func(string, int) bool { return false },
		NewID: func() string { return strings.ToLower(rand.Text()) },
		Actor: core.Actor{User: "stbtest", PID: os.Getpid()},
	})
	return errors.Join(work(session), session.Close())
}
