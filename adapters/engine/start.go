package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/streambuild/stb/adapters/engine/internal/folder"
	"github.com/streambuild/stb/adapters/engine/internal/library"
)

const (
	startTimeout = 2 * time.Minute
	logTailLines = 15
)

// Start returns the running engine, and starts it first if there is none. Only
// the call that starts it says so through Notify. The engine outlives both ctx
// and the calling process.
func (e Engine) Start(ctx context.Context) (Status, error) {
	status, err := e.Status(ctx)
	if err != nil || status.Running {
		return status, err
	}
	dir, err := folder.At(e.Dir)
	if err != nil {
		return Status{}, err
	}
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return Status{}, fmt.Errorf("make the engine's folder: %w", err)
	}
	err = control(ctx, dir, func(found Status) (err error) {
		if status = found; !status.Running {
			status, err = e.launch(ctx, dir)
		}
		return err
	})
	return status, err
}

func (e Engine) launch(ctx context.Context, dir folder.Folder) (Status, error) {
	program, err := e.program()
	if err != nil {
		return Status{}, err
	}
	lib, err := library.Ensure(ctx, e.notify)
	if err != nil {
		return Status{}, err
	}
	if err := resetState(dir); err != nil {
		return Status{}, err
	}
	cmd := exec.Command(program, "serve", string(dir), lib)
	cmd.Env = append(inheritedEnv(), e.Env...)
	if err := startDetached(cmd, dir); err != nil {
		return Status{}, fmt.Errorf("start the embedded ClickHouse: %w", err)
	}
	status, err := awaitServing(ctx, cmd, dir)
	if err != nil {
		return Status{}, err
	}
	e.notify(fmt.Sprintf("Started the embedded ClickHouse on %s; it runs until `stb engine stop`", status.Address))
	return status, nil
}

func (e Engine) program() (string, error) {
	path, err := exec.LookPath(e.Program)
	if err != nil {
		return "", fmt.Errorf("the embedded ClickHouse needs the stb-engine program, which belongs beside stb: %w", err)
	}
	return filepath.Abs(path)
}

// resetState forgets a dead engine, and gives a new folder its password.
func resetState(dir folder.Folder) error {
	state, err := dir.ReadState()
	if err != nil {
		return err
	}
	state.Serving = nil
	if state.Password == "" {
		state.Password = rand.Text()
	}
	return dir.WriteState(state)
}

// inheritedEnv is the part of the environment that the engine gets. The rest
// may hold secrets, which a long-lived server that reads files should not keep.
func inheritedEnv() []string {
	env := []string{}
	for _, name := range []string{"HOME", "LD_LIBRARY_PATH", "PATH", "SSL_CERT_DIR", "SSL_CERT_FILE", "TZ", "TZDIR"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// startDetached starts cmd out of reach of the caller's terminal, and holding
// none of its streams, so that a pipeline that the caller is part of can end.
func startDetached(cmd *exec.Cmd, dir folder.Folder) error {
	log, err := os.OpenFile(dir.Log(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return errors.Join(cmd.Start(), log.Close())
}

// awaitServing waits for the started cmd to accept connections. If ctx ends
// first, the engine carries on, and the next command finds it.
func awaitServing(ctx context.Context, cmd *exec.Cmd, dir folder.Folder) (Status, error) {
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The outcome is in cmd.ProcessState.
		close(exited)
	}()
	var status Status
	err := poll(ctx, startTimeout, func() (_ bool, err error) {
		select {
		case <-exited:
			return false, fmt.Errorf("stb-engine ended (%s)", cmd.ProcessState)
		default:
			status, _, err = inspect(dir)
			return status.Running, err
		}
	})
	if err == nil || ctx.Err() != nil {
		return status, err
	}
	_ = cmd.Process.Kill() // It may have exited already.
	<-exited
	return Status{}, fmt.Errorf("the embedded ClickHouse did not start: %w%s", err, logTail(dir.Log()))
}

// logTail returns the end of the log, laid out to follow an error message.
func logTail(path string) string {
	data, err := os.ReadFile(path)
	// ClickHouse writes as if to a terminal.
	lines := strings.FieldsFunc(ansi.Strip(string(data)), unicode.IsControl)
	if err != nil || len(lines) == 0 {
		return ""
	}
	lines = lines[max(0, len(lines)-logTailLines):]
	return fmt.Sprintf("\n%s ends with:\n  %s", path, strings.Join(lines, "\n  "))
}
