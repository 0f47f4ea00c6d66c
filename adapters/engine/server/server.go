// Package server is the inside of the stb-engine process: it loads ClickHouse
// as a library and serves one folder. Nothing else may link it, since the
// library takes over standard input and can end its process.
package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/streambuild/stb/adapters/engine/internal/folder"
)

const (
	// lockPatience outlasts the commands that take the process lock for an instant, to test it.
	lockPatience = 2 * time.Second
	pollEvery    = 10 * time.Millisecond
	watchEvery   = 100 * time.Millisecond
)

// processLock is never released or collected: it must last until the process,
// and with it ClickHouse's hold on the data, is gone.
var processLock *flock.Flock

// Serve runs ClickHouse from the given library on a folder that engine.Start has
// prepared, until ctx ends or the folder is deleted or moved. The process must
// exit when Serve returns.
func Serve(ctx context.Context, path, library string) error {
	dir, err := folder.At(path)
	if err != nil {
		return err
	}
	if err := occupy(ctx, dir); err != nil {
		return err
	}
	state, err := dir.ReadState()
	if err != nil {
		return err
	}
	if state.Password == "" {
		return fmt.Errorf("%s is not an engine's folder: use `stb engine start`", dir)
	}
	if err := writeFiles(state.Password); err != nil {
		return fmt.Errorf("prepare %s: %w", dir, err)
	}
	running, err := startClickHouse(library, arguments(dir, state))
	if err != nil {
		return err
	}
	return supervise(ctx, running, dir, state)
}

// occupy takes the process lock, makes dir the working directory, and keeps
// what ClickHouse writes there from other users.
func occupy(ctx context.Context, dir folder.Folder) error {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	processLock = dir.ProcessLock()
	_, err := processLock.TryLockContext(ctx, pollEvery)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another engine is using %s", dir)
	}
	if err != nil {
		return fmt.Errorf("lock %s: %w", dir, err)
	}
	syscall.Umask(0o077)
	return os.Chdir(string(dir))
}

// supervise keeps the folder's state true to what ClickHouse is doing.
func supervise(ctx context.Context, running *clickhouse, dir folder.Folder, state folder.State) error {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-running.returned:
			return errors.New("ClickHouse ended by itself")
		case <-ctx.Done():
			state.Serving = nil
			if err := dir.WriteState(state); err != nil {
				return err
			}
			return running.stop()
		case <-ticker.C:
		}
		if !stillOccupied() {
			// An orderly stop would flush to the old path, and so bring the folder back.
			return fmt.Errorf("%s was deleted or moved", dir)
		}
		if state.Serving != nil {
			continue
		}
		if tcp, http, ok := readPorts(); ok {
			state.TCPPort, state.HTTPPort = tcp, http
			state.Serving = &folder.Process{PID: os.Getpid(), Dir: string(dir)}
			if err := dir.WriteState(state); err != nil {
				return err
			}
			ticker.Reset(watchEvery)
		}
	}
}

// stillOccupied reports whether the file that this process locked is still at its path.
func stillOccupied() bool {
	held, err := processLock.Stat()
	if err != nil {
		return false
	}
	present, err := os.Stat(processLock.Path())
	return err == nil && os.SameFile(held, present)
}
