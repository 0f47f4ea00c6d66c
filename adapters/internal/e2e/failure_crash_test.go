package e2e

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

func TestSecondApplyIsRefusedWhileTheFirstRuns(t *testing.T) {
	t.Parallel()
	s := tableScene(newProject(t))
	first := s.holdInReplay()

	before := s.catalog()
	s.requireLockedBy(first)
	s.requireCatalog(before)
	if first.hasEnded() || s.countInserts() == 0 {
		t.Error("the refused apply has stopped the first one's replay")
	}
	first.signal(syscall.SIGINT)
	s.requireSays(first.wait(), 130)
}

func TestKilledStbIsRecoveredByUnlock(t *testing.T) {
	t.Parallel()
	s := tableScene(newProject(t))
	run := s.holdInReplay()

	run.signal(syscall.SIGKILL)
	run.wait()
	s.unlock(run)
	s.requirePartFilled()
	s.requireConverges()
}

func TestUnlockResumesTheSourceOfAKilledStb(t *testing.T) {
	t.Parallel()
	s := kafkaScene(t)
	s.dropNapping()
	run, release := s.holdInPause()

	run.signal(syscall.SIGKILL)
	run.wait()
	release()
	s.requireSays(s.stb("status"), 3, "events paused", "stb unlock")
	s.unlock(run, "resumed")
	s.requireTidy()
	s.requireConverges()
}

func TestKilledPluginIsCleanedUpAfter(t *testing.T) {
	t.Parallel()
	s := tableScene(newProject(t))
	run := s.holdInReplay()

	must(t, syscall.Kill(run.child("stb-warehouse-clickhouse"), syscall.SIGKILL))
	s.requireAccount(run.wait(), 1, "part-filled")
	s.requirePartFilled()
	s.requireConverges()
}

// child returns the id of the run's one child process with the given program.
func (b *background) child(program string) int {
	b.t.Helper()
	found, err := exec.CommandContext(b.t.Context(), "pgrep", "-P", strconv.Itoa(b.cmd.Process.Pid), "-f", program).Output()
	must(b.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(found)))
	must(b.t, err)
	return pid
}

func TestKilledEngineIsRecoveredByUnlock(t *testing.T) {
	t.Parallel()
	engine := testbed.PrivateClickHouse(t)
	s := tableScene(&project{t: t, server: engine.Server, dir: t.TempDir(), database: engine.Database(t)})
	run := s.holdInReplay()

	engine.Kill(t)
	s.requireSays(run.wait(), 1, "the lock was not released", "stb unlock")
	engine.Start(t)
	s.server = engine.Server

	s.unlock(run)
	s.requirePartFilled()
	s.requireConverges()
}

func TestCutConnectionLeavesNoInsertRunning(t *testing.T) {
	t.Parallel()
	s := tableScene(newProject(t))
	link := s.interpose()
	run := s.holdInReplay()

	link.cut()
	s.requireAccount(run.wait(), 1, "part-filled")
	s.requirePartFilled()
	s.requireConverges()
}
