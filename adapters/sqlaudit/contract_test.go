package sqlaudit_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/adapters/sqlaudit"
	"github.com/streambuild/stb/plugins/host"
	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/porttest"
	"github.com/streambuild/stb/ports/sqltext"
)

func TestContract(t *testing.T) { runContract(t, sqlaudit.Plugin{}) }

func TestContractAcrossGRPC(t *testing.T) {
	plugins := host.New(host.Options{Dirs: []string{filepath.Dir(testbed.Program(t, "stb-audit-sql"))}})
	t.Cleanup(plugins.Close)
	remote, err := plugins.Audit(t.Context(), "sql")
	must(t, err)
	runContract(t, remote)
}

func runContract(t *testing.T, subject plugin.Plugin[audit.Audit]) {
	for form, block := range map[string]func(sqltext.Name) values{
		"sql": func(table sqltext.Name) values {
			return values{"sql": query("SELECT id FROM @ WHERE id IS NULL", table)}
		},
		"model": func(table sqltext.Name) values {
			return values{
				"model":           query("@", table),
				"not_null":        plugin.Strings{"id"},
				"unique":          plugin.Strings{"id"},
				"accepted_values": plugin.StringLists{"id": {"1"}},
			}
		},
	} {
		t.Run(form, func(t *testing.T) {
			porttest.Audit(t, porttest.AuditHarness{
				Plugin:  subject,
				Invalid: plugin.Config{Values: values{"unique": plugin.Strings{"id"}}},
				Seed: func(t *testing.T, violations int) (plugin.Config, audit.Reader) {
					table := createTable(t, "id Nullable(UInt8)", "(1)"+strings.Repeat(", (NULL)", violations))
					return plugin.Config{Values: block(table)}, &reader{t: t}
				},
			})
		})
	}
}
