// Command stb-engine is the process that holds a project's embedded ClickHouse.
// stb starts it; people use `stb engine`.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/streambuild/stb/adapters/engine"
	"github.com/streambuild/stb/adapters/engine/server"
)

const usage = `usage:
  stb-engine fetch               get the ClickHouse library if it is missing, and print its path
  stb-engine serve DIR LIBRARY   serve a folder, on behalf of "stb engine start"`

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "stb-engine:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	switch {
	case len(args) == 3 && args[0] == "serve":
		return server.Serve(ctx, args[1], args[2])
	case len(args) == 1 && args[0] == "fetch":
		path, err := engine.Library(ctx, func(line string) { fmt.Fprintln(os.Stderr, line) })
		if err == nil {
			_, err = fmt.Println(path)
		}
		return err
	default:
		return errors.New(usage)
	}
}
