// Package testbed gives the adapters' tests real things to run against: the
// built programs, ClickHouse, and a Kafka broker.
//
// A package that uses it calls Main from its TestMain.
package testbed

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"
)

// patience bounds every wait. It is far above what any takes on a busy machine.
const patience = time.Minute

// root holds every temporary file of this test binary.
var root string

// Main runs the tests, cleans up after them and exits.
//
// It points TMPDIR at a folder that is deleted when the test binary ends, even
// by a kill. An engine exits when its folder goes, so none that a test starts in
// a temporary folder, directly or through stb, outlives the tests.
func Main(m interface{ Run() int }) {
	sweep, err := makeRoot()
	if err != nil {
		fmt.Fprintln(os.Stderr, "testbed:", err)
		os.Exit(1)
	}
	code := m.Run()
	if err := sweep(); err != nil {
		fmt.Fprintln(os.Stderr, "testbed: clean up:", err)
		code = 1
	}
	os.Exit(code)
}

// sweepScript deletes a folder once its input ends. An engine may add a file
// while the first attempt runs, and is gone by the second.
const sweepScript = `read -r _; rm -rf "$1" || { sleep 1; rm -rf "$1"; }`

func makeRoot() (sweep func() error, err error) {
	// The name is short because plugins put Unix sockets beneath it.
	if root, err = os.MkdirTemp("", "stb"); err != nil {
		return nil, err
	}
	sweeper := exec.Command("sh", "-c", sweepScript, "sh", root)
	sweeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := sweeper.StdinPipe()
	if err != nil {
		return nil, err
	}
	sweep = func() error { return errors.Join(lifeline.Close(), sweeper.Wait()) }
	return sweep, errors.Join(sweeper.Start(), os.Setenv("TMPDIR", root))
}

func requireMain(t testing.TB) {
	t.Helper()
	if root == "" {
		t.Fatal("testbed: add `func TestMain(m *testing.M) { testbed.Main(m) }` to this package")
	}
}

// Eventually waits until done reports true, and fails the test after a minute.
// what completes the sentence "timed out waiting for ...".
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.After(patience)
	for !done() {
		select {
		case <-deadline:
			t.Fatalf("timed out waiting for %s", what)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// freshName returns a name that no other test uses, even on a shared server.
func freshName() string {
	random, _, _ := strings.Cut(uuid.NewString(), "-")
	return "stb_test_" + random
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ClosedAddress returns the address of a port that has just been closed.
func ClosedAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}
