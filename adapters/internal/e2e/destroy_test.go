package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// frozen is what the tests read of `--plan-only --json`.
type frozen struct {
	ID, Operation string
	Challenges    []string
}

// recorded is what the tests read of `stb runs ID --json`.
type recorded struct {
	ID, Command, Status string
	Destruction         struct {
		Statements     []struct{ Relation, State string }
		Remaining      []string
		RemainingKnown bool `json:"remaining_known"`
	}
}

// onBothStores gives test a project with an admin, once on each store.
func onBothStores(t *testing.T, test func(*project)) {
	t.Parallel()
	for _, name := range []string{"sqlite", "postgres"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, parsed, copied)
			p.source = source{kind: "table", body: `table = "events"`} // until the test declares its own
			if name == "postgres" {
				p.store = `store "postgres" { url = env("STORE_URL") }`
				p.env = []string{"STORE_URL=" + testbed.Postgres(t)}
			}
			succeed[struct{}](p, "admin", "user", "add", osUser(t), "--role", "admin")
			test(p)
		})
	}
}

func osUser(t *testing.T) string {
	me, err := user.Current()
	must(t, err)
	return me.Username
}

func (p *project) buildOnTable() *stream {
	events := p.adoptTable(byOffsets)
	events.send(batchSize)
	p.applyExactly()
	return events
}

func (p *project) freeze(args ...string) frozen {
	p.t.Helper()
	return succeed[frozen](p, append(args, "--plan-only")...)
}

func (p *project) planCommand(plan frozen) *exec.Cmd {
	return p.command(strings.TrimSuffix(plan.Operation, "-orphans"), "--plan", plan.ID)
}

// typeAt starts a command on a terminal, and types lines ahead of its prompts.
func (p *project) typeAt(cmd *exec.Cmd, lines ...string) (wait func() outcome) {
	keyboard, err := pty.Start(cmd)
	must(p.t, err)
	_, err = keyboard.WriteString(strings.Join(lines, "\n") + "\n")
	must(p.t, err)
	screen := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(keyboard) // It ends in an error when the command does.
		screen <- text
	}()
	return func() outcome {
		_ = cmd.Wait() // The exit code is returned.
		defer func() { must(p.t, keyboard.Close()) }()
		return outcome{stdout: string(<-screen), code: cmd.ProcessState.ExitCode()}
	}
}

func (p *project) confirm(cmd *exec.Cmd, plan frozen) (wait func() outcome) {
	return p.typeAt(cmd, append([]string{"yes"}, plan.Challenges...)...)
}

func (p *project) requireEnding(out outcome, code int, phrase string) {
	p.t.Helper()
	if out.code != code || !strings.Contains(out.String(), phrase) {
		p.t.Fatalf("stb exits %d, want %d and %q:\n%s", out.code, code, phrase, out)
	}
}

func (p *project) carryOut(plan frozen) {
	p.t.Helper()
	p.requireEnding(p.confirm(p.planCommand(plan), plan)(), 0, "Nothing of the plan remains")
}

func (p *project) standing() (names []string) {
	for _, row := range p.server.Rows(p.t, "SELECT name FROM system.tables WHERE database = '"+p.database+"' AND name NOT LIKE '\\_%' ORDER BY name") {
		names = append(names, row[0])
	}
	return names
}

func (p *project) lastRun() recorded {
	return succeed[recorded](p, "runs", succeed[[]recorded](p, "runs")[0].ID)
}

func TestOfEightProcessesOneRunsAPlan(t *testing.T) {
	onBothStores(t, func(p *project) {
		p.buildOnTable()
		plan := p.freeze("destroy", "--select", "pipeline:main")
		var commands []*exec.Cmd
		for range 8 {
			commands = append(commands, p.planCommand(plan))
		}
		var waits []func() outcome
		for _, cmd := range commands {
			waits = append(waits, p.confirm(cmd, plan))
		}
		var codes []int
		for _, wait := range waits {
			codes = append(codes, wait().code)
		}
		if slices.Sort(codes); !slices.Equal(codes, []int{0, 1, 1, 1, 1, 1, 1, 1}) || len(succeed[[]recorded](p, "runs")) != 2 {
			p.t.Errorf("the exit codes are %v, want one run to execute", codes)
		}
		if got := p.standing(); !slices.Equal(got, []string{"events", "mv__copied", "tbl__copied"}) {
			p.t.Errorf("%q stand, want the source and the other pipeline", got)
		}
	})
}

