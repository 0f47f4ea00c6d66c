package server

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/creack/pty"
	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

const (
	endOfInput      = "\x04" // Ctrl-D
	endOfInputEvery = 50 * time.Millisecond
)

// clickhouse is clickhouse-local running inside this process. It serves for as
// long as it waits to read queries from a pipe that nobody writes to.
type clickhouse struct {
	terminal *os.File // the master side of its standard input
	hold     *os.File // the write end of the pipe
	returned chan struct{}
}

func startClickHouse(library string, args []string) (*clickhouse, error) {
	run, err := load(library)
	if err != nil {
		return nil, fmt.Errorf("load ClickHouse from %s: %w", library, err)
	}
	terminal, err := attachTerminal()
	if err != nil {
		return nil, fmt.Errorf("give ClickHouse a terminal: %w", err)
	}
	queries, hold, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c := &clickhouse{terminal: terminal, hold: hold, returned: make(chan struct{})}
	go func() {
		defer close(c.returned)
		run(append(args, "--queries-file", fmt.Sprintf("/dev/fd/%d", queries.Fd())))
		runtime.KeepAlive(queries)
	}()
	return c, nil
}

// stop ends the queries file, and then the prompt that follows it. The prompt
// discards what was typed before it appeared, hence the repetition.
func (c *clickhouse) stop() error {
	if err := c.hold.Close(); err != nil {
		return err
	}
	for {
		select {
		case <-c.returned:
			return nil
		case <-time.After(endOfInputEvery):
			if _, err := c.terminal.WriteString(endOfInput); err != nil {
				return err
			}
		}
	}
}

// load returns the library's clickhouse-local as a function of its command line.
func load(library string) (func(args []string), error) {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	setSignalHandlers, err := purego.Dlsym(handle, "chdb_set_signal_handlers_enabled")
	if err != nil {
		return nil, err
	}
	queryCmdline, err := purego.Dlsym(handle, "chdb_query_cmdline")
	if err != nil {
		return nil, err
	}
	purego.SyscallN(setSignalHandlers, 0) // Signals are the Go runtime's to handle.

	var query func(argc int32, argv []*byte) uintptr
	purego.RegisterFunc(&query, queryCmdline)
	return func(args []string) {
		argv := make([]*byte, len(args)+1)
		for i, arg := range args {
			argv[i] = &append([]byte(arg), 0)[0]
		}
		query(int32(len(args)), argv)
		runtime.KeepAlive(argv)
	}, nil
}

// attachTerminal makes standard input a pseudo-terminal and returns its master.
// Unless clickhouse-local believes that it is interactive, one wrong password or
// reset connection aborts the process.
func attachTerminal() (*os.File, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	if err := errors.Join(unix.Dup2(int(slave.Fd()), unix.Stdin), slave.Close()); err != nil {
		return nil, err
	}
	// A terminal that is not drained blocks its writer. The copy ends with the process.
	go func() { _, _ = io.Copy(io.Discard, master) }()
	return master, nil
}
