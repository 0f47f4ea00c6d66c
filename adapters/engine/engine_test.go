package engine_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"
	"golang.org/x/sys/unix"

	"github.com/streambuild/stb/adapters/engine"
	"github.com/streambuild/stb/adapters/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// newEngine returns an engine that has never run, in a folder with an awkward name.
func newEngine(t *testing.T) *engine.Engine {
	t.Helper()
	e := &engine.Engine{
		Dir:     filepath.Join(t.TempDir(), `it's a "shop" & <co> ${x} é`, "engine"),
		Program: testbed.Program(t, "stb-engine"),
	}
	t.Cleanup(func() { testbed.KillEngine(t, *e) })
	return e
}

func start(t *testing.T, e *engine.Engine) engine.Status {
	t.Helper()
	status, err := e.Start(t.Context())
	must(t, err)
	return status
}

// startWithData returns a running engine that holds what wantData looks for.
func startWithData(t *testing.T) (*engine.Engine, engine.Status) {
	t.Helper()
	e := newEngine(t)
	status := start(t, e)
	server := testbed.Connect(t, status)
	server.Exec(t, "CREATE DATABASE shop")
	server.Exec(t, "CREATE TABLE shop.kept ENGINE = MergeTree ORDER BY number AS SELECT number FROM numbers(10)")
	must(t, server.Conn().Close()) // An open connection delays a stop.
	return e, status
}

func wantData(t *testing.T, status engine.Status) {
	t.Helper()
	server := testbed.Connect(t, status)
	if got := server.Value(t, "SELECT sum(number) FROM shop.kept"); got != "45" {
		t.Errorf("the sum is %s, want 45", got)
	}
	server.Exec(t, "SYSTEM FLUSH LOGS")
	if server.Value(t, "SELECT count() FROM system.query_log WHERE query LIKE 'SELECT sum(number)%'") == "0" {
		t.Error("the query log is not kept")
	}
}

func wantStopped(t *testing.T, e *engine.Engine) {
	t.Helper()
	if status, err := e.Status(t.Context()); err != nil || status != (engine.Status{}) {
		t.Errorf("got running=%t, %v; want a stopped engine", status.Running, err)
	}
}

func awaitExit(t *testing.T, pid int) {
	t.Helper()
	testbed.Eventually(t, "the engine to exit", func() bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) })
}

func TestStatusAndStopCreateNothing(t *testing.T) {
	e := newEngine(t)
	wantStopped(t, e)
	must(t, e.Stop(t.Context()))
	if _, err := os.Stat(filepath.Dir(e.Dir)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder exists: %v", err)
	}
}

// starterVariable turns this test binary into a command that starts the engine in the folder it names.
const starterVariable = "STB_TEST_START_ENGINE"

func TestSimultaneousCommandsGetOneEngineThatOutlivesThem(t *testing.T) {
	e := newEngine(t)
	if dir := os.Getenv(starterVariable); dir != "" {
		status := start(t, &engine.Engine{Dir: dir, Program: e.Program, Notify: func(line string) { fmt.Println(line) }})
		fmt.Printf("process %d.\n", status.PID)
		return
	}
	testbed.Library(t)

	outputs, errs := make([]string, 3), make([]error, 3)
	var commands sync.WaitGroup
	for i := range outputs {
		commands.Go(func() {
			cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
			cmd.Env = append(os.Environ(), starterVariable+"="+e.Dir, "STB_TEST_BIN="+filepath.Dir(e.Program))
			output, err := cmd.CombinedOutput() // It would hang if the engine held the pipe.
			outputs[i], errs[i] = string(output), err
		})
	}
	commands.Wait()
	must(t, errors.Join(errs...))

	e.Notify = func(line string) { t.Errorf("a start with the engine running said %q", line) }
	process := fmt.Sprintf("process %d.", start(t, e).PID)
	if all := strings.Join(outputs, ""); strings.Count(all, process) != len(outputs) || strings.Count(all, "Started") != 1 {
		t.Errorf("want one start, and %q from each command; got:\n%s", process, all)
	}
}

func TestRestartKeepsDataPasswordAndPorts(t *testing.T) {
	for name, end := range map[string]func(*testing.T, *engine.Engine){
		"stop": func(t *testing.T, e *engine.Engine) {
			e.Notify = func(line string) { t.Errorf("the stop was not clean: %s", line) }
			must(t, e.Stop(t.Context()))
			e.Notify = nil
			// ClickHouse deletes this file as the last step of an orderly shutdown.
			if _, err := os.Stat(filepath.Join(e.Dir, "data", "status")); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("ClickHouse did not shut down: %v", err)
			}
		},
		"kill": func(t *testing.T, e *engine.Engine) { testbed.KillEngine(t, *e) },
	} {
		t.Run(name, func(t *testing.T) {
			e, before := startWithData(t)
			end(t, e)
			wantStopped(t, e)
			after := start(t, e)
			wantData(t, after)
			if after.Password != before.Password {
				t.Error("the password changed")
			}
			if after.Address != before.Address || after.HTTPAddress != before.HTTPAddress {
				t.Errorf("moved from %s and %s to %s and %s", before.Address, before.HTTPAddress, after.Address, after.HTTPAddress)
			}
		})
	}
}

func TestRestartGivesUpATakenPort(t *testing.T) {
	e, before := startWithData(t)
	must(t, e.Stop(t.Context()))
	squatter, err := net.Listen("tcp", before.Address)
	must(t, err)
	defer func() { must(t, squatter.Close()) }()
	wantData(t, start(t, e))
}

