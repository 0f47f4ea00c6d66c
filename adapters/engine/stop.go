package engine

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/streambuild/stb/adapters/engine/internal/folder"
)

const stopTimeout = 30 * time.Second

// Stop ends the engine and waits until it is gone; its data stays. An engine
// that does not stop within 30 seconds is killed. With none running, Stop does
// nothing.
func (e Engine) Stop(ctx context.Context) error {
	dir, err := folder.At(e.Dir)
	if err != nil {
		return err
	}
	if _, occupied, err := inspect(dir); err != nil || !occupied {
		return err
	}
	return control(ctx, dir, func(status Status) error {
		if !status.Running {
			return nil
		}
		err := end(ctx, dir, status.PID, syscall.SIGTERM)
		if errors.Is(err, errTimedOut) {
			e.notify(fmt.Sprintf("The embedded ClickHouse did not stop within %s; killing it", stopTimeout))
			err = end(ctx, dir, status.PID, syscall.SIGKILL)
		}
		if err != nil {
			return fmt.Errorf("stop the embedded ClickHouse (process %d): %w", status.PID, err)
		}
		return nil
	})
}

// end signals the engine and waits for it to let go of its folder.
func end(ctx context.Context, dir folder.Folder, pid int, signal syscall.Signal) error {
	if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return poll(ctx, stopTimeout, func() (bool, error) {
		occupied, err := dir.Occupied()
		return !occupied, err
	})
}
