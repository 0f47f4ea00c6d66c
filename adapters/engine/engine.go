// Package engine starts, stops and finds a project's embedded ClickHouse.
//
// The engine is a process of its own, stb-engine, that outlives the command
// that starts it. This package is the commands' side, and links neither
// ClickHouse nor a driver; package server is the other side.
package engine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/streambuild/stb/adapters/engine/internal/folder"
	"github.com/streambuild/stb/adapters/engine/internal/library"
)

const pollEvery = 20 * time.Millisecond

// Engine is the embedded ClickHouse that keeps its files in Dir. Any number of
// goroutines and processes may control the same one at once.
type Engine struct {
	// Dir is the engine's folder. The first start creates it.
	Dir string
	// Program is the path of stb-engine. Only Start needs it.
	Program string
	// Env holds NAME=value pairs to add to the engine's environment, such as TZ.
	Env []string
	// Notify, if not nil, is given lines of progress meant for people.
	Notify func(string)
}

// Status says whether an engine accepts connections, and how to make one.
// It is zero for an engine that does not.
type Status struct {
	Running bool
	// Address is the host:port of the native protocol, HTTPAddress that of HTTP.
	Address, HTTPAddress string
	Username, Password   string
	PID                  int
}

// Library returns the path of the ClickHouse library that engines load, and
// fetches it if this user has no copy. Start does the same when it has to.
func Library(ctx context.Context, notify func(string)) (string, error) {
	return library.Ensure(ctx, notify)
}

// Status reports on the engine. It changes nothing on disk.
func (e Engine) Status(ctx context.Context) (Status, error) {
	if err := ctx.Err(); err != nil {
		return Status{}, err
	}
	dir, err := folder.At(e.Dir)
	if err != nil {
		return Status{}, err
	}
	status, _, err := inspect(dir)
	return status, err
}

func (e Engine) notify(line string) {
	if e.Notify != nil {
		e.Notify(line)
	}
}

// inspect also reports whether a process occupies the folder. One that does so
// without running is on its way up or down.
func inspect(dir folder.Folder) (status Status, occupied bool, err error) {
	// The lock is read first: a dead engine's entry is cleared before its successor takes the lock.
	if occupied, err = dir.Occupied(); err != nil {
		return Status{}, false, err
	}
	state, err := dir.ReadState()
	if err != nil {
		return Status{}, false, err
	}
	// An engine whose folder was moved from under it is about to exit.
	if !occupied || state.Serving == nil || !dir.Is(state.Serving.Dir) {
		return Status{}, occupied, nil
	}
	return Status{
		Running:     true,
		Address:     net.JoinHostPort(folder.Host, strconv.Itoa(state.TCPPort)),
		HTTPAddress: net.JoinHostPort(folder.Host, strconv.Itoa(state.HTTPPort)),
		Username:    folder.Username,
		Password:    state.Password,
		PID:         state.Serving.PID,
	}, true, nil
}

// control calls change with the control lock held, once the engine is either
// running or gone: an interrupted command may have left it in between.
func control(ctx context.Context, dir folder.Folder, change func(Status) error) (err error) {
	lock := dir.ControlLock()
	if _, err := lock.TryLockContext(ctx, pollEvery); err != nil {
		return fmt.Errorf("lock the engine's folder: %w", err)
	}
	defer func() { err = errors.Join(err, lock.Close()) }()

	var status Status
	err = poll(ctx, startTimeout, func() (settled bool, err error) {
		var occupied bool
		status, occupied, err = inspect(dir)
		return status.Running || !occupied, err
	})
	if errors.Is(err, errTimedOut) {
		return fmt.Errorf("an stb-engine process holds %s but does not serve: see %s, and end that process", dir, dir.Log())
	}
	if err != nil {
		return err
	}
	return change(status)
}

var errTimedOut = errors.New("timed out")

// poll waits until done reports true or fails.
func poll(ctx context.Context, limit time.Duration, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w after %s", errTimedOut, limit))
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollEvery):
		}
	}
}
