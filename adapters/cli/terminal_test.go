package cli_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// shop is testdata/shop, over a seeded database.
type shop struct {
	*testing.T
	server   *testbed.Server
	database string
	dir      string
}

// newShop also lets the test run beside others.
func newShop(t *testing.T) shop {
	t.Parallel()
	server := testbed.ClickHouse(t)
	s := shop{t, server, server.Database(t), t.TempDir()}
	if err := os.CopyFS(s.dir, os.DirFS(filepath.Join("testdata", "shop"))); err != nil {
		t.Fatal(err)
	}
	for _, statement := range seed(s.database) {
		server.Exec(t, statement)
	}
	return s
}

func (s shop) stb(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), filepath.Join(testbed.Bin(s), "stb"), args...)
	cmd.Dir = s.dir
	cmd.Env = append(shopEnv(s.server, s.database), "TERM=xterm", "TMPDIR="+os.TempDir())
	return cmd
}

func (s shop) wantApplied(want bool) {
	s.Helper()
	if got := s.server.Value(s, "EXISTS "+s.database+".view__top") == "1"; got != want {
		s.Errorf("the project is applied: %v, want %v", got, want)
	}
}

// terminal is a command that runs on a pseudo-terminal.
type terminal struct {
	*testing.T
	cmd      *exec.Cmd
	keyboard *os.File
	reader   sync.WaitGroup
	ended    atomic.Bool

	mu     sync.Mutex
	screen strings.Builder
}

func onTerminal(t *testing.T, cmd *exec.Cmd) *terminal {
	master, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = master.Close() })
	term := &terminal{T: t, cmd: cmd, keyboard: master}
	term.reader.Go(func() {
		_, _ = io.Copy(term, master) // It ends in an error when the command does.
		term.ended.Store(true)
	})
	return term
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Write(p)
}

func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.ReplaceAll(t.screen.String(), "\r\n", "\n")
}

func (t *terminal) await(text string) {
	t.Helper()
	testbed.Eventually(t, text, func() bool { return t.ended.Load() || strings.Contains(t.text(), text) })
	if !strings.Contains(t.text(), text) {
		t.Fatalf("the command ended without %q:\n%s", text, t.text())
	}
}

func (t *terminal) wantExit(code int, text string) {
	t.Helper()
	err := t.cmd.Wait()
	t.reader.Wait()
	if t.cmd.ProcessState.ExitCode() != code || !strings.Contains(t.text(), text) {
		t.Errorf("got %v, want exit code %d and %q in:\n%s", err, code, text, t.text())
	}
}

func TestPrompt(t *testing.T) {
	for name, c := range map[string]struct {
		keys, says string
		code       int
	}{
		"yes":          {"yes\n", "\x1b[32mApplied in", 0},
		"y":            {"y\n", "not approved", 1},
		"end of input": {"\x04", "not approved", 1},
		"interrupt":    {"\x03", "cleaning up", 130},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			term := onTerminal(t, s.stb("apply"))
			term.await("Apply this plan?")
			if _, err := term.keyboard.WriteString(c.keys); err != nil {
				t.Fatal(err)
			}
			term.wantExit(c.code, c.says)
			s.wantApplied(c.code == 0)
		})
	}
}

func TestQueryIsATableOnATerminal(t *testing.T) {
	cmd := newShop(t).stb("query", `SELECT 'a\x1b[2J' AS name, 7 AS number, NULL AS gap`)
	cmd.Env = append(cmd.Env, "NO_COLOR=1")
	onTerminal(t, cmd).wantExit(0, `name      number  gap
────────  ──────  ────
a\x1b[2J       7  NULL
(1 row)
`)
}

func TestSignalDuringAReplayReleasesTheLock(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newShop(t)
			term := s.startSlowApply()
			if err := term.cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			term.wantExit(130, "part-filled")
			onTerminal(t, s.stb("unlock")).wantExit(0, "is not locked")
		})
	}
}

func TestUnlockAfterACrash(t *testing.T) {
	s := newShop(t)
	term := s.startSlowApply()
	if err := term.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	term.wantExit(-1, "")
	var lock struct{ Owner string }
	output, err := s.stb("unlock", "--json").Output()
	if err = errors.Join(err, json.Unmarshal(output, &lock)); err != nil {
		t.Fatal(err)
	}
	onTerminal(t, s.stb("apply", "--auto-approve")).wantExit(1, "stb unlock "+lock.Owner)
	onTerminal(t, s.stb("unlock", "another")).wantExit(1, "not to another")
	onTerminal(t, s.stb("unlock", lock.Owner)).wantExit(0, "Released the lock of "+lock.Owner)
	onTerminal(t, s.stb("apply", "--auto-approve")).wantExit(0, "Applied in")
}

// startSlowApply returns once the live line shows a replay that takes seconds.
func (s shop) startSlowApply() *terminal {
	cmd := s.stb("apply", "--auto-approve")
	dir := s.TempDir()
	const slow = `pipeline "slow" {
  model "slow" { sql = "SELECT id, sleepEachRow(0.0029) AS slept FROM ${source.orders}" }
}`
	err := errors.Join(os.CopyFS(dir, os.DirFS(cmd.Dir)), os.WriteFile(filepath.Join(dir, "sales.stb.hcl"), []byte(slow), 0o600))
	if err != nil {
		s.Fatal(err)
	}
	cmd.Dir = dir
	term := onTerminal(s.T, cmd)
	term.await("Replaying into tbl__slow")
	return term
}

func TestClosedStreamsStopNoApplyAndEndAQuery(t *testing.T) {
	s := newShop(t)
	reader, writer, err := os.Pipe()
	if err = errors.Join(err, reader.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = writer.Close() })
	for _, cmd := range []*exec.Cmd{s.stb("apply", "--auto-approve"), s.stb("query", "SELECT number FROM system.numbers")} {
		cmd.Stdout, cmd.Stderr = writer, writer
		if err := cmd.Run(); err != nil {
			t.Errorf("%s: %v", cmd, err)
		}
	}
	s.wantApplied(true)
}
