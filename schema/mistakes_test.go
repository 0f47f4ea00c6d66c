package schema_test

import (
	"strings"
	"testing"

	"github.com/streambuild/stb/schema"
)

func TestEachMistakeIsReportedOnce(t *testing.T) {
	file := func(text string) tree { return tree{"a.stb.hcl": text} }
	local := func(text string) tree { return tree{"stb.local.hcl": text} }
	model := func(text string) tree { return withModel(text + "\nsql = \"SELECT 1\"") }
	adopted := func(replay string) tree {
		return file("source \"table\" \"t\" {\ntable = \"t\"\nreplay {\n" + replay + "\n}\n}")
	}
	for _, test := range []struct {
		files tree
		want  string
	}{
		{file(`pipline "p" {}`), `a.stb.hcl:1: Unknown block "pipline": Did you mean "pipeline"?`},
		{file(`model "m" {}`), "It belongs inside a pipeline block."},
		{file(`source "t" {}`), `Write source "KIND" "NAME" { ... }.`},
		{file(`project "again" {}`), "Duplicate project block: The first is at a.stb.hcl:1."},
		{file(`pipeline "a-b" {}`), `Invalid pipeline name "a-b"`},
		{file(`pipeline "p" { mode = "virtual" }`), `The only mode is "direct"`},
		{file("pipeline \"p\" { description = \"a\" }\npipeline \"p\" { description = \"b\" }"), ":2: Pipeline \"p\" has two descriptions"},
		{file(`source "table" "changed" { table = "t" }`), `The name "changed" is reserved`},
		{file("pipeline \"p\" {\nview \"orders\" {}\n}"), "The source at stb.hcl:3 has it."},
		{file("pipeline \"p\" {\nview \"v\" {\nsql = \"SELECT 1\"\nengine = \"Log\"\n}\n}"), `:4: Unknown attribute "engine"`},
		{file(`audit "sql" "a" { severity = "warnign" }`), `Did you mean "warning"?`},
		{file("locals {\na = local.b\nb = local.c\nc = local.a\n}"), ":2: Cycle: local.a → local.b → local.c → local.a"},
		{withModel("sql = local.b").with("l.stb.hcl", "locals {\na = local.b\nb = local.a\n}"), "Cycle: local.a → local.b → local.a"},
		{file("locals { a = 1 }\nlocals { a = 2 }"), `:2: Duplicate local "a"`},
		{file("locals {\nday = 1\nunused = local.dya\n}"), `:3: Unknown value local.dya: Did you mean "day"?`},
		{file(`locals { a = uper("x") }`), `Unknown function "uper": Did you mean "upper"?`},
		{file(`locals { a = local }`), "Write local.NAME."},
		{file(`target "other" { database = target.nmae }`), `Did you mean "name"?`},
		{file("target \"other\" {\ndatabase = \"d\"\nwarehouse \"w\" { address = var.nope }\n}"), ":3: Unknown value var.nope"},
		{file("target \"other\" {\ndatabase = \"d\"\nproduction = !false\n}"), "Write true or false"},
		{file(`target "other" {}`), `Missing attribute "database"`},
		{file("variable \"n\" {\ntype = number\ndefault = \"x\"\n}"), `:3: Invalid value for default: Variable "n" has the type number.`},
		{withModel("sql = var.v").with("v.stb.hcl", `variable "v" {}`), "--var v=VALUE, STB_VAR_v or stb.local.hcl."},
		{local(`target "dev" { production = false }`), "Only committed files say"},
		{local(`variable "v" { default = 1 }`), `Unknown variable "v"`},
		{local(`locals {}`), "may only set variables"},
		{local(`project "other" {}`), "cannot rename it"},
		{local(`project { mode = "direct" }`), `Unknown attribute "mode"`},
		{file(`source "table" "t" { tabel = "t" }`), `Unknown attribute "tabel": Did you mean "table"?`},
		{file("source \"kafka\" \"k\" {\nreplay { mode = \"cursor\" }\n}"), "cannot replay by cursor"},
		{file("source \"kafka\" \"k\" {\nreplay { offset = \"o\" }\n}"), "lands with its own lineage"},
		{adopted(`mode = "landed_at"`), "cannot replay by landed_at"},
		{adopted("partition = \"p\"\ntimestamp = \"t\""), `Missing attribute "offset"`},
		{adopted("mode = \"timestamp\"\ncursor = \"c\"\ntimestamp = \"t\""), "cursor is not allowed here"},
		{withModel(""), `:2: Missing attribute "sql"`},
		{withModel("sql = null"), "cannot be null"},
		{withModel(`sql = " "`), "The query is empty."},
		{withModel(`sql = env("QUERY")`), ":3: Environment variable QUERY is not set"},
		{withModel("sql = <<SQL\nSELECT 1\nFROM ${source.ordres}\nSQL"), `:5: Unknown source "ordres": Did you mean "orders"?`},
		{withModel(`sql = model.orders`), `"orders" is a source, not a model: Did you mean "source.orders"?`},
		{withModel(`sql = reference("orders")`), "expected a source or a model"},
		{withModel(`sql = substr(source.orders, 0, 2)`), "cut a reference apart"},
		{withModel(`sql_file = "../q.sql"`), "must stay within the project"},
		{withModel(`sql_file = "/q.sql"`), "must stay within the project"},
		{withModel(`sql_file = "q.sql"`), "a.stb.hcl:3: Cannot read q.sql"},
		{withModel(`sql_file = "q.sql"`).with("q.sql", "SELECT 1\nFROM ${view.nope}"), `q.sql:2: Unknown view "nope"`},
		{model(`sql_file = "q.sql"`).with("q.sql", "SELECT 1"), "either sql or sql_file"},
		{model(`ttl = "${source.orders}.at"`), "only in SQL"},
		{model(`order_by = ["a", null]`), "Element 2: Expected a string."},
		{model(`settings = { "a = 1, b" = 2 }`), "is not the name of a setting"},
		{model("settings {}"), "settings is an attribute"},
		{model(`relation_name = "_streambuild_x"`), "kept for stb's own tables"},
		{model("column \"c\" {}\ncolumn \"c\" {}"), `Duplicate column "c"`},
		{model("index \"i\" {\nexpression = \"a\"\ntype = \"minmax\"\ngranularity = 0\n}"), "Expected 1 or more."},
	} {
		t.Run(test.want, func(t *testing.T) {
			project, diags := schema.Load(test.files.fs(), schema.Options{Target: "dev"})
			expectFindings(t, diags, test.want)
			if project == nil {
				t.Error("a project that parses was not returned")
			}
		})
	}
}

