package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// shutdownTime is how long an interrupted stb gets to end its work.
const shutdownTime = 30 * time.Second

// project is a temporary copy of an stb project.
type project struct {
	program string
	dir     string
	brokers string // the variable's value, in HCL
}

// copyProject copies the declarations alone, and so leaves behind any state and
// local override from trying the example by hand.
func copyProject(program, from string, brokers []string) (project, error) {
	program, err := filepath.Abs(program)
	if err != nil {
		return project{}, err
	}
	if _, err := os.Stat(program); err != nil {
		return project{}, fmt.Errorf("%w; run `make demo` in the repository's root", err)
	}
	list, err := json.Marshal(brokers)
	if err != nil {
		return project{}, err
	}
	dir, err := os.MkdirTemp("", "stb-demo-")
	if err != nil {
		return project{}, err
	}
	if err := copyDeclarations(from, dir); err != nil {
		return project{}, errors.Join(err, os.RemoveAll(dir))
	}
	return project{program: program, dir: dir, brokers: string(list)}, nil
}

func copyDeclarations(from, to string) error {
	paths, err := filepath.Glob(filepath.Join(from, "*.stb.hcl"))
	if err != nil {
		return err
	}
	for _, path := range append(paths, filepath.Join(from, "stb.hcl")) {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, filepath.Base(path)), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// edit replaces the one occurrence of before in a file.
func (p project) edit(file, before, after string) error {
	path := filepath.Join(p.dir, file)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if n := strings.Count(string(text), before); n != 1 {
		return fmt.Errorf("%s must hold %q once, and holds it %d times", file, before, n)
	}
	return os.WriteFile(path, []byte(strings.Replace(string(text), before, after, 1)), 0o600)
}

func (p project) apply(ctx context.Context) error {
	return p.stb(ctx, os.Stdout, "apply", "--auto-approve")
}

// query returns the result as lines of tab-separated values.
func (p project) query(ctx context.Context, sql string) (string, error) {
	var rows strings.Builder
	err := p.stb(ctx, &rows, "query", sql)
	return rows.String(), err
}

// remove stops the project's engine and deletes the copy.
func (p project) remove(ctx context.Context) error {
	return errors.Join(p.stb(ctx, os.Stdout, "engine", "stop"), os.RemoveAll(p.dir))
}

func (p project) stb(ctx context.Context, stdout io.Writer, args ...string) error {
	cmd := exec.CommandContext(ctx, p.program, args...)
	cmd.Dir = p.dir
	cmd.Env = append(cmd.Environ(), "STB_VAR_brokers="+p.brokers)
	cmd.Stdout, cmd.Stderr = stdout, os.Stderr
	// In a session of its own, stb gets a Ctrl-C once, from here, and not from the terminal too.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = shutdownTime
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("stb %s: %w", args[0], err)
	}
	return nil
}
