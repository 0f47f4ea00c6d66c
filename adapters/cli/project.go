package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/schema"
)

// project is the absolute path of a folder that holds stb.hcl.
type project string

// findProject searches upward from --project-dir or the working directory.
func (a *app) findProject() (project, error) {
	start, err := filepath.Abs(a.flags.projectDir)
	if err != nil {
		return "", fmt.Errorf("find the working directory: %w", err)
	}
	// A mistyped folder must not select the project above it.
	if info, err := os.Stat(start); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder; --project-dir names the one that holds %s", start, schema.RootFile)
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, schema.RootFile)); err == nil {
			return project(dir), nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("no %s in %s or any folder above it; run stb inside a project, or name one with --project-dir", schema.RootFile, start)
		}
	}
}

func (p project) files() fs.FS { return os.DirFS(string(p)) }

func (p project) path(name string) string { return filepath.Join(string(p), filepath.FromSlash(name)) }

const stateDir = ".stb"

// makeStateDir creates the folder of local state, which ignores itself in git.
func (p project) makeStateDir() error {
	ignore := p.path(stateDir + "/.gitignore")
	if _, err := os.Stat(ignore); err == nil {
		return nil
	}
	err := os.MkdirAll(p.path(stateDir), 0o700)
	if err == nil {
		err = os.WriteFile(ignore, []byte("*\n"), 0o600)
	}
	if err != nil {
		return fmt.Errorf("make the project's state folder: %w", err)
	}
	return nil
}

func (a *app) loadOptions() schema.Options {
	return schema.Options{Target: a.flags.target, Variables: a.flags.variables, Env: a.process.LookupEnv}
}

// inProject returns an action that finds the project first.
func (a *app) inProject(work func(context.Context, project) error) action {
	return func(ctx context.Context, _ []string) error {
		p, err := a.findProject()
		if err != nil {
			return err
		}
		return work(ctx, p)
	}
}

// withSession loads the project, and closes its session after work.
func (a *app) withSession(work func(*core.Session) error) error {
	p, err := a.findProject()
	if err != nil {
		return err
	}
	a.logger.Debug("loading the project", "dir", string(p))
	session := core.Open(a.environment(p))
	err = work(session)
	// The work's outcome stands, whether or not its connections close well.
	if closing := session.Close(); closing != nil {
		a.logger.Debug("closing the session", "error", closing)
	}
	return err
}

func (a *app) environment(p project) core.Environment {
	return core.Environment{
		Files:      p.files(),
		Dir:        string(p),
		Options:    a.loadOptions(),
		Plugins:    a.plugins,
		Embedded:   func(ctx context.Context) (plugin.Config, error) { return a.embeddedWarehouse(ctx, p) },
		LocalStore: p.localStore,
		Flags:      a.targetFlags(),
		Now:        time.Now,
		After:      time.After,
		Random:     rand.Reader,
		Gone:       a.isGone,
		NewID:      newID,
		Actor:      a.process.Actor,
	}
}

func (p project) localStore(context.Context) (plugin.Config, error) {
	path := plugin.String(p.path(stateDir + "/control.db"))
	return plugin.Config{Values: map[string]plugin.Value{"path": path}}, p.makeStateDir()
}

// targetFlags returns what a printed command needs to reach this run's target.
// Variables are left out, since one may be a secret.
func (a *app) targetFlags() (flags string) {
	if a.flags.projectDir != "" {
		flags += " --project-dir " + view.ShellWord(a.flags.projectDir)
	}
	if a.flags.target != "" {
		flags += " --target " + view.ShellWord(a.flags.target)
	}
	return flags
}

// isGone can tell only of a process on this machine.
func (a *app) isGone(host string, pid int) bool {
	return host == a.process.Actor.Host && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// newID returns 60 random bits, which are few enough to type.
func newID() string { return strings.ToLower(rand.Text()[:12]) }