func TestChangesAfterReviewRejectAPlan(t *testing.T) {
	onBothStores(t, func(p *project) {
		events := p.buildOnTable()
		sql := func(statement string) func() { return func() { p.server.Exec(p.t, statement) } }
		table := p.tableOf(parsed)
		for _, c := range []struct {
			change func()
			reason string
		}{
			{func() { p.models[1].sql += " WHERE 1" }, "project has changed"},
			{sql("ALTER TABLE " + table + " ADD COLUMN extra UInt8"), "have changed"},
			{func() { p.apply("parsed") }, "have changed"},
			{sql("TRUNCATE TABLE " + p.table("_streambuild_ownership")), "have changed"},
			{sql("CREATE VIEW " + p.table("theirs") + " AS SELECT * FROM " + table), "theirs"},
		} {
			plan := p.freeze("destroy", "--select", "pipeline:main")
			c.change()
			before := p.catalog()
			p.requireEnding(p.confirm(p.planCommand(plan), plan)(), 1, c.reason)
			p.requireCatalog(before)
		}
		p.server.Exec(p.t, "DROP VIEW "+p.table("theirs"))

		plan := p.freeze("destroy", "--select", "pipeline:main")
		p.requireEnding(p.typeAt(p.planCommand(plan), "y")(), 1, "not approved")
		p.requireEnding(p.typeAt(p.planCommand(plan), "yes", "Main")(), 1, "not typed exactly")
		events.send(batchSize)
		p.carryOut(plan)

		plan = p.freeze("reset-target")
		succeed[struct{}](p, "admin", "user", "add", "deputy", "--role", "admin")
		succeed[struct{}](p, "admin", "user", "disable", osUser(p.t))
		p.requireEnding(p.confirm(p.planCommand(plan), plan)(), 1, "is disabled")
	})
}

func TestForeignDependantsInAnotherDatabaseBlock(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed)
	p.buildOnTable()
	succeed[struct{}](p, "admin", "user", "add", osUser(t), "--role", "admin")
	other, table := p.server.Database(t), p.tableOf(parsed)
	p.server.Exec(t, "CREATE DATABASE "+other)
	p.server.Exec(t, "CREATE TABLE "+other+".input (id UInt64) ENGINE = Null")
	p.server.Exec(t, fmt.Sprintf("CREATE VIEW %s.harmless AS SELECT '%s' AS s /* %[2]s */", other, table))
	for _, c := range [][2]string{
		{"VIEW", "AS SELECT * FROM " + table},
		{"VIEW", "AS SELECT 1 WHERE 1 IN (SELECT id FROM " + table + ")"},
		{"VIEW", "AS SELECT * FROM `" + p.database + "`.`tbl__parsed`"},
		{"MATERIALIZED VIEW", "TO " + table + " AS SELECT id FROM " + other + ".input"},
		{"DICTIONARY", "(id UInt64) PRIMARY KEY id SOURCE(CLICKHOUSE(DB '" + p.database + "' TABLE 'tbl__parsed')) LAYOUT(HASHED()) LIFETIME(0)"},
		{"TABLE", "(id UInt64) ENGINE = Distributed('none', '" + p.database + "', 'tbl__parsed')"},
		{"TABLE", "AS merge('" + p.database + "', '^tbl__parsed$')"},
	} {
		if strings.Contains(c[1], "Distributed") { // The engine has no cluster, which only ATTACH does not check.
			p.server.Exec(t, "ATTACH TABLE "+other+".theirs UUID '"+p.server.Value(t, "SELECT toString(generateUUIDv4())")+"' "+c[1])
		} else {
			p.server.Exec(t, "CREATE "+c[0]+" "+other+".theirs "+c[1])
		}
		p.requireEnding(p.stb("reset-target", "--plan-only"), 1, other+".theirs")
		p.server.Exec(t, "DROP "+strings.TrimPrefix(c[0], "MATERIALIZED ")+" "+other+".theirs")
	}
	p.carryOut(p.freeze("reset-target"))
}

func TestResetKeepsOffsetsAndNewcomersAndApplyRebuilds(t *testing.T) {
	onBothStores(t, func(p *project) {
		events := p.readKafka(privateKafka(p.t), flushEvery(shortFlush))
		events.send(batchSize)
		p.applyExactly()
		events.settle()
		p.carryOut(p.freeze("destroy", "--select", "pipeline:archive"))
		p.server.Exec(p.t, "CREATE TABLE "+p.tableOf(copied)+" (mine UInt8) ENGINE = Memory")
		for _, key := range []kmsg.Key{kmsg.DeleteGroups, kmsg.OffsetDelete, kmsg.DeleteTopics, kmsg.DeleteRecords, kmsg.CreateTopics} {
			events.broker.Cluster.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
				if p.t.Context().Err() == nil { // the test's own clean-up deletes its topic
					p.t.Errorf("the broker got a %s request", key.Name())
				}
				return nil, nil, false
			})
		}

		p.carryOut(p.freeze("reset-target"))
		if got := p.standing(); !slices.Equal(got, []string{"tbl__copied"}) {
			p.t.Errorf("%q stand, want only the newcomer", got)
		}

		p.models = []model{parsed}
		p.applyExactly()
		events.send(1)
		events.await(events.sent.Load())
		if landed := p.count(p.table("raw__events")); landed != partitions {
			p.t.Errorf("%d rows landed, want only those after the committed offsets", landed)
		}
		p.requireExact()
	})
}

