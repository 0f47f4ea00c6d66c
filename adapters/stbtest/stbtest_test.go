package stbtest_test

import (
	"errors"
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

func TestAnAdoptedTableOnTheEmbeddedEngine(t *testing.T) {
	const project = `
		project "shop" {}
		target "dev" { database = "shop" }
		source "table" "payments" { table = "payments" }
		pipeline "billing" {
		  view "total" { sql = "SELECT sum(cents) FROM ${source.payments}" }
		}`
	p, err := stbtest.Open(t.Context(), fstest.MapFS{"stb.hcl": {Data: []byte(project)}}, stbtest.Options{Embedded: true})
	if err != nil {
		t.Fatal(err)
	}
	created := errors.Join(p.Exec(t.Context(), "CREATE DATABASE shop"), p.Exec(t.Context(), "CREATE TABLE shop.payments ENGINE = Log AS SELECT 250 AS cents"))
	_, applied := p.Apply(t.Context())
	rows, queried := p.Query(t.Context(), "SELECT * FROM view__total")
	if err := errors.Join(created, applied, queried, p.Close()); err != nil || rows[0][0] != "250" {
		t.Errorf("got %v and %v, want the sum", rows, err)
	}
}
