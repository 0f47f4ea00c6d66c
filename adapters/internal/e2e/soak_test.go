//go:build soak

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

var (
	soakRounds = flag.Int("soak.rounds", 35, "rebuilds for each kind of source")
	soakSeed   = flag.Uint64("soak.seed", 1, "seed of the selectors and the kills")
)

// tally adds up the verdicts of one method.
type tally struct {
	rebuilds, inexact, killed int
	lost, doubled             int64
}

func (t *tally) add(v verdict) { t.lost, t.doubled = t.lost+v.lost, t.doubled+v.doubled }

// TestSoakRebuilds judges every rebuild on its own, since the next would repair
// it. Beside each, the same traffic meets "create, sleep, take the watermark".
func TestSoakRebuilds(t *testing.T) {
	sources := map[string]func(*project) *stream{
		"kafka":   func(p *project) *stream { return p.readKafka(testbed.Kafka(p.t), flushEvery(2*time.Second)).stream },
		"offsets": func(p *project) *stream { return p.adoptTable(byOffsets) },
		"cursor":  func(p *project) *stream { return p.adoptTable(byCursor) },
	}
	for name, open := range sources {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, allModels()...)
			events := open(p)
			events.send(longHistory)
			p.applyExactly()

			random := rand.New(rand.NewPCG(*soakSeed, uint64(len(name))))
			var ours, watermark tally
			for range *soakRounds {
				p.soakRound(events, random, &ours, &watermark)
			}
			t.Logf("%s, %d events", name, events.sent.Load())
			t.Logf("  stb:       %d rebuilds, %d after a kill, %d not exact; %d rows lost, %d doubled",
				ours.rebuilds, ours.killed, ours.inexact, ours.lost, ours.doubled)
			t.Logf("  watermark: %d rebuilds; %d rows lost, %d doubled", watermark.rebuilds, watermark.lost, watermark.doubled)
			if ours.lost+ours.doubled > 0 || ours.inexact > 0 {
				t.Error("stb must report every rebuild exact, and lose and double nothing")
			}
		})
	}
}

func (p *project) soakRound(events *stream, random *rand.Rand, ours, watermark *tally) {
	stop := events.flow()
	events.awaitMore()
	selectors := rebuilds[random.IntN(len(rebuilds))].selectors
	if random.IntN(2) == 0 && p.killApply(random, selectors) {
		ours.killed++
	}
	result := p.apply(selectors...)
	p.buildByWatermark(byHand, func() { time.Sleep(time.Second) }) // the sleep is the method under test
	events.awaitMore()
	stop()
	events.settle()

	ours.rebuilds++
	for _, m := range result.Models {
		if m.Delivery != "exact" {
			ours.inexact++
			p.t.Logf("%+v", m)
			break
		}
	}
	for _, m := range p.models {
		ours.add(p.judge(m))
	}
	watermark.rebuilds++
	watermark.add(p.judge(byHand))
	p.server.Exec(p.t, "DROP VIEW "+p.table("mv__"+byHand.name))
	p.server.Exec(p.t, "DROP TABLE "+p.tableOf(byHand))
}

// killApply ends an apply or its warehouse plugin at a random moment after it
// has taken the lock, and recovers as a user would. It reports whether it was in time.
func (p *project) killApply(random *rand.Rand, selectors []string) bool {
	args := []string{"apply", "--auto-approve"}
	for _, selector := range selectors {
		args = append(args, "--select", selector)
	}
	cmd := p.command(args...)
	must(p.t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	testbed.Eventually(p.t, "the apply to take the lock", func() bool {
		return len(ended) > 0 || p.number("EXISTS "+p.table("_streambuild_lock")) == 1
	})
	select {
	case err := <-ended:
		must(p.t, err)
		return false
	case <-time.After(time.Duration(random.Int64N(int64(700 * time.Millisecond)))):
	}
	// Each of these fails harmlessly if the apply has just ended.
	switch random.IntN(3) {
	case 0:
		_ = cmd.Process.Kill()
	case 1:
		_ = cmd.Process.Signal(syscall.SIGTERM)
	default:
		child, _ := exec.Command("pgrep", "-P", fmt.Sprint(cmd.Process.Pid), "-f", "stb-warehouse-").Output()
		if pid, err := strconv.Atoi(strings.TrimSpace(string(child))); err == nil {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	failed := <-ended != nil
	if lock := succeed[struct{ Owner string }](p, "unlock"); lock.Owner != "" {
		succeed[struct{}](p, "unlock", lock.Owner)
	}
	return failed
}
