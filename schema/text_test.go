package schema_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/streambuild/stb/schema"
)

func TestReferencesPassThroughExpressions(t *testing.T) {
	const locals = "locals {\nfrom = \"FROM ${source.orders}\"\nunset = env(\"UNSET\")\n}"
	for expression, want := range map[string]string{
		`source.orders`: "<orders>",
		`"${source.orders} ${reference(source.regions)} ${mutable(source.regions)}"`: "<orders> <regions:reference> <regions:mutable>",
		`"SELECT 1 ${local.from}"`:                                "SELECT 1 FROM <orders>",
		`upper(format("from %s", source["regions"]))`:             "FROM <regions>",
		`replace("0 ${source.orders}", "0", "1")`:                 "1 <orders>",
		`join(",", [for n in ["orders", "regions"] : source[n]])`: "<orders>,<regions>",
		`target.name == "dev" ? source.orders : local.unset`:      "<orders>",
		`"%{for s in [source.regions]}${reference(s)}%{endfor}"`:  "<regions:reference>",
		`"${target.database} ${env("UNSET", "x")} $${y}"`:         "shop_dev x ${y}",
	} {
		project := mustLoad(t, withModel("sql = "+expression).with("l.stb.hcl", locals), schema.Options{})
		if got := spell(project.Models[0].SQL); got != want {
			t.Errorf("%s: got %q, want %q", expression, got, want)
		}
	}
}

func TestReferencesKnowWhereTheyAreWritten(t *testing.T) {
	files := withModel("sql = <<SQL\n${source.orders}\n${local.side}\n${source.orders}\nSQL").with("l.stb.hcl", "locals { side = source.regions }")
	var got []string
	for _, part := range mustLoad(t, files, schema.Options{}).Models[0].SQL.Parts {
		if part.Reference != nil {
			got = append(got, part.Reference.Location.String())
		}
	}
	if diff := cmp.Diff([]string{"a.stb.hcl:4", "l.stb.hcl:1", "a.stb.hcl:6"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestFind(t *testing.T) {
	models := mustLoad(t, shop(t), schema.Options{}).Models
	for _, test := range []struct {
		model      int
		text, want string
		column     int
	}{
		{0, "LIKE", "sales/sales.stb.hcl:9", 17},
		{0, "JSONExtract", "sales/sales.stb.hcl:8", 9},
		{0, "absent", "sales/sales.stb.hcl:6", 5},
		{1, "FROM", "sales/top.sql:2", 1},
		{2, "AS", "sales/sales.stb.hcl:26", 44},
	} {
		if got := models[test.model].SQL.Find(test.text); got.String() != test.want || got.Column != test.column {
			t.Errorf("Find(%q) = %#v, want %s, column %d", test.text, got, test.want, test.column)
		}
	}
}

func windows(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }

func TestEditorsDoNotChangeDeclarations(t *testing.T) {
	want := mustLoad(t, shop(t), schema.Options{})
	for name, save := range map[string]func(string) string{
		"CRLF and BOM":     windows,
		"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	} {
		files := shop(t)
		for path, content := range files {
			files[path] = save(content)
		}
		if diff := cmp.Diff(want, mustLoad(t, files, schema.Options{}), exportedOnly); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestTextThatCannotBeReadAsMeant(t *testing.T) {
	for _, test := range []struct {
		files tree
		want  string
	}{
		{tree{"a.stb.hcl": "\xff\xfe#\x00"}, "a.stb.hcl:1: File is encoded as UTF-16"},
		{tree{"a.stb.hcl": "\x00#\x00\n"}, "a.stb.hcl:1: File is encoded as UTF-16"},
		{tree{"a.stb.hcl": "\n# caf\xe9"}, "a.stb.hcl:2: File is not valid UTF-8"},
		{tree{"a.stb.hcl": "last = <<E\nclosed without a newline\nE"}, `Unknown attribute "last"`},
		{withModel("sql = <<SQL\nLIKE '%{x}%'\nSQL"), "write $${ and %%{"},
		{withModel("sql = <<SQL\n-- ${x}\nSQL"), "write $${ and %%{"},
		{tree{"a.stb.hcl": "locals {\ra = 1\r}"}, "LF or CRLF line endings"},
		{withModel("sql = <<SQL \nSELECT 'a'\nSQL"), "not even a blank"},
		{withModel(`sql = "match(s, '\d')"`), `write a backslash as \\`},
		{withModel(`sql = "'e\u0301'"`), "Write the character itself"},
		{withModel("sql = <<-SQL\n  SELECT 'a\n  b'\n  SQL"), "a.stb.hcl:4: A quoted text spans lines"},
	} {
		_, diags := schema.Load(test.files.fs(), schema.Options{})
		expectFindings(t, diags, test.want)
	}
}

func TestSQLKeepsTheAuthorsBytes(t *testing.T) {
	// Combining marks, singletons, Hangul parts, and what the loader itself uses as marks.
	awkward := rapid.RuneFrom([]rune("ae é\u0301\u0323\u212B\u1100\u1161\u11A8\uF900\U0002F800\u3164\U00020000\uFDD0\uFDE0"))
	rapid.Check(t, func(rt *rapid.T) {
		text := rapid.StringOf(awkward).Draw(rt, "text")
		files := withModel("sql = <<SQL\n'"+text+"${var.v}${env(\"E\")}'\nSQL").with("v.stb.hcl", `variable "v" {}`)
		project, diags := schema.Load(files.fs(), schema.Options{
			Variables: map[string]string{"v": text},
			Env:       environment(map[string]string{"E": text}),
		})
		if len(diags) > 0 {
			rt.Fatal(diags)
		}
		if got, want := spell(project.Models[0].SQL), "'"+text+text+text+"'\n"; got != want {
			rt.Fatalf("got %+q, want %+q", got, want)
		}
	})
}

func TestFormat(t *testing.T) {
	const heredoc = "<<-SQL\n\t SELECT  'e\u0301' ,  1 \n${source.orders}${source.regions}  x\n\n   %{if true}  y%{endif}\n      SQL\n"
	const untidy = "locals {\na=1\n      long = " + heredoc + "}"
	tidy := "locals {\n  a    = 1\n  long = " + heredoc + "}\n"
	files := shop(t).with("a.stb.hcl", untidy).with("stb.local.hcl", windows(untidy)).
		with("tidy.stb.hcl", windows(tidy)).with("broken.stb.hcl", "a   = = 1")
	changed, diags := schema.Format(files.fs())
	expectFindings(t, diags, "broken.stb.hcl:1")
	want := []schema.File{{Path: "a.stb.hcl", Content: []byte(tidy)}, {Path: "stb.local.hcl", Content: []byte(windows(tidy))}}
	if diff := cmp.Diff(want, changed); diff != "" {
		t.Error(diff)
	}
}
