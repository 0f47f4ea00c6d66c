package sqlaudit_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/streambuild/stb/adapters/sqlaudit"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
)

var orders = sqltext.Name{Database: "my shop", Name: "tbl__orders"}

func TestConfigureBlamesTheAttribute(t *testing.T) {
	model, sql, id := query("@", orders), query("SELECT 1", orders), plugin.Strings{"id"}
	for _, test := range []struct {
		block           values
		attribute, text string
	}{
		{values{}, "model", "either sql, or model"},
		{values{"unique": id}, "model", "either sql, or model"},
		{values{"model": model}, "model", "checks nothing"},
		{values{"model": query("orders", orders), "unique": id}, "model", "one reference"},
		{values{"model": query("@ FINAL", orders), "unique": id}, "model", "one reference"},
		{values{"model": model, "not_null": plugin.Strings{""}}, "not_null", "empty column name"},
		{values{"model": model, "unique": plugin.Strings{"id", "id"}}, "unique", "twice"},
		{values{"model": model, "accepted_values": plugin.StringLists{"id": nil}}, "accepted_values", "no value"},
		{values{"sql": sql, "model": model}, "model", "together with sql"},
		{values{"sql": sql, "not_null": id}, "not_null", "together with sql"},
		{values{"sql": sql, "unique": id}, "unique", "together with sql"},
		{values{"sql": sql, "accepted_values": plugin.StringLists{"id": {"1"}}}, "accepted_values", "together with sql"},
		{values{"sql": query(" ; -- nothing", orders)}, "sql", "empty"},
		{values{"sql": query("SELECT 1; SELECT 2", orders)}, "sql", "more than one statement"},
		{values{"sql": query("SELECT 'open", orders)}, "sql", "never closed"},
		{values{"sql": query("SELECT 1) WHERE (0", orders)}, "sql", "never opened"},
	} {
		_, err := sqlaudit.Plugin{}.Configure(t.Context(), plugin.Config{Values: test.block})
		if fault.CodeOf(err) != fault.Invalid || fault.AttributeOf(err) != test.attribute || !strings.Contains(err.Error(), test.text) {
			t.Errorf("%v: got %v at %q, want %q at %q", test.block, err, fault.AttributeOf(err), test.text, test.attribute)
		}
	}
}

func TestChecksKeepTheAuthorsQueryUpToItsEnd(t *testing.T) {
	pieces := func(from ...string) *rapid.Generator[[]string] { return rapid.SliceOf(rapid.SampledFrom(from)) }
	rapid.Check(t, func(t *rapid.T) {
		body := "SELECT" + strings.Join(pieces(" @", " ';'", " -- ;\n1", " /* ) */ x", " (é)").Draw(t, "body"), "")
		end := strings.Join(pieces(";", "\n", " -- it's\n", " /* ; */").Draw(t, "end"), "")
		configured, err := sqlaudit.Plugin{}.Configure(t.Context(), plugin.Config{Values: values{"sql": query(body+end, orders)}})
		if err != nil {
			t.Fatal(err)
		}
		checks, err := configured.Checks(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(body, checks[0].Query.Splice(func(sqltext.Name) string { return "@" })); diff != "" {
			t.Fatalf("query (-want +got):\n%s", diff)
		}
	})
}
