//go:build soak

package e2e

import (
	"flag"
	"math/rand/v2"
	"testing"
)

var soakKills = flag.Int("soak.kills", 60, "kills of the ingester")

// TestSoakIngest judges the models before each apply, since that would repair them.
func TestSoakIngest(t *testing.T) {
	t.Parallel()
	const killsPerRound = 5
	p := newProject(t, allModels()...)
	events := p.ingestKafka()
	p.applyExactly()

	random := rand.New(rand.NewPCG(*soakSeed, 0))
	for range *soakKills / killsPerRound {
		stop := events.flow()
		p.killIngester(events.stream, random, func() { p.applyExactly(rebuilds[random.IntN(len(rebuilds))].selectors...) })
		for range killsPerRound - 1 {
			p.killIngester(events.stream, random, func() {})
		}
		stop()
		events.settle()
		p.requireExact()
	}
	t.Logf("%d kills, %d applies, %d events", *soakKills, *soakKills/killsPerRound, events.sent.Load())
}
