package schema_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/schema"
)

var described = plugin.Schema{
	Attributes: []plugin.Attribute{
		{Name: "topic", Type: plugin.TypeString, Required: true},
		{Name: "port", Type: plugin.TypeInt},
		{Name: "tls", Type: plugin.TypeBool},
		{Name: "brokers", Type: plugin.TypeStrings},
		{Name: "settings", Type: plugin.TypeStringMap},
		{Name: "accepted", Type: plugin.TypeStringLists},
		{Name: "sql", Type: plugin.TypeQuery},
		{Name: "api_key", Type: plugin.TypeString, Secret: true},
	},
	Blocks: []plugin.Block{{Name: "sasl", Schema: plugin.Schema{Attributes: []plugin.Attribute{
		{Name: "mechanism", Type: plugin.TypeString, OneOf: []string{"PLAIN", "SCRAM"}},
		{Name: "password", Type: plugin.TypeString, Secret: true},
	}}}},
}

// withSource returns a project whose first source has the given body, from line 3 on.
func withSource(body string) tree {
	return tree{"a.stb.hcl": "source \"kafka\" \"k\" {\ntopic = target.database\n" + body + "\n}\n"}
}

func TestDecode(t *testing.T) {
	block := mustLoad(t, withSource(`ttl = "x"
		port = 9092
		tls = true
		brokers = ["a", 1]
		settings = { size = 8000000000 }
		accepted = { region = ["eu", 2] }
		sql = "FROM ${source.orders}"
		api_key = null
		replay {}
		sasl { password = "p" }`), schema.Options{}).Sources[0].Plugin
	want := plugin.Config{
		Values: map[string]plugin.Value{
			"topic": plugin.String("shop_dev"), "port": plugin.Int(9092), "tls": plugin.Bool(true),
			"brokers": plugin.Strings{"a", "1"}, "settings": plugin.StringMap{"size": "8000000000"},
			"accepted": plugin.StringLists{"region": {"eu", "2"}},
			"sql":      plugin.Query{{Text: "FROM "}, {Relation: sqltext.Name{Name: "orders"}}},
		},
		Blocks: map[string][]plugin.Config{"sasl": {{Values: map[string]plugin.Value{"password": plugin.String("p")}}}},
	}
	options := schema.DecodeOptions{Resolve: func(r schema.Reference) sqltext.Name { return sqltext.Name{Name: r.Name} }}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			got, complete, diags := block.Decode(described, options)
			if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || !complete || len(diags) > 0 {
				t.Errorf("complete: %t, findings: %v\n%s", complete, diags, diff)
			}
		})
	}
	group.Wait()
	if at := block.Locations.Of("sasl.password"); at.Line != 12 || strings.Contains(at.Source, `"p"`) {
		t.Errorf("sasl.password is at %#v", at)
	}
}

func TestDecodeMistakes(t *testing.T) {
	for body, want := range map[string]string{
		`tll = "x"`:                    `Unknown attribute "tll": Did you mean`,
		`descriptio_n = "x"`:           `Did you mean "description"?`,
		`repaly {}`:                    `Did you mean "replay"?`,
		`port = 1.5`:                   "Expected a whole number.",
		`tls = "yes"`:                  "Expected true or false.",
		`brokers = "a"`:                "Expected a list",
		`brokers = [source.orders]`:    "only in SQL",
		`sasl = {}`:                    "sasl is a block",
		"sasl {}\nsasl {}":             "Duplicate sasl block",
		`sasl { mechanism = "PLIAN" }`: `Did you mean "PLAIN"?`,
		`api_key = env("KEY")`:         "a.stb.hcl:3: Environment variable KEY is not set",
		`sql = model.nope`:             `Unknown model "nope"`,
	} {
		t.Run(want, func(t *testing.T) {
			_, complete, diags := mustLoad(t, withSource(body), schema.Options{}).Sources[0].Plugin.Decode(described, schema.DecodeOptions{})
			expectFindings(t, diags, want)
			if complete {
				t.Error("complete despite a mistake")
			}
		})
	}
}

func TestSecretsAreReadOnlyToConnect(t *testing.T) {
	files := withSource("api_key = \"${local.key}-${var.key}\"").with("b.stb.hcl", `
		locals { key = env("LOCAL") }
		variable "key" { default = env("VARIABLE") }
		target "mine" { database = env("MINE") }
		target "other" { database = env("OTHER") }`)
	var read []string
	env := func(name string) (string, bool) {
		if strings.HasPrefix(name, "STB_VAR_") {
			return "", false
		}
		read = append(read, name)
		return strings.ToLower(name), true
	}
	block := mustLoad(t, files, schema.Options{Target: "mine", Env: env}).Sources[0].Plugin

	config, complete, diags := block.Decode(described, schema.DecodeOptions{Offline: true})
	expectFindings(t, diags)
	if complete || config.Has("api_key") || config.String("topic") != "mine" || fmt.Sprint(read) != "[MINE]" {
		t.Errorf("offline: complete %t, config %v, read %v", complete, config, read)
	}
	config, complete, diags = block.Decode(described, schema.DecodeOptions{})
	expectFindings(t, diags)
	if !complete || config.String("api_key") != "local-variable" {
		t.Errorf("online: complete %t, config %v", complete, config)
	}
}

func TestNoFindingShowsASecret(t *testing.T) {
	for _, body := range []string{
		`sasl { password = "hunter2 }`,
		`sasl { password = 'hunter2' }`,
		`password: "hunter2"`,
		`password "hunter2"`,
		`url = "postgres://u:hunter2@db" x`,
		`sasl { password = hunter2 }`,
		`sasl { password = "a${hunter2}" }`,
		`sasl { pasword = "hunter2" }`,
		`settings = { sasl_password = "hunter2", a = [] }`,
		"api_key = \"hunter2\"\napi_key_ = \"hunter2\"",
		`api_key = ["hunter2"]`,
		`api_key = tonumber("hunter2")`,
		"api_key = <<E\nhunter2${var.nope}\nE",
		`port = tonumber(env("SECRET"))`,
		`sasl { mechanism = env("SECRET") }`,
	} {
		project, diags := schema.Load(withSource(body).fs(), schema.Options{Env: environment(map[string]string{"SECRET": "hunter2"})})
		if project != nil {
			_, _, diags = project.Sources[0].Plugin.Decode(described, schema.DecodeOptions{})
		}
		if shown := fmt.Sprintf("%#v", diags); !diags.HasErrors() || strings.Contains(shown, "hunter2") {
			t.Errorf("%s gave %s", body, shown)
		}
	}
}
