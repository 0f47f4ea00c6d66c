// Package cli is stb's command line. Each command has a file, in which it turns
// flags into a call of the core and hands the outcome to a view.
package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"

	"github.com/hashicorp/go-hclog"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/adapters/engine"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/plugins/host"
)

// Process is what a run of stb gets from its surroundings.
type Process struct {
	// Args is the command line, with the program's name first.
	Args           []string
	Stdin          *os.File
	Stdout, Stderr io.Writer
	LookupEnv      func(name string) (string, bool)
	// Interrupts delivers the signals that ask stb to stop.
	Interrupts <-chan os.Signal
	Actor      core.Actor
	// NewPlugins returns the plugins, none of them started yet.
	NewPlugins func(hclog.Logger) Plugins
	// NewEngine returns the embedded ClickHouse that keeps its files in dir, and
	// tells notify when it is fetched or started.
	NewEngine func(dir string, notify func(string)) Engine
}

// Plugins is what commands need of a host.Host.
type Plugins interface {
	core.Plugins
	List(ctx context.Context) []host.Info
	Redact(text string) string
	Close()
}

// Engine is what commands need of an engine.Engine.
type Engine interface {
	Start(ctx context.Context) (engine.Status, error)
	Status(ctx context.Context) (engine.Status, error)
	Stop(ctx context.Context) error
}

// Main runs one command and returns its exit code. The first interrupt cancels
// the command, which then cleans up. At a second one Main returns while the
// command still runs, so the caller must exit.
func Main(ctx context.Context, process Process) int {
	a := newApp(process)
	ctx, cancel := context.WithCancel(hclog.WithContext(ctx, a.logger))
	defer cancel()
	done := make(chan int, 1)
	go func() { done <- a.run(ctx) }()

	select {
	case code := <-done:
		return code
	case <-process.Interrupts:
	}
	a.output.Notify("\nInterrupted; stb is cleaning up. Interrupt again to leave at once.")
	cancel()
	select {
	case <-done:
	case <-process.Interrupts:
		a.output.Fail(view.NewFailure(errAbandoned, a.redact))
	}
	return exitInterrupted
}

var errAbandoned = errors.New("stb left without cleaning up; `stb unlock` shows whether it still holds the lock")

// app is what the commands of one run share.
type app struct {
	process Process
	stdin   *bufio.Reader // one for all prompts, so that no line typed ahead is lost
	output  *view.Output
	logger  hclog.Logger
	plugins Plugins
	flags   globalFlags
	// accepted is set once the command line has been understood.
	accepted bool
}

func newApp(process Process) *app {
	a := &app{process: process, stdin: bufio.NewReader(process.Stdin), output: view.NewOutput(process.Stdout, process.Stderr, process.LookupEnv)}
	a.output.JSON = asksForJSON(process.Args[1:])
	a.logger = hclog.New(&hclog.LoggerOptions{Name: "stb", Level: hclog.Warn, Output: a.output.Log(a.redact)})
	a.plugins = process.NewPlugins(a.logger)
	return a
}

func (a *app) redact(text string) string { return a.plugins.Redact(text) }

func (a *app) run(ctx context.Context) int {
	defer a.plugins.Close()
	command, err := a.rootCommand().ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	return a.fail(ctx, command.CommandPath(), err)
}