// breakAtDrop swallows the nth DROP of a model's relation, counted from 0, and
// returns a channel that is closed when it has.
func (l *faultyLink) breakAtDrop(n int64) <-chan struct{} {
	reached := make(chan struct{})
	var seen atomic.Int64
	swallow := func(data []byte) bool {
		hit := bytes.Contains(data, []byte(" IF EXISTS ")) && seen.Add(1) == n+1
		if hit {
			close(reached)
		}
		return hit
	}
	l.swallow.Store(&swallow)
	return reached
}

func TestARecordMatchesTheCatalogWhereverARunBreaks(t *testing.T) {
	onBothStores(t, func(p *project) {
		p.models = []model{parsed}
		link := p.interpose()
		p.buildOnTable()
		for n := range int64(2) {
			for _, status := range []string{"failed", "interrupted", "died"} {
				plan := p.freeze("reset-target")
				cmd, reached := p.planCommand(plan), link.breakAtDrop(n)
				wait := p.confirm(cmd, plan)
				<-reached
				switch status {
				case "failed":
					link.sever()
					p.requireEnding(wait(), 1, "The result is partial")
				case "interrupted":
					must(p.t, cmd.Process.Signal(syscall.SIGINT))
					p.requireEnding(wait(), 130, "The result is partial")
				default:
					must(p.t, cmd.Process.Kill())
					wait()
				}
				link.swallow.Store(nil)
				p.requireTrueRecord(status)
				p.applyExactly()
			}
		}
	})
}

func (p *project) requireTrueRecord(status string) {
	p.t.Helper()
	run := p.lastRun()
	if run.Status != status || run.Destruction.RemainingKnown == (status == "died") {
		p.t.Errorf("the run is %+v, want it %s", run, status)
	}
	for _, statement := range run.Destruction.Statements {
		stands := slices.Contains(p.standing(), statement.Relation)
		if stands == (statement.State == "complete") || status != "died" && stands != slices.Contains(run.Destruction.Remaining, statement.Relation) {
			p.t.Errorf("%s stands: %t, and the record says %+v", statement.Relation, stands, run.Destruction)
		}
	}
	if status == "died" {
		succeed[struct{}](p, "unlock", run.ID)
	}
}

func TestWithTheServerGoneWhatRemainsIsUnavailable(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed)
	link := p.interpose()
	p.buildOnTable()
	succeed[struct{}](p, "admin", "user", "add", osUser(t), "--role", "admin")
	plan := p.freeze("reset-target")
	var down atomic.Bool
	var cuts sync.WaitGroup
	defer cuts.Wait()
	swallow := func(data []byte) bool {
		if down.CompareAndSwap(false, bytes.Contains(data, []byte("DROP TABLE IF EXISTS"))); down.Load() {
			cuts.Go(link.cut)
		}
		return down.Load()
	}
	link.swallow.Store(&swallow)
	p.requireEnding(p.confirm(p.planCommand(plan), plan)(), 1, "What remains is unavailable")
	if run := p.lastRun(); run.Status != "failed" || run.Destruction.RemainingKnown {
		t.Errorf("the run is %+v, want it failed, with its remains unknown", run)
	}
}

func TestAnUnreachableStoreStopsOnlyDestruction(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed)
	p.store = fmt.Sprintf(`store "postgres" { url = "postgres://stb:hunter2hunter2@/db?host=%s" }`, t.TempDir())
	p.adoptTable(byOffsets).send(1)
	out := p.stb("apply", "--auto-approve")
	p.requireEnding(out, 0, "this run is not recorded")
	refused := p.stb("reset-target", "--plan-only")
	p.requireEnding(refused, 1, "cannot reach the control store")
	if strings.Contains(out.String()+refused.String(), "hunter2") {
		t.Error("the store's password was printed")
	}
}

func TestALocalFileCannotChangeTheProductionMark(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed)
	p.adoptTable(byOffsets)
	p.store = "production = true"
	succeed[struct{}](p, "admin", "user", "add", osUser(t), "--role", "admin")
	if got := p.freeze("reset-target").Challenges; !slices.Equal(got, []string{p.database, "PRODUCTION"}) {
		t.Errorf("the challenges are %q", got)
	}
	for _, value := range []string{"true", "false"} {
		must(t, os.WriteFile(filepath.Join(p.dir, "stb.local.hcl"), []byte(`target "test" { production = `+value+` }`), 0o600))
		p.requireEnding(p.stb("reset-target", "--plan-only"), 1, "Only committed files")
	}
}