func TestAllMistakesComeAtOnce(t *testing.T) {
	files := withModel("enigne = \"Log\"\nsql = \"é ${model.nope}\"").with("b.stb.hcl", `source "table" "t" {}`)
	project, diags := schema.Load(files.fs(), schema.Options{})
	expectFindings(t, diags, "a.stb.hcl:3", "a.stb.hcl:4", "b.stb.hcl:1")
	want := schema.Location{File: "a.stb.hcl", Line: 4, Column: 12, EndColumn: 22, Source: `sql = "é ${model.nope}"`}
	if diags[1].Location != want {
		t.Errorf("got %#v, want %#v", diags[1].Location, want)
	}
	if parts := project.Models[0].SQL.Parts; parts != nil {
		t.Errorf("a query with an unknown reference has parts: %v", parts)
	}
}

func TestLimitsAreCheckedBeforeParsing(t *testing.T) {
	many := func(text string) string { return strings.Repeat(text, 25_000) }
	for name, test := range map[string]struct{ expression, want string }{
		"size":          {strings.Repeat(" ", 4<<20), "at most 4 MiB"},
		"parentheses":   {many("("), "Nested too deeply"},
		"wrong closers": {many("(]"), "Nested too deeply"},
		"objects":       {many("{a="), "Nested too deeply"},
		"templates":     {many(`"${`), "Nested too deeply"},
		"directives":    {`"` + many("%{if true}"), "Nested too deeply"},
		"negations":     {many("!") + "true", "Expression is too long"},
		"sums":          {"(" + many("1+\n") + "1)", "Expression is too long"},
		"conditionals":  {many("true ? 1 : ") + "2", "Expression is too long"},
		"for":           {"{for k in [] : k => " + many("-\n") + "1}", "Expression is too long"},
		"splats":        {"[]" + many("[*]"), "Expression is too long"},
		"heredoc":       {"<<E\n" + many("x\n") + "E", "String is too long"},
		"exponent":      {"1e999999999", "Number is out of range"},
	} {
		t.Run(name, func(t *testing.T) {
			_, diags := schema.Load(withModel("sql = "+test.expression).fs(), schema.Options{})
			expectFindings(t, diags, test.want)
		})
	}
	t.Run("sql_file", func(t *testing.T) {
		_, diags := schema.Load(withModel(`sql_file = "q.sql"`).with("q.sql", "${"+many("[")).fs(), schema.Options{})
		expectFindings(t, diags, "q.sql:1: Nested too deeply")
	})
	t.Run("SQL and long lists are not nesting", func(t *testing.T) {
		mustLoad(t, withModel(`sql = "`+many("(")+`${length([`+many("-1,")+`])}"`), schema.Options{})
	})
}

func TestLocalsCannotGrowWithoutBound(t *testing.T) {
	text := "locals {\nx = \"" + strings.Repeat("x", 1000) + "\"\n"
	for name := "x"; len(name) < 60; name += "x" {
		text += name + "x = [local." + name + ", local." + name + "]\n"
	}
	_, diags := schema.Load(tree{"a.stb.hcl": text + "}"}.fs(), schema.Options{})
	if !strings.Contains(diags.Error(), "A local may hold at most 16 MiB.") {
		t.Errorf("got %v", diags)
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"orders", "order_by", "ttl", "id"}
	for name, want := range map[string]string{"ordres": "orders", "ORDERS": "orders", "orderby": "order_by", "tll": "ttl", "x": "", "revenue": "", "": ""} {
		if want != "" {
			want = `Did you mean "` + want + `"?`
		}
		if got := schema.Suggest(name, known); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", name, got, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, content := range shop(f) {
		f.Add(content)
	}
	f.Add("locals {\na = [for n in [\"orders\"] : mutable(source[n])]\nb = \"%{if true}${local.a[0]}%{endif}\"\n}")
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range []string{"stb.hcl", "b.stb.hcl", "stb.local.hcl", "q.sql"} {
			files := withModel(`sql_file = "q.sql"`).with("q.sql", "SELECT 1").with(name, content).fs()
			if project, diags := schema.Load(files, schema.Options{}); project == nil && !diags.HasErrors() {
				t.Errorf("%s: neither a project nor an error", name)
			}
		}
	})
}
