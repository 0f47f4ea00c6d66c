package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/ports/warehouse"
)

// project is an stb project in a temporary folder, with one target on the shared
// server. Its files are written from its fields before each command, so a test
// changes the project by changing those.
type project struct {
	t      *testing.T
	server *testbed.Server
	dir    string
	env    []string // further NAME=value pairs for stb

	database  string
	warehouse string // further attributes of the warehouse block
	store     string // the target's store block
	source    source
	models    []model // each after its input
	blocks    string  // further top-level blocks
}

// source is the project's one source, which is named "events".
type source struct {
	kind    string
	body    string // of its block
	table   string // that holds its rows
	lineage string // the select list with which a model passes its lineage on
}

// model is a model with one input.
type model struct {
	pipeline, name string
	from           string // a model's name, or empty for the source
	sql            string // with {input}, and perhaps {lineage}
	attributes     string
	relation       string // its relation_name, if it has one
	// weight names the column of an aggregate that counts its input's rows.
	weight string
}

func newProject(t *testing.T, models ...model) *project {
	t.Helper()
	server := testbed.ClickHouse(t)
	return &project{t: t, server: server, dir: t.TempDir(), database: server.Database(t), models: models}
}

// table spells the name of a relation in the project's database.
func (p *project) table(name string) string {
	return warehouse.Name{Database: p.database, Name: name}.String()
}

func (p *project) tableOf(m model) string {
	if m.relation != "" {
		return p.table(m.relation)
	}
	return p.table("tbl__" + m.name)
}

// number runs a query that gives one integer.
func (p *project) number(sql string) int64 {
	p.t.Helper()
	n, err := strconv.ParseInt(p.server.Value(p.t, sql), 10, 64)
	must(p.t, err)
	return n
}

func (p *project) count(table string) int64 {
	p.t.Helper()
	return p.number("SELECT count() FROM " + table)
}

// query returns a model's query over the given input.
func (p *project) query(m model, input string) string {
	lineage := "COLUMNS('^_replay_')"
	if m.from == "" {
		lineage = p.source.lineage
	}
	return strings.NewReplacer("{input}", input, "{lineage}", lineage).Replace(m.sql)
}

const passwordVariable = "WAREHOUSE_PASSWORD"

func (p *project) write() {
	p.t.Helper()
	text := fmt.Sprintf(`
project "e2e" {
  default_target = "test"
}

target "test" {
  database = %q

  warehouse "clickhouse" {
    address  = %q
    username = %q
    password = env(%q)
    %s
  }
  %s
}

source %q "events" {
%s
}
`, p.database, p.server.Address, p.server.Username, passwordVariable, p.warehouse, p.store, p.source.kind, p.source.body)

	text += p.blocks

	var pipelines []string
	blocks := map[string]string{}
	for _, m := range p.models {
		if blocks[m.pipeline] == "" {
			pipelines = append(pipelines, m.pipeline)
		}
		blocks[m.pipeline] += p.block(m)
	}
	for _, name := range pipelines {
		text += fmt.Sprintf("\npipeline %q {\n%s}\n", name, blocks[name])
	}
	must(p.t, os.WriteFile(filepath.Join(p.dir, "stb.hcl"), []byte(text), 0o600))
}

func (p *project) block(m model) string {
	input := "${source.events}"
	if m.from != "" {
		input = "${model." + m.from + "}"
	}
	if m.relation != "" {
		m.attributes += fmt.Sprintf("\nrelation_name = %q", m.relation)
	}
	return fmt.Sprintf("model %q {\nsql = %q\n%s\n}\n", m.name, p.query(m, input), m.attributes)
}
