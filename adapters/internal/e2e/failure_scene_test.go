package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// longSleeps lets one block of a query sleep for as long as it likes.
const longSleeps = "function_sleep_max_microseconds_per_block = 0"

// napping is a model that sleeps so many seconds for each of the first events.
// Later events pass it by, so it holds up a replay and no live insert.
func napping(seconds int) model {
	return model{
		pipeline: "main", name: "napping", from: "parsed",
		sql: fmt.Sprintf("SELECT id, sleepEachRow(%d) AS nap, {lineage} FROM {input} WHERE id < %d", seconds, partitions*batchSize),
	}
}

// scene is a live project in which a rebuild of napping is made to go wrong.
type scene struct {
	*project
	events *stream
}

func newScene(p *project, events *stream) scene {
	p.t.Helper()
	p.warehouse = "settings = { " + longSleeps + " }"
	p.models = []model{parsed, napping(0)}
	events.send(batchSize)
	p.applyExactly()
	events.settle()
	return scene{p, events}
}

func kafkaScene(t *testing.T) scene {
	t.Helper()
	p := newProject(t)
	return newScene(p, p.readKafka(testbed.Kafka(t), flushEvery(shortFlush)).stream)
}

func tableScene(p *project) scene {
	p.t.Helper()
	return newScene(p, p.adoptTable(byOffsets))
}

// rebuildNapping is the command line that goes wrong.
var rebuildNapping = []string{"apply", "--auto-approve", "--select", "napping"}

// background is a run of stb that the test does not wait for at once.
type background struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr strings.Builder
	ended          chan struct{}
	err            error
}

func (s scene) startRebuild() *background {
	s.t.Helper()
	b := &background{t: s.t, cmd: s.command(rebuildNapping...), ended: make(chan struct{})}
	b.cmd.Stdout, b.cmd.Stderr = &b.stdout, &b.stderr
	must(s.t, b.cmd.Start())
	go func() {
		defer close(b.ended)
		b.err = b.cmd.Wait()
	}()
	s.t.Cleanup(func() { <-b.ended })
	return b
}

func (b *background) hasEnded() bool {
	select {
	case <-b.ended:
		return true
	default:
		return false
	}
}

// reach waits for a condition that must come about while the run lasts.
func (b *background) reach(what string, done func() bool) {
	b.t.Helper()
	testbed.Eventually(b.t, what, func() bool {
		if b.hasEnded() {
			b.t.Fatalf("stb ended before %s:\n%s", what, b.wait())
		}
		return done()
	})
}

func (b *background) signal(signal os.Signal) {
	b.t.Helper()
	must(b.t, b.cmd.Process.Signal(signal))
}

func (b *background) wait() outcome {
	b.t.Helper()
	testbed.Eventually(b.t, "stb to exit", b.hasEnded)
	if _, ran := errors.AsType[*exec.ExitError](b.err); !ran {
		must(b.t, b.err)
	}
	return outcome{b.stdout.String(), b.stderr.String(), b.cmd.ProcessState.ExitCode()}
}

// inserts is the condition on system.processes that finds the project's sleeping inserts.
func (s scene) inserts() string {
	return "query_kind = 'Insert' AND query LIKE '%sleepEachRow%' AND position(query, " + sqltext.QuoteString(s.database) + ") > 0"
}

func (s scene) countInserts() int64 {
	s.t.Helper()
	return s.number("SELECT count() FROM system.processes WHERE " + s.inserts())
}

// holdInReplay starts a rebuild whose replay takes minutes, and returns in its midst.
func (s scene) holdInReplay() *background {
	s.t.Helper()
	s.models[1] = napping(3)
	run := s.startRebuild()
	run.reach("the replay", func() bool { return s.countInserts() > 0 })
	return run
}

// dropNapping leaves a rebuild nothing to take down, so its first pause is at the boundary.
func (s scene) dropNapping() {
	s.t.Helper()
	for _, relation := range []string{"mv__napping", "tbl__napping"} {
		s.server.Exec(s.t, "DROP TABLE "+s.table(relation)+" SYNC")
	}
}

// holdInPause starts a rebuild that pauses the source and then has to wait for
// a writer, which writes nothing and lasts until it is released.
func (s scene) holdInPause() (run *background, release func()) {
	s.t.Helper()
	written := make(chan error, 1)
	go func() {
		written <- s.server.Conn().Exec(s.t.Context(), fmt.Sprintf(
			"INSERT INTO %[1]s SELECT * FROM %[1]s WHERE sleepEachRow(3) = 1 SETTINGS %s", s.tableOf(parsed), longSleeps))
	}()
	testbed.Eventually(s.t, "the writer to begin", func() bool { return s.countInserts() > 0 })
	run = s.startRebuild()
	run.reach("the pause", func() bool { return s.status().paused() })
	return run, func() {
		s.server.Exec(s.t, "KILL QUERY WHERE "+s.inserts()+" SYNC")
		if <-written == nil {
			s.t.Error("the writer ended before it was released")
		}
	}
}

