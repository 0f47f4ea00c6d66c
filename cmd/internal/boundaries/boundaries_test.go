package boundaries

import (
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestRepositoryKeepsItsBoundaries(t *testing.T) {
	repository := os.DirFS("../../..")
	if _, err := fs.Stat(repository, "go.mod"); err != nil {
		t.Fatalf("not looking at the repository's root: %v", err)
	}
	for _, violation := range violations(t, repository) {
		t.Error(violation)
	}
}

func TestStbLinksNoDriver(t *testing.T) {
	for _, driver := range linkedDrivers(dependencies(t, "cmd/stb")) {
		t.Errorf("stb links %s: drivers belong in plugins", driver)
	}
}

func TestLinkedDriversAreFound(t *testing.T) {
	found := linkedDrivers(dependencies(t, testbed))
	for _, want := range []string{"github.com/ClickHouse/clickhouse-go/v2", "github.com/twmb/franz-go/pkg/kgo"} {
		if !slices.Contains(found, want) {
			t.Errorf("missed %s in the test bed", want)
		}
	}
}

func dependencies(t *testing.T, dir string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"/"+dir)
	cmd.Stderr = t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("list the dependencies of %s: %v", dir, err)
	}
	return strings.Fields(string(output))
}

func TestEachRuleCanFail(t *testing.T) {
	own := func(dir string) string { return `import _ "` + module + "/" + dir + `"` }
	const allowed = ""
	for _, c := range []struct{ path, code, want string }{
		{"main.go", ``, "is outside"},
		{"internal/x/x.go", ``, "is outside"},
		{"coreutil/x_test.go", ``, "is outside"},
		{"examples/demo/main.go", `import "os"`, allowed},

		{"core/plan/x.go", `import "os"`, "imports os"},
		{"core/plan/x.go", `import "os/exec"`, "imports os/exec"},
		{"ports/x.go", `import "net"`, "imports net"},
		{"core/x.go", `import "math/rand/v2"`, "imports math/rand/v2"},
		{"ports/porttest/x.go", `import "crypto/rand"`, "imports crypto/rand"},
		{"core/x.go", `import "github.com/IBM/sarama"`, "imports github.com/IBM/sarama"},
		{"ports/x.go", `import "google.golang.org/grpc/codes"`, "imports google.golang.org/grpc"},
		{"core/x.go", `import "github.com/hashicorp/go-plugin"`, "imports github.com/hashicorp/go-plugin"},
		{"core/x.go", own("adapters/memory"), "through a port"},
		{"core/x.go", own("plugins/host"), "through a port"},
		{"core/x_test.go", own("adapters/memory"), allowed},

		{"core/x.go", `import "time"; var _ = time.Now()`, "uses time.Now"},
		{"core/x.go", `import clock "time"; var since = clock.Since`, "uses time.Since"},
		{"core/x.go", `import . "time"`, "with a dot"},
		{"ports/x.go", `import "time"; func f() { time.Sleep(1) }`, "uses time.Sleep"},
		{"ports/porttest/x.go", `import "time"; var _ = time.Now()`, "uses time.Now"},
		{"ports/porttest/x.go", `import "time"; var _ = time.After(1)`, allowed},
		{"core/x.go", `import "time"; func f(a, b time.Time) bool { return a.After(b) }`, allowed},

		{"adapters/kafka/x.go", own("core/plan"), "a driven adapter"},
		{"adapters/kafka/x.go", own("adapters/clickhouse"), "a driven adapter"},
		{"adapters/kafka/x.go", own("adapters/cli"), "a driven adapter"},
		{"adapters/internal/quote/x.go", own("core/plan"), "a driven adapter"},
		{"adapters/kafka/x.go", own(testbed), "it is for tests"},
		{"adapters/kafka/x.go", own("adapters/kafka/internal/scram"), allowed},
		{"adapters/kafka/x.go", own("ports"), allowed},
		{"adapters/cli/x.go", own("core/plan"), allowed},
	} {
		found := violations(t, fstest.MapFS{c.path: {Data: []byte("package x; " + c.code)}})
		switch {
		case c.want == allowed && len(found) > 0:
			t.Errorf("%s with %q: got %q, want it allowed", c.path, c.code, found)
		case c.want != allowed && (len(found) != 1 || !strings.Contains(found[0], c.want)):
			t.Errorf("%s with %q: got %q, want one violation with %q", c.path, c.code, found, c.want)
		}
	}
}
