package stbtest_test

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/adapters/stbtest"
)

func TestMain(m *testing.M) { testbed.Main(withEngine{m}) }

// withEngine puts stb-engine on the PATH, where the examples look for it.
type withEngine struct{ *testing.M }

func (m withEngine) Run() int {
	dir, err := testbed.Build("cmd/stb-engine")
	if err == nil {
		err = os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	check(dir, err)
	return m.M.Run()
}

func TestOpenListsMistakes(t *testing.T) {
	files := fstest.MapFS{"stb.hcl": {Data: []byte(strings.Replace(string(shop["stb.hcl"].Data), "topic ", "topik ", 1))}}
	if _, err := stbtest.Open(t.Context(), files, stbtest.Options{}); err == nil || !strings.Contains(err.Error(), "topik") {
		t.Errorf("got %v, want the misspelt attribute named", err)
	}
}
