package sqlstore_test

import (
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/adapters/postgres"
	"github.com/streambuild/stb/adapters/sqlite"
	"github.com/streambuild/stb/plugins/host"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/porttest"
	"github.com/streambuild/stb/ports/store"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type backend struct {
	name, attribute, driver string
	plugin                  plugin.Plugin[store.Store]
	place                   func(testing.TB) string
}

var (
	inSQLite   = backend{"sqlite", "path", "sqlite", sqlite.Plugin{}, func(t testing.TB) string { return filepath.Join(t.TempDir(), "a b#%.db") }}
	inPostgres = backend{"postgres", "url", "pgx", postgres.Plugin{}, testbed.Postgres}
)

func (b backend) config(place string) plugin.Config {
	return plugin.Config{Values: map[string]plugin.Value{b.attribute: plugin.String(place)}}
}

func (b backend) accounts(t *testing.T, place string) error {
	s, err := b.plugin.Configure(t.Context(), b.config(place))
	must(t, err)
	_, err = s.Accounts(t.Context())
	must(t, s.Close())
	return err
}

func (b backend) contract(t *testing.T, find func(*testing.T) (plugin.Plugin[store.Store], error)) {
	porttest.Store(t, porttest.StoreHarness{Invalid: b.config(""), Fresh: func(t *testing.T) (plugin.Plugin[store.Store], plugin.Config) {
		p, err := find(t)
		must(t, err)
		return p, b.config(b.place(t))
	}})
}

func TestContract(t *testing.T) {
	t.Run("memory", func(t *testing.T) {
		inSQLite.contract(t, func(t *testing.T) (plugin.Plugin[store.Store], error) {
			return memory.New().Store(t.Context(), "sqlite")
		})
	})
	for _, b := range []backend{inSQLite, inPostgres} {
		t.Run(b.name, func(t *testing.T) {
			b.contract(t, func(*testing.T) (plugin.Plugin[store.Store], error) { return b.plugin, nil })
		})
		t.Run(b.name+" across gRPC", func(t *testing.T) {
			plugins := host.New(host.Options{Dirs: []string{filepath.Dir(testbed.Program(t, "stb-store-"+b.name))}})
			t.Cleanup(plugins.Close)
			b.contract(t, func(t *testing.T) (plugin.Plugin[store.Store], error) { return plugins.Store(t.Context(), b.name) })
		})
	}
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	for _, b := range []backend{inSQLite, inPostgres} {
		t.Run(b.name, func(t *testing.T) {
			place := b.place(t)
			must(t, b.accounts(t, place))
			db, err := sql.Open(b.driver, place)
			must(t, err)
			defer func() { must(t, db.Close()) }()
			_, err = db.Exec("INSERT INTO stb_schema_versions (version_id, is_applied) VALUES (999, true); DROP TABLE stb_runs")
			must(t, err)

			if err := b.accounts(t, place); fault.CodeOf(err) != fault.Unsupported || !strings.Contains(err.Error(), "newer release") {
				t.Errorf("the error is %v, want a refusal of the newer store", err)
			}
			if _, err := db.Exec("SELECT 1 FROM stb_runs"); err == nil {
				t.Error("the schema was changed")
			}
		})
	}
}

func TestOnlyItsOwnerCanReadTheFile(t *testing.T) {
	path := inSQLite.place(t)
	must(t, inSQLite.accounts(t, path))
	info, err := os.Stat(path)
	must(t, err)
	if info.Mode().Perm() != 0o600 || info.Size() == 0 {
		t.Errorf("the file has mode %v and %d bytes", info.Mode(), info.Size())
	}
}

func TestPostgresFailuresAreNamedWithoutThePassword(t *testing.T) {
	const password = "not-the-password"
	wrong, err := url.Parse(testbed.Postgres(t))
	must(t, err)
	wrong.User = url.UserPassword(wrong.User.Username(), password)
	for address, want := range map[string]fault.Code{
		wrong.String(): fault.Denied,
		"postgres://stb:" + password + "@/db?host=" + t.TempDir(): fault.Unreachable,
		"postgres://stb:" + password + "@[":                       fault.Invalid,
	} {
		if err := inPostgres.accounts(t, address); fault.CodeOf(err) != want || strings.Contains(err.Error(), password) {
			t.Errorf("the error is %v, want one of class %d without the password", err, want)
		}
	}
}
