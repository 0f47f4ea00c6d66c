package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/streambuild/stb/adapters/engine"
)

const (
	module      = "github.com/streambuild/stb"
	binVariable = "STB_TEST_BIN"
)

// packageDir is inside the module, wherever a test moves to later.
var packageDir, errPackageDir = os.Getwd()

var builds = struct {
	sync.Mutex
	done map[string]bool
}{done: map[string]bool{}}

// Bin returns a folder that holds stb, stb-engine and every plugin: the one
// that STB_TEST_BIN names, or else one that is built on first use.
func Bin(t testing.TB) string {
	t.Helper()
	return build(t, "cmd/stb", "cmd/stb-engine", "plugins/stb-...")
}

// Program returns the path of one of Bin's programs, and builds no other.
func Program(t testing.TB, name string) string {
	t.Helper()
	parent := "plugins/"
	if name == "stb" || name == "stb-engine" {
		parent = "cmd/"
	}
	return filepath.Join(build(t, parent+name), name)
}

// Library returns the path of the ClickHouse library. A test that runs stb with
// another HOME passes it as STB_ENGINE_LIB, to spare a second download.
func Library(t testing.TB) string {
	t.Helper()
	path, err := engine.Library(t.Context(), func(line string) { t.Log(line) })
	must(t, err)
	return path
}

func build(t testing.TB, packages ...string) string {
	t.Helper()
	requireMain(t)
	dir, err := Build(packages...)
	must(t, err)
	return dir
}

// Build returns a folder that holds the programs of some of the module's
// packages. It serves where there is no test to fail.
func Build(packages ...string) (string, error) {
	if dir := os.Getenv(binVariable); dir != "" {
		if !filepath.IsAbs(dir) {
			return "", fmt.Errorf("%s must be an absolute path, not %s", binVariable, dir)
		}
		return dir, nil
	}
	dir := filepath.Join(root, "bin")
	builds.Lock()
	defer builds.Unlock()
	if key := strings.Join(packages, " "); !builds.done[key] {
		cmd := exec.Command("go", "build", "-o", dir+"/")
		for _, name := range packages {
			cmd.Args = append(cmd.Args, module+"/"+name)
		}
		cmd.Dir = packageDir
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("go build %s: %w\n%s", key, err, output)
		}
		builds.done[key] = true
	}
	return dir, errPackageDir
}
