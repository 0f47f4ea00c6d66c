package host_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/streambuild/stb/plugins/host"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
)

func TestDirs(t *testing.T) {
	bin, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.WriteFile(filepath.Join(bin, "stb"), nil, 0o700))
	link := filepath.Join(t.TempDir(), "stb")
	must(t, os.Symlink(filepath.Join(bin, "stb"), link))

	got := host.Dirs(link, ":.:plugins:/opt/plugins/::../bin:"+bin)
	if want := []string{bin, "/opt/plugins"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMissingPlugin(t *testing.T) {
	h, dir := puppetHost(t)
	_, err := h.Source(t.Context(), "pupet")
	assertFault(t, err, fault.NotFound, "stb-source-pupet", dir, `did you mean "puppet"?`)
	_, err = h.Warehouse(t.Context(), "puppet")
	assertFault(t, err, fault.NotFound, "stb-warehouse-puppet", "STB_PLUGIN_PATH")
	_, err = h.Source(t.Context(), "x/../stb-source-puppet")
	assertFault(t, err, fault.NotFound)
}

func TestListSaysWhyPluginsDoNotStart(t *testing.T) {
	dir := install(t, "stb-audit-impostor", "stb-source-broken", "stb-source-future", "stb-source-puppet", "stb-engine")
	must(t, os.WriteFile(filepath.Join(dir, "stb-source-text"), nil, 0o600))
	shadowed := install(t, "stb-source-puppet")
	infos := newHost(t, host.Options{Dirs: []string{dir, shadowed}}).List(t.Context())
	if len(infos) != 5 {
		t.Fatalf("got %+v, want five plugins", infos)
	}
	assertFault(t, infos[0].Err, fault.Unreachable, "stb-audit-impostor", `its kind is "source"`)
	assertFault(t, infos[1].Err, fault.Unreachable, "stb-source-broken", "exit status 1", "libmqtt is missing")
	assertFault(t, infos[2].Err, fault.Unreachable, "stb-source-future", "protocol version 1", "Plugin version: 2")
	assertFault(t, infos[4].Err, fault.Unreachable, "stb-source-text", "permission denied")

	got := infos[3]
	if got.Err != nil || filepath.Dir(got.Path) != dir || got.Identity.Version == "" || got.Identity.Summary == "" {
		t.Errorf("got %+v, want the first puppet, with the version of its build", got)
	}
}

func TestHangAtStart(t *testing.T) {
	h := newHost(t, host.Options{Dirs: []string{install(t, "stb-source-hung")}, StartTimeout: 100 * time.Millisecond})
	_, err := h.Source(t.Context(), "hung")
	assertFault(t, err, fault.Unreachable, "stb-source-hung", "did not start within 100ms")
	if _, again := h.Source(t.Context(), "hung"); !errors.Is(again, err) {
		t.Errorf("the plugin was launched again: %v", again)
	}
}

func TestHungPluginHoldsNothingUp(t *testing.T) {
	dir := install(t, "stb-source-hung", "stb-source-puppet")
	h := newHost(t, host.Options{Dirs: []string{dir}, StartTimeout: time.Hour})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failed := make(chan error)
	go func() {
		_, err := h.Source(ctx, "hung")
		failed <- err
	}()
	pid := awaitNote(t, dir, "hung")

	_, err := h.Source(t.Context(), "puppet")
	must(t, err)
	cancel()
	if err := <-failed; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
	if h.Close(); !gone(t, pid) {
		t.Error("the hung plugin outlived Close")
	}
}

func TestOneProcessServesManyInstances(t *testing.T) {
	h, dir := puppetHost(t)
	var users sync.WaitGroup
	for _, text := range strings.Fields("a b c d e f") {
		users.Go(func() {
			s, err := configurePuppet(t.Context(), h, "puppet", plugin.Config{Values: map[string]plugin.Value{"text": plugin.String(text)}})
			if err != nil {
				t.Error(err)
				return
			}
			if got, err := perform(t.Context(), s, "echo"); got != text {
				t.Errorf("instance %s answered %q, %v", text, got, err)
			}
		})
	}
	users.Wait()
	if started := noted(t, dir, "started"); len(started) != 1 {
		t.Errorf("processes %v were started, want one", started)
	}
}

func TestLongTemporaryFolder(t *testing.T) {
	h, _ := puppetHost(t)
	long := filepath.Join(t.TempDir(), strings.Repeat("x", 100))
	must(t, os.Mkdir(long, 0o700))
	t.Setenv("TMPDIR", long)
	_, err := h.Source(t.Context(), "puppet")
	must(t, err)
}

func TestPluginRunByHandSaysWhatItIs(t *testing.T) {
	output, err := exec.Command(filepath.Join(install(t, "stb-source-puppet"), "stb-source-puppet")).CombinedOutput()
	if err == nil {
		t.Error("the program exited with 0")
	}
	assertContains(t, string(output), `stb-source-puppet is the source plugin "puppet" of stb`, "Does as it is told.")
}
