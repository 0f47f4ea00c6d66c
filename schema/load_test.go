package schema_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/streambuild/stb/schema"
)

// preamble is the root file of a project that gives none.
const preamble = `project "shop" {}
target "dev" { database = "shop_dev" }
source "table" "orders" { table = "orders" }
source "table" "regions" { table = "regions" }
`

// tree is a project's files, by path.
type tree map[string]string

func (files tree) fs() fstest.MapFS {
	system := fstest.MapFS{schema.RootFile: {Data: []byte(preamble)}}
	for name, content := range files {
		system[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return system
}

// withModel returns a project whose one model has the given body, from line 3 on.
func withModel(body string) tree {
	return tree{"a.stb.hcl": "pipeline \"p\" {\nmodel \"m\" {\n" + body + "\n}\n}\n"}
}

func (files tree) with(name, content string) tree {
	files[name] = content
	return files
}

func environment(values map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, ok := values[name]
		return value, ok
	}
}

func mustLoad(t testing.TB, files tree, options schema.Options) *schema.Project {
	t.Helper()
	project, diags := schema.Load(files.fs(), options)
	if len(diags) > 0 {
		t.Fatalf("Load:\n%v", diags)
	}
	return project
}

// spell writes references as <name>, <name:reference> and <name:mutable>.
func spell(sql schema.SQL) string {
	uses := map[schema.Use]string{schema.UseReference: ":reference", schema.UseMutable: ":mutable"}
	var text strings.Builder
	for _, part := range sql.Parts {
		text.WriteString(part.Text)
		if part.Reference != nil {
			fmt.Fprintf(&text, "<%s%s>", part.Reference.Name, uses[part.Reference.Use])
		}
	}
	return text.String()
}

// expectFindings wants exactly one finding for each text, in order, that holds it.
func expectFindings(t *testing.T, diags schema.Diagnostics, want ...string) {
	t.Helper()
	if len(diags) != len(want) {
		t.Fatalf("got %d findings, want %q:\n%v", len(diags), want, diags)
	}
	for i, text := range want {
		if got := diags[i : i+1].Error(); !strings.Contains(got, text) {
			t.Errorf("got  %s\nwant %s", got, text)
		}
	}
}

func shop(t testing.TB) tree {
	t.Helper()
	files := tree{}
	for _, name := range []string{"stb.hcl", "sales/sales.stb.hcl", "sales/top.sql"} {
		content, err := os.ReadFile(filepath.Join("testdata", "shop", name))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(content)
	}
	return files
}

var exportedOnly = cmpopts.IgnoreUnexported(schema.SQL{}, schema.PluginBlock{})

func TestLoadReadsEveryDeclaration(t *testing.T) {
	text := func(s string) schema.Part { return schema.Part{Text: s} }
	input := func(name string) schema.Part { return schema.Part{Reference: &schema.Reference{Name: name}} }
	sql := func(parts ...schema.Part) schema.SQL { return schema.SQL{Parts: parts} }
	want := &schema.Project{
		Name: "shop", Target: schema.Target{Name: "dev", Database: "shop_dev"}, Targets: []string{"dev", "live"},
		Sources: []*schema.Source{
			{
				Name: "orders", Plugin: &schema.PluginBlock{Name: "kafka"}, TTL: "_replay_landed_at + INTERVAL 30 DAY",
				Replay: &schema.Replay{Mode: schema.ReplayOffsets},
			},
			{
				Name: "payments", Database: "shop_dev", Table: "payments_raw",
				Replay: &schema.Replay{Mode: schema.ReplayCursor, Cursor: "seq", Timestamp: "paid_at"},
			},
		},
		Pipelines: []*schema.Pipeline{{Name: "sales", Description: "Café sales"}},
		Models: []*schema.Model{
			{
				Name: "placed", Pipeline: "sales", Engine: "MergeTree", OrderBy: []string{"order_id"},
				SQL: sql(text("SELECT\n  JSONExtractString(message, 'id') AS order_id,\n  message LIKE '%{x}%' AS id\nFROM "), input("orders"), text("\n")),
			},
			{Name: "top", Pipeline: "sales", IsView: true, SQL: sql(text("SELECT *\nFROM "), input("revenue"), text("\n"))},
			{
				Name: "revenue", Pipeline: "sales", RelationName: "daily revenue", Engine: "SummingMergeTree",
				OrderBy: []string{"day", "region"}, PartitionBy: "toYYYYMM(day)", TTL: "day + INTERVAL 1 YEAR",
				SQL:            sql(text("SELECT toDate(placed_at) AS day FROM "), input("placed")),
				Settings:       []schema.Setting{{Name: "index_granularity", Value: "1024"}, {Name: "ttl_only_drop_parts", Value: "1"}},
				ReplaySettings: []schema.Setting{{Name: "max_memory_usage", Value: "8000000000"}},
				Columns:        []schema.Column{{Name: "day", Type: "Date32", Codec: "ZSTD(3)", Comment: "UTC"}},
				Indexes:        []schema.Index{{Name: "by_day", Expression: "day", Type: "minmax", Granularity: 1}},
			},
		},
		Audits: []*schema.Audit{{Name: "sound", Severity: schema.SeverityWarning, Plugin: &schema.PluginBlock{Name: "sql"}}},
	}
	got := mustLoad(t, shop(t), schema.Options{})
	if diff := cmp.Diff(want, got, exportedOnly, cmpopts.IgnoreTypes(schema.Location{}, schema.Locations{}), cmpopts.IgnoreFields(schema.Project{}, "Fingerprint")); diff != "" {
		t.Error(diff)
	}
}

func TestTheFingerprintFollowsTheFiles(t *testing.T) {
	files := shop(t)
	first := mustLoad(t, files, schema.Options{}).Fingerprint
	if again := mustLoad(t, files, schema.Options{}).Fingerprint; first == "" || again != first {
		t.Errorf("the same files give %q and %q", first, again)
	}
	files[schema.RootFile] += "# edited\n"
	if mustLoad(t, files, schema.Options{}).Fingerprint == first {
		t.Error("an edit leaves the fingerprint as it was")
	}
}

func TestWhichFilesBelongToTheProject(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my project")
	files := tree{
		"a/one.stb.hcl":     `pipeline "p" {` + "\n" + `view "one" { sql = "SELECT 1" }` + "\n}",
		"linked.txt":        `pipeline "p" {` + "\n" + `view "two" { sql = "SELECT 2" }` + "\n}",
		".stb/x.stb.hcl":    "broken {",
		".#editor.stb.hcl":  "broken {",
		"other/stb.hcl":     "broken {",
		"other/x.stb.hcl":   "broken {",
		"a/stb.local.hcl":   "broken {",
		"a/not_project.hcl": "broken {",
	}
	if err := os.CopyFS(dir, files.fs()); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("linked.txt", filepath.Join(dir, "two.stb.hcl")); err != nil {
		t.Fatal(err)
	}
	project, diags := schema.Load(os.DirFS(dir), schema.Options{})
	expectFindings(t, diags)
	if len(project.Pipelines) != 1 || len(project.Models) != 2 || project.Models[1].Name != "two" {
		t.Errorf("got %d pipelines and %d models, want one pipeline from two files", len(project.Pipelines), len(project.Models))
	}
}

func TestTargetChoice(t *testing.T) {
	const targets = "target \"a\" { database = \"a\" }\ntarget \"b\" {\ndatabase = \"b\"\nproduction = true\n}\n"
	const root = `project "p" { default_target = "a" }` + "\n" + targets
	for _, test := range []struct{ name, local, option, want string }{
		{name: "project default", want: "a a false"},
		{name: "local default", local: `project { default_target = "b" }`, want: "b b true"},
		{name: "option", local: `project "p" { default_target = "b" }`, option: "a", want: "a a false"},
		{name: "changed locally", local: `target "b" { database = "my_${target.name}" }`, option: "b", want: "b my_b true"},
		{name: "added locally", local: `target "c" { database = "c" }`, option: "c", want: "c c false"},
	} {
		t.Run(test.name, func(t *testing.T) {
			target := mustLoad(t, tree{"stb.hcl": root, "stb.local.hcl": test.local}, schema.Options{Target: test.option}).Target
			if got := fmt.Sprintf("%s %s %t", target.Name, target.Database, target.Production); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
	_, diags := schema.Load(tree{"stb.hcl": "project \"p\" {}\n" + targets}.fs(), schema.Options{})
	expectFindings(t, diags, "Pass --target, or set default_target in the project block. Expected one of: a, b.")
	_, diags = schema.Load(tree{}.fs(), schema.Options{Target: "dve"})
	expectFindings(t, diags, `Unknown target "dve": Did you mean "dev"?`)
}

func TestVariablePrecedence(t *testing.T) {
	files := withModel(`sql = join(",", var.keys)`).with("v.stb.hcl", "variable \"keys\" {\ntype = list(string)\ndefault = [\"default\"]\n}")
	var options schema.Options
	expect := func(want string) {
		t.Helper()
		if got := spell(mustLoad(t, files, options).Models[0].SQL); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect("default")
	files["stb.local.hcl"] = `variable "keys" { default = ["local"] }`
	expect("local")
	files["stb.local.hcl"] = `variable "keys" { value = ["value"] }`
	expect("value")
	options.Env = environment(map[string]string{"STB_VAR_KEYS": `["upper"]`})
	expect("upper")
	options.Env = environment(map[string]string{"STB_VAR_KEYS": `["upper"]`, "STB_VAR_keys": `["env"]`})
	expect("env")
	options.Variables = map[string]string{"keys": `["flag", 2]`}
	expect("flag,2")

	options.Variables = map[string]string{"keys": "a,b", "kyes": "x"}
	_, diags := schema.Load(files.fs(), options)
	expectFindings(t, diags, `Unknown variable "kyes" in --var: Did you mean "keys"?`, `v.stb.hcl:1: Invalid value for variable "keys" in --var`)
}

func BenchmarkLoad(b *testing.B) {
	for _, models := range []int{1000, 10_000} {
		var text strings.Builder
		text.WriteString("locals { day = \"toDate(at)\" }\npipeline \"p\" {\n")
		input := "source.orders"
		for i := range models {
			fmt.Fprintf(&text, "model \"m%d\" {\n  order_by = [\"id\"]\n  sql = <<-SQL\n    SELECT id, ${local.day} AS day\n    FROM ${%s}\n  SQL\n}\n", i, input)
			input = fmt.Sprint("model.m", i)
		}
		files := tree{"a.stb.hcl": text.String() + "}\n"}
		b.Run(fmt.Sprint(models, " models"), func(b *testing.B) {
			for b.Loop() {
				mustLoad(b, files, schema.Options{})
			}
		})
	}
}
