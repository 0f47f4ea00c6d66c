package host_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/streambuild/stb/ports/fault"
)

func TestInstanceCarriesOnAfterACrash(t *testing.T) {
	h, dir := puppetHost(t)
	first, second := newPuppet(t, h, "puppet", "text", "first"), newPuppet(t, h, "puppet", "text", "second")
	_, err := perform(t.Context(), first, "crash")
	assertFault(t, err, fault.Unreachable, "stb-source-puppet", "crashed: exit status 2", "panic: lost first")

	// In this order, the old handles would each name the other instance.
	if got := answer(t, second, "echo") + " " + answer(t, first, "echo"); got != "second first" {
		t.Errorf("the instances answered %q", got)
	}
	if started, crashed := noted(t, dir, "started"), noted(t, dir, "crashed"); len(started) != 2 || len(crashed) != 1 {
		t.Errorf("%v started and %v crashed, want two and one", started, crashed)
	}
}

func TestClosingAfterACrashStartsNothing(t *testing.T) {
	h, dir := puppetHost(t)
	s := newPuppet(t, h, "puppet", "text", "")
	_, err := perform(t.Context(), s, "crash")
	assertFault(t, err, fault.Unreachable)
	must(t, s.Close())
	if started := noted(t, dir, "started"); len(started) != 1 {
		t.Errorf("%v started, want one", started)
	}
}

func TestClosedInstance(t *testing.T) {
	h, dir := puppetHost(t)
	s := newPuppet(t, h, "puppet", "text", "")
	must(t, s.Close())
	must(t, s.Close())
	assertFault(t, s.Check(t.Context()), fault.Invalid, "stb-source-puppet", "closed")
	if h.Close(); len(noted(t, dir, "closed")) != 1 {
		t.Error("the adapter was not closed exactly once")
	}
}

func TestCloseDrains(t *testing.T) {
	h, dir := puppetHost(t)
	s := newPuppet(t, h, "puppet", "text", "")
	failed := make(chan error)
	go func() {
		_, err := perform(t.Context(), s, "wait")
		failed <- err
	}()
	pid := awaitNote(t, dir, "waiting")

	h.Close()
	if len(noted(t, dir, "cleaned")) != 1 || len(noted(t, dir, "closed")) != 1 || !gone(t, pid) {
		t.Error("Close returned before the plugin had cleaned up, closed its instance and exited")
	}
	if <-failed == nil {
		t.Error("the call succeeded")
	}
	assertFault(t, s.Check(t.Context()), fault.Unreachable, "stb-source-puppet has been stopped")
	must(t, s.Close())
}

func TestPluginIsShieldedFromSignals(t *testing.T) {
	h, _ := puppetHost(t)
	s := newPuppet(t, h, "puppet", "text", "")
	pid, err := strconv.Atoi(answer(t, s, "pid"))
	must(t, err)
	if group, err := syscall.Getpgid(pid); group != pid {
		t.Errorf("process %d is in group %d (%v), want its own", pid, group, err)
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		must(t, syscall.Kill(pid, signal))
		if answer(t, s, "pid") != strconv.Itoa(pid) {
			t.Errorf("%s ended the plugin", signal)
		}
	}
}

func TestNoPluginOutlivesAKilledHost(t *testing.T) {
	dir := install(t, "stb", "stb-source-puppet")
	if runtime.GOOS == "linux" { // elsewhere, a plugin has to get as far as watching its lifeline
		dir = install(t, "stb", "stb-source-puppet", "stb-source-hung")
	}
	stb := exec.CommandContext(t.Context(), filepath.Join(dir, "stb"), "wait")
	stb.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
	must(t, stb.Start())
	plugins := []int{awaitNote(t, dir, "waiting")}
	if runtime.GOOS == "linux" {
		plugins = append(plugins, awaitNote(t, dir, "hung"))
	}

	must(t, stb.Process.Kill())
	_ = stb.Wait()
	for _, pid := range plugins {
		await(t, "the plugin's end", func() bool { return gone(t, pid) })
	}
	if len(noted(t, dir, "cleaned")) != 1 || len(noted(t, dir, "closed")) != 1 {
		t.Error("the plugin did not clean up and close its instance")
	}
}

func TestPluginCannotReadWhatIsTyped(t *testing.T) {
	stb := exec.Command(filepath.Join(install(t, "stb", "stb-source-puppet"), "stb"), "stdin")
	stb.Stdin = strings.NewReader("yes\n")
	output, err := stb.Output()
	must(t, err)
	if string(output) != `"" <nil>` {
		t.Errorf("the plugin read %s", output)
	}
}