// health is what these tests read of `stb status --json`.
type health struct {
	code int
	Lock struct {
		Locked bool
		Owner  string
		PID    int
	}
	Sources []struct{ Paused bool }
	Models  []modelHealth
}

type modelHealth struct{ Name, State string }

func (h health) paused() bool { return h.Sources[0].Paused }

func (s scene) status() health {
	s.t.Helper()
	out := s.stb("status", "--json")
	h := health{code: out.code}
	if err := json.Unmarshal([]byte(out.stdout), &h); err != nil || len(h.Sources) != 1 {
		s.t.Fatalf("status gives no report (%v):\n%s", err, out)
	}
	return h
}

// requireSays requires an exit code, and each phrase however it is laid out.
func (s scene) requireSays(out outcome, code int, phrases ...string) {
	s.t.Helper()
	if out.code != code {
		s.t.Errorf("stb exits %d, want %d:\n%s", out.code, code, out)
	}
	text := strings.Join(strings.Fields(out.String()), " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			s.t.Errorf("the output lacks %q:\n%s", phrase, out)
		}
	}
}

// requireAccount requires a failed run to say what it left, and how to finish.
func (s scene) requireAccount(out outcome, code int, state string) {
	s.t.Helper()
	s.requireSays(out, code, "napping model "+state, "run again: "+strings.Join(s.command(rebuildNapping...).Args, " "))
}

// requireLockedBy requires an apply to be refused in the name of a run, and
// returns the run's name as an owner.
func (s scene) requireLockedBy(run *background) (owner string) {
	s.t.Helper()
	h := s.status()
	if !h.Lock.Locked || h.Lock.PID != run.cmd.Process.Pid || h.code != 3 {
		s.t.Fatalf("status gives %+v, want exit code 3 and a lock of process %d", h, run.cmd.Process.Pid)
	}
	s.requireSays(s.stb(rebuildNapping...), 1,
		"locked by "+h.Lock.Owner, fmt.Sprintf("process %d", h.Lock.PID), "`stb unlock "+h.Lock.Owner+"`")
	return h.Lock.Owner
}

// unlock takes the way out that the next command names.
func (s scene) unlock(run *background, phrases ...string) {
	s.t.Helper()
	owner := s.requireLockedBy(run)
	s.requireSays(s.stb("unlock", owner), 0, append(phrases, "Released the lock of "+owner)...)
}

// requireTidy requires that no query, lock, pause or temporary relation is left,
// and that events flow.
func (s scene) requireTidy() health {
	s.t.Helper()
	if running := s.countInserts(); running > 0 {
		s.t.Errorf("%d inserts are still running", running)
	}
	left := s.server.Rows(s.t, fmt.Sprintf("SELECT name FROM system.tables WHERE database = %s AND startsWith(name, %s)",
		sqltext.QuoteString(s.database), sqltext.QuoteString(warehouse.MetadataPrefix+"tmp_")))
	if len(left) > 0 {
		s.t.Errorf("temporary relations are left: %q", left)
	}
	h := s.status()
	if h.Lock.Locked || h.paused() {
		s.t.Fatalf("status gives %+v, want no lock and no pause", h)
	}
	s.events.send(batchSize)
	s.events.settle()
	return h
}

// requirePartFilled requires a tidy target in which napping is known to be
// incomplete, and is of no use to another model.
func (s scene) requirePartFilled() {
	s.t.Helper()
	if h := s.requireTidy(); h.code != 3 || !slices.Equal(h.Models, []modelHealth{{"parsed", "live"}, {"napping", "part_filled"}}) {
		s.t.Errorf("status gives %+v, want exit code 3, with parsed live and napping part-filled", h)
	}
	declared := s.models
	for _, reader := range []model{
		{pipeline: "main", name: "driven", from: "napping", sql: "SELECT id FROM {input}"},
		{pipeline: "main", name: "joined", from: "parsed", sql: "SELECT id FROM {input} WHERE id IN (SELECT id FROM ${reference(model.napping)})"},
	} {
		s.models = slices.Concat(declared, []model{reader})
		s.requireSays(s.stb("apply", "--auto-approve", "--select", reader.name), 1, "is only part-filled", "--select napping")
	}
	s.models = declared
}

// requireConverges requires the same command, with the sleep gone, to put all right.
func (s scene) requireConverges() {
	s.t.Helper()
	s.models[1] = napping(0)
	s.applyExactly("napping")
	if h := s.requireTidy(); h.code != 0 {
		s.t.Errorf("status gives %+v, want it healthy", h)
	}
	s.requireExact()
}
