package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// site is a project for stb, and a second database for the script that does the same.
type site struct {
	b      *testing.B
	server *testbed.Server
	dir    string
	models []model
	// ours and theirs are the databases; input is the table that both read.
	ours, theirs, input string
}

func newSite(b *testing.B, models []model) *site {
	server := testbed.ClickHouse(b)
	s := &site{b: b, server: server, dir: b.TempDir(), models: models, ours: server.Database(b), theirs: server.Database(b)}
	s.exec("CREATE DATABASE " + s.ours)
	s.exec("CREATE DATABASE " + s.theirs)
	return s
}

func (s *site) exec(sql string) { s.b.Helper(); s.server.Exec(s.b, sql) }

const adoptedSource = `source "table" "events" {
  table = "events"
  replay {
    mode      = "offsets"
    partition = "part"
    offset    = "seq"
    timestamp = "at"
  }
}`

// adopt fills a table of events, and declares it as the source.
func (s *site) adopt(rows int, warehouse string) {
	s.input = s.ours + ".events"
	s.exec(fmt.Sprintf("CREATE TABLE %s (%s) ENGINE = MergeTree ORDER BY (part, seq)", s.input, eventColumns))
	s.exec("INSERT INTO " + s.input + " " + events(rows))
	s.exec("OPTIMIZE TABLE " + s.input + " FINAL") // so that no merge of it runs beside a contender
	s.write(adoptedSource, warehouse)
}

// land declares a managed source, and fills its landing table with JSON messages.
func (s *site) land(source string, rows int) {
	s.input = s.ours + ".raw__events"
	s.write(source, "")
	s.stb("apply", "--auto-approve")
	s.exec("INSERT INTO " + s.input + " " + messages(rows))
	s.exec("OPTIMIZE TABLE " + s.input + " FINAL")
}

// write writes the project, with further attributes for its warehouse block.
func (s *site) write(source, warehouse string) {
	var text strings.Builder
	fmt.Fprintf(&text, "project \"bench\" {}\n\ntarget \"bench\" {\ndatabase = %q\nwarehouse \"clickhouse\" {\n"+
		"address = %q\nusername = %q\npassword = %q\n%s\n}\n}\n\n%s\n\npipeline \"all\" {\n",
		s.ours, s.server.Address, s.server.Username, s.server.Password, warehouse, source)
	for _, m := range s.models {
		input := "${source.events}"
		if m.from != "" {
			input = "${model." + m.from + "}"
		}
		fmt.Fprintf(&text, "model %q {\nengine = %q\norder_by = [\"%s\"]\nsql = %q\n}\n",
			m.name, m.engine, strings.ReplaceAll(m.key, ", ", `", "`), m.query(input))
	}
	must(s.b, os.WriteFile(filepath.Join(s.dir, "stb.hcl"), []byte(text.String()+"}\n"), 0o600))
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.b.Context(), filepath.Join(testbed.Bin(s.b), "stb"), args...)
	cmd.Dir = s.dir
	return cmd
}

func (s *site) stb(args ...string) {
	s.b.Helper()
	if out, err := s.command(args...).CombinedOutput(); err != nil {
		s.b.Fatalf("stb %q: %v\n%s", args, err, out)
	}
}

// result applies, and returns what stb says of its own times.
func (s *site) result() (result struct {
	Seconds       float64
	PausedSeconds float64 `json:"paused_seconds"`
},
) {
	out, err := s.command("apply", "--auto-approve", "--json").Output()
	if err != nil {
		s.b.Fatalf("stb apply: %v\n%s", err, out)
	}
	must(s.b, json.Unmarshal(out, &result))
	return result
}

// apply is stb as a contender. Like the script, it replaces what its last round built.
func (s *site) apply(digests *[]string) contender {
	return s.contender(s.ours, digests, func() { s.stb("apply", "--auto-approve") })
}

// script is the hand-written contender: all DDL one by one, then fill for each root.
func (s *site) script(digests *[]string, fill func(insert func(input, settings string) string)) contender {
	return s.contender(s.theirs, digests, func() {
		table := func(name string) string { return s.theirs + ".tbl__" + name }
		for _, m := range s.models {
			s.exec("DROP VIEW IF EXISTS " + s.theirs + ".mv__" + m.name)
			s.exec("DROP TABLE IF EXISTS " + table(m.name))
		}
		for _, m := range s.models {
			input := s.input
			if m.from != "" {
				input = table(m.from)
			}
			s.exec(fmt.Sprintf("CREATE TABLE %s ENGINE = %s ORDER BY (%s) EMPTY AS %s", table(m.name), m.engine, m.key, m.query(input)))
			s.exec(fmt.Sprintf("CREATE MATERIALIZED VIEW %s.mv__%s TO %s AS %s", s.theirs, m.name, table(m.name), m.query(input)))
		}
		for _, m := range s.models {
			if m.from == "" {
				fill(func(input, settings string) string {
					return "INSERT INTO " + table(m.name) + " " + m.query(input) + settings
				})
			}
		}
	})
}

// contender checks each round's result against the first of any contender. It
// then empties the tables, so that their merges do not weigh on the next.
func (s *site) contender(database string, digests *[]string, run func()) contender {
	return contender{run: run, after: func() {
		for i, m := range s.models {
			table := database + ".tbl__" + m.name
			s.exec("SYSTEM STOP MERGES " + table)
			digest := s.server.Value(s.b, "SELECT toString("+m.digest+") FROM "+table)
			if i == len(*digests) {
				*digests = append(*digests, digest)
			}
			if want := (*digests)[i]; digest != want || strings.HasPrefix(digest, "(0,") {
				s.b.Fatalf("%s gives %s, and the first contender gave %s", table, digest, want)
			}
			s.exec("TRUNCATE TABLE " + table + " SYNC")
		}
	}}
}

func (s *site) plainScript(digests *[]string) contender {
	return s.script(digests, func(insert func(input, settings string) string) { s.exec(insert(s.input, "")) })
}

func (s *site) threadedScript(digests *[]string) contender {
	return s.script(digests, func(insert func(input, settings string) string) {
		s.exec(insert(s.input, " SETTINGS max_insert_threads = 2, parallel_view_processing = 1"))
	})
}

// partitionScript sends one insert a partition, two at a time.
func (s *site) partitionScript(digests *[]string) contender {
	return s.script(digests, func(insert func(input, settings string) string) {
		var group errgroup.Group
		group.SetLimit(2)
		for partition := range 4 {
			sql := insert("(SELECT * FROM "+s.input+" WHERE part = "+strconv.Itoa(partition)+")", "")
			group.Go(func() error { return s.server.Conn().Exec(s.b.Context(), sql) })
		}
		must(s.b, group.Wait())
	})
}