func TestProjectMovedWhileRunning(t *testing.T) {
	e, before := startWithData(t)
	moved := filepath.Join(t.TempDir(), "moved")
	must(t, os.Rename(filepath.Dir(e.Dir), moved))
	e.Dir = filepath.Join(moved, "engine")
	after := start(t, e)
	awaitExit(t, before.PID)
	wantData(t, after)
}

func TestExitsWhenItsFolderIsDeleted(t *testing.T) {
	e := newEngine(t)
	status := start(t, e)
	must(t, os.RemoveAll(e.Dir))
	awaitExit(t, status.PID)
	wantStopped(t, e)
}

func TestRunningEngine(t *testing.T) {
	t.Setenv("TZ", "Asia/Tokyo")
	e := newEngine(t)
	status := start(t, e)
	server := testbed.Connect(t, status)

	t.Run("has the zone of its starter", func(t *testing.T) {
		if got := server.Value(t, "SELECT timezone()"); got != "Asia/Tokyo" {
			t.Errorf("got %s", got)
		}
	})
	t.Run("prefers the zone in Env", func(t *testing.T) {
		if got := testbed.PrivateClickHouse(t, "TZ=America/Lima").Value(t, "SELECT timezone()"); got != "America/Lima" {
			t.Errorf("got %s", got)
		}
	})
	t.Run("leads a session of its own", func(t *testing.T) {
		if session, err := unix.Getsid(status.PID); err != nil || session != status.PID {
			t.Errorf("process %d is in session %d: %v", status.PID, session, err)
		}
	})
	t.Run("listens on 127.0.0.1 alone", func(t *testing.T) {
		for _, address := range []string{status.Address, status.HTTPAddress} {
			// Another local address is free on this port only if the engine did not bind them all.
			beside, err := net.Listen("tcp", strings.Replace(address, "127.0.0.1:", "127.0.0.2:", 1))
			must(t, err)
			must(t, beside.Close())
		}
	})
	t.Run("refuses other credentials and survives", func(t *testing.T) {
		for _, auth := range []clickhouse.Auth{{Username: status.Username, Password: "wrong"}, {Username: "default"}} {
			conn, err := clickhouse.Open(&clickhouse.Options{Addr: []string{status.Address}, Auth: auth})
			must(t, err)
			if err := conn.Exec(t.Context(), "SELECT 1"); err == nil {
				t.Errorf("%s got in", auth.Username)
			}
			must(t, conn.Close())
		}
		response, err := http.Get("http://" + status.HTTPAddress + "/?query=SELECT+1")
		must(t, err)
		must(t, response.Body.Close())
		if response.StatusCode == http.StatusOK {
			t.Error("HTTP asks for no credentials")
		}
		testbed.Connect(t, status).Exec(t, "SELECT 1")
	})
	t.Run("keeps its password private", func(t *testing.T) {
		entries, err := os.ReadDir(e.Dir)
		must(t, err)
		for _, entry := range entries {
			info, err := entry.Info()
			must(t, err)
			if info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %s", entry.Name(), info.Mode())
			}
		}
	})
}

func TestUnreadableStateIsRefusedUntouched(t *testing.T) {
	for want, state := range map[string]string{
		"format version 2": `{"version": 2, "password": {"new": "shape"}}`,
		"is damaged":       `{"version": 1, "pass`,
	} {
		e := newEngine(t)
		path := filepath.Join(e.Dir, "state.json")
		must(t, os.MkdirAll(e.Dir, 0o700))
		must(t, os.WriteFile(path, []byte(state), 0o600))

		_, err := e.Start(t.Context())
		wantError(t, err, want)
		_, err = e.Status(t.Context())
		wantError(t, err, want)
		wantError(t, e.Stop(t.Context()), want)

		entries, _ := os.ReadDir(e.Dir)
		if got, _ := os.ReadFile(path); string(got) != state || len(entries) != 1 {
			t.Errorf("the folder now holds %v, with the state %s", entries, got)
		}
		must(t, os.Remove(path))
	}
}

func TestFailedStartSaysWhy(t *testing.T) {
	t.Run("no program", func(t *testing.T) {
		e := newEngine(t)
		e.Program = filepath.Join(t.TempDir(), "stb-engine")
		_, err := e.Start(t.Context())
		wantError(t, err, "needs the stb-engine program")
	})
	t.Run("not a library", func(t *testing.T) {
		e := newEngine(t)
		library := filepath.Join(t.TempDir(), "empty.so")
		must(t, os.WriteFile(library, nil, 0o600))
		t.Setenv("STB_ENGINE_LIB", library)
		_, err := e.Start(t.Context())
		wantError(t, err, "engine.log ends with:\n  stb-engine: load ClickHouse from "+library)
		wantStopped(t, e)
	})
	t.Run("damaged data", func(t *testing.T) {
		e, _ := startWithData(t)
		must(t, e.Stop(t.Context()))
		must(t, os.WriteFile(filepath.Join(e.Dir, "data", "metadata", "shop.sql"), []byte("ATTACH nonsense"), 0o600))
		_, err := e.Start(t.Context())
		wantError(t, err, "shop.sql")
		if strings.ContainsAny(fmt.Sprint(err), "\x1b\r") {
			t.Errorf("the error holds terminal controls: %q", err)
		}
		wantStopped(t, e)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}
