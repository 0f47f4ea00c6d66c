package e2e

import (
	"fmt"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// longHistory is so many events a partition that some lie well before any boundary.
const longHistory = 10_000

// replayFromEachDepth replays the source and then a model, and returns with no row on its way.
func replayFromEachDepth(events *stream, apply func(selectors ...string) applied) (results []applied) {
	stop := events.flow()
	for _, selector := range []string{"parsed", "kept"} {
		events.awaitMore()
		results = append(results, apply(selector))
	}
	stop()
	events.send(batchSize)
	events.settle()
	return results
}

func TestManagedReplayModesAreExact(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"offsets", "timestamp", "landed_at"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, parsed, kept, totals)
			events := p.readKafka(testbed.Kafka(t), flushEvery(shortFlush)+fmt.Sprintf("replay { mode = %q }", mode))
			p.applyExactly()

			replayFromEachDepth(events.stream, p.applyExactly)
			p.requireExact()
		})
	}
}

func TestAdoptedReplayModesWithPositionsAreExact(t *testing.T) {
	t.Parallel()
	for name, mode := range map[string]adoption{"offsets": byOffsets, "cursor": byCursor} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, allModels()...)
			events := p.adoptTable(mode)
			events.send(longHistory)

			rebuildUnderTraffic(p, events)
			p.requireExact()
		})
	}
}

func TestAdoptedTimestampModeLosesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, parsed, kept, totals)
	events := p.adoptTable(byTimestamp)
	events.send(longHistory)
	p.apply()
	p.requireExact() // with no writer, no row has a second way in

	for _, result := range replayFromEachDepth(events, p.apply) {
		for _, m := range result.Models {
			if m.Delivery != "at_least_once" || m.Reason == "" {
				t.Errorf("apply reports %+v, want at_least_once with a reason", m)
			}
		}
	}
	for _, m := range p.models {
		if v := p.judge(m); v.lost > 0 {
			t.Errorf("model %s: %+v, want none lost", m.name, v)
		}
	}
}
