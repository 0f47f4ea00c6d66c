package e2e

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// ingestKafka makes a new topic the project's source, to be read by stb itself.
func (p *project) ingestKafka() topic {
	events := p.readKafka(testbed.Kafka(p.t), `ingest = "stb"`)
	events.await = func(int64) { succeed[struct{}](p, "ingest", "--once") }
	return events
}

// ingester starts `stb ingest`, and returns a function that signals it and gives its exit code.
func (p *project) ingester() (pid int, end func(syscall.Signal) int) {
	cmd := p.command("ingest")
	must(p.t, cmd.Start())
	return cmd.Process.Pid, func(signal syscall.Signal) int {
		must(p.t, cmd.Process.Signal(signal))
		_ = cmd.Wait() // the exit code says it
		return cmd.ProcessState.ExitCode()
	}
}

// killIngester lets an ingester land something, and kills it, and every other
// time its warehouse plugin first, at a random moment. during runs meanwhile.
func (p *project) killIngester(events *stream, random *rand.Rand, during func()) {
	pid, end := p.ingester()
	events.awaitMore()
	during()
	<-time.After(time.Duration(random.Int64N(int64(400 * time.Millisecond))))
	if random.IntN(2) == 0 {
		child, err := exec.Command("pgrep", "-P", fmt.Sprint(pid), "-f", "stb-warehouse-").Output()
		must(p.t, err)
		plugin, err := strconv.Atoi(strings.TrimSpace(string(child)))
		must(p.t, err)
		must(p.t, syscall.Kill(plugin, syscall.SIGKILL))
	}
	end(syscall.SIGKILL)
}

func TestIngestSurvivesKillsRivalsAndApplies(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed, kept, totals)
	events := p.ingestKafka()
	p.applyExactly()
	stop := events.flow()

	random := rand.New(rand.NewPCG(1, 2))
	for range 3 {
		p.killIngester(events.stream, random, func() {})
	}
	_, endFirst := p.ingester()
	_, endSecond := p.ingester()
	events.awaitMore()
	p.applyExactly()
	events.awaitMore()
	p.applyExactly("kept")
	events.awaitMore()
	if first, second := endFirst(syscall.SIGTERM), endSecond(syscall.SIGINT); first != 130 || second != 130 {
		t.Errorf("the signalled ingesters exit %d and %d, want 130", first, second)
	}
	stop()
	events.settle()
	p.requireExact()
}

// The model makes each insert last a second, so the kill comes inside one.
func TestIngestKilledInsideAnInsert(t *testing.T) {
	t.Parallel()
	slow := model{pipeline: "main", name: "slow", sql: "SELECT message FROM {input} WHERE sleep(1) = 0"}
	p := newProject(t, slow, parsed)
	events := p.ingestKafka()
	p.applyExactly()
	events.send(batchSize)

	pid, end := p.ingester()
	testbed.Eventually(t, "an insert to be inside its views", func() bool {
		return p.count("system.processes WHERE query_id LIKE 'stb-ingest-%"+p.database+"%' AND read_rows > 0") > 0
	})
	must(t, exec.Command("pkill", "-KILL", "-P", fmt.Sprint(pid)).Run())
	end(syscall.SIGKILL)
	events.settle()
	p.requireExact()
}

func TestIngestResumesAfterTheLandingTableHasExpired(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed)
	events := p.ingestKafka()
	p.applyExactly()
	events.send(batchSize)
	events.settle()

	p.server.Exec(t, "TRUNCATE "+p.table("raw__events"))
	events.send(1)
	events.await(0)
	if landed, modelled := p.count(p.table("raw__events")), p.count(p.tableOf(parsed)); landed != partitions || modelled != events.sent.Load() {
		t.Errorf("%d rows have landed and the model has %d, want %d and %d", landed, modelled, partitions, events.sent.Load())
	}
}

func TestAThirdPartySource(t *testing.T) {
	t.Parallel()
	plugins := t.TempDir()
	build := exec.Command("go", "build", "-o", plugins+"/", ".")
	build.Dir = filepath.Join("..", "..", "..", "examples", "source-sqlite")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	p := newProject(t, parsed, kept, totals)
	p.env = []string{"STB_PLUGIN_PATH=" + plugins}
	p.source = source{
		kind: "sqlite", table: "raw__events", lineage: "COLUMNS('^_replay_')",
		body: "path = \"app.db\"\ntable = \"outbox\"\nid = \"id\"\nmessage = \"payload\"",
	}
	p.refuse("cannot read the table", "stb.hcl:")

	db, err := sql.Open("sqlite", filepath.Join(p.dir, "app.db"))
	must(t, err)
	defer func() { must(t, db.Close()) }()
	const events = 2500
	_, err = db.Exec(`CREATE TABLE outbox AS WITH RECURSIVE n(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM n LIMIT ?)
		SELECT id, json_object('id', id) AS payload FROM n`, events)
	must(t, err)
	for range 2 {
		p.applyExactly()
		succeed[struct{}](p, "ingest", "--once")
		p.requireEachEventOnce(events)
		p.requireExact()
	}
}
