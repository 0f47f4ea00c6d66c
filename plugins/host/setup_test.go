package host_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/streambuild/stb/plugins/host"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
)

// install returns a folder in which the test binary goes by the given names.
func install(t *testing.T, names ...string) string {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	dir := t.TempDir()
	for _, name := range names {
		must(t, os.Symlink(self, filepath.Join(dir, name)))
	}
	return dir
}

func newHost(t *testing.T, options host.Options) *host.Host {
	h := host.New(options)
	t.Cleanup(h.Close)
	return h
}

// puppetHost returns a host that has the puppet, and the puppet's folder.
func puppetHost(t *testing.T) (*host.Host, string) {
	dir := install(t, "stb-source-puppet")
	return newHost(t, host.Options{Dirs: []string{dir}}), dir
}

func newPuppet(t *testing.T, h *host.Host, name, attribute, value string) source.Source {
	t.Helper()
	s, err := configurePuppet(t.Context(), h, name, plugin.Config{Values: map[string]plugin.Value{attribute: plugin.String(value)}})
	must(t, err)
	return s
}

func answer(t *testing.T, s source.Source, act string) string {
	t.Helper()
	text, err := perform(t.Context(), s, act)
	must(t, err)
	return text
}

// noted returns the process that noted each occurrence of an event.
func noted(t *testing.T, dir, event string) []int {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, event))
	if !errors.Is(err, fs.ErrNotExist) {
		must(t, err)
	}
	var pids []int
	for field := range strings.FieldsSeq(string(data)) {
		pid, err := strconv.Atoi(field)
		must(t, err)
		pids = append(pids, pid)
	}
	return pids
}

func awaitNote(t *testing.T, dir, event string) (pid int) {
	t.Helper()
	await(t, event, func() bool { return len(noted(t, dir, event)) > 0 })
	return noted(t, dir, event)[0]
}

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	deadline, poll := time.After(time.Minute), time.Tick(5*time.Millisecond)
	for !condition() {
		select {
		case <-deadline:
			t.Fatalf("still waiting for: %s", what)
		case <-poll:
		}
	}
}

// gone counts a zombie too, since a container may have nobody to collect orphans.
func gone(t *testing.T, pid int) bool {
	t.Helper()
	state, err := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	if _, none := errors.AsType[*exec.ExitError](err); none {
		return true
	}
	must(t, err)
	return strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertFault(t *testing.T, err error, code fault.Code, parts ...string) {
	t.Helper()
	if err == nil || fault.CodeOf(err) != code {
		t.Fatalf("got %v of class %d, want class %d", err, fault.CodeOf(err), code)
	}
	assertContains(t, err.Error(), parts...)
}

func assertContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// transcript is a log that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *transcript) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(data)
}

func (l *transcript) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
