// Command stb builds streaming SQL models in ClickHouse. This package only wires
// the command line to the process, the plugin host and the embedded engine.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/hashicorp/go-hclog"

	"github.com/streambuild/stb/adapters/cli"
	"github.com/streambuild/stb/adapters/engine"
	"github.com/streambuild/stb/plugins/host"
)

func main() {
	executable, err := os.Executable()
	if err == nil {
		executable, err = filepath.EvalSymlinks(executable)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error: find the stb program:", err)
		os.Exit(1)
	}

	interrupts := make(chan os.Signal, 2)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A write to a closed stream must fail, not kill. Children would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	os.Exit(cli.Main(context.Background(), cli.Process{
		Args:       os.Args,
		Stdin:      os.Stdin,
		Stdout:     os.Stdout,
		Stderr:     os.Stderr,
		LookupEnv:  os.LookupEnv,
		Interrupts: interrupts,
		Actor:      actor(),
		NewPlugins: func(logger hclog.Logger) cli.Plugins {
			return host.New(host.Options{Dirs: host.Dirs(executable, os.Getenv("STB_PLUGIN_PATH")), Logger: logger})
		},
		NewEngine: func(dir string, notify func(string)) cli.Engine {
			return engine.Engine{Dir: dir, Program: filepath.Join(filepath.Dir(executable), "stb-engine"), Notify: notify}
		},
	}))
}
