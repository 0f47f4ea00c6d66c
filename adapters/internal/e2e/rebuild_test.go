package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// rebuilds are in such an order that each leaves a model that no later one
// rebuilds. One verdict at the end so covers the boundary of every apply.
var rebuilds = []struct {
	selectors []string
	models    []string // sorted
}{
	{nil, []string{"copied", "kept", "measured", "odd", "pairs", "parsed", "totals"}},
	{[]string{"parsed"}, []string{"kept", "odd", "pairs", "parsed", "totals"}},
	{[]string{"kept"}, []string{"kept", "pairs", "totals"}},
	{[]string{"totals"}, []string{"totals"}},
	{[]string{"pipeline:side"}, []string{"measured", "odd"}},
}

// rebuildUnderTraffic runs all the rebuilds, each with rows landing before it
// and after it.
func rebuildUnderTraffic(p *project, events *stream) {
	p.t.Helper()
	stop := events.flow()
	p.applyExactly()
	for _, rebuild := range rebuilds {
		events.awaitMore()
		var rebuilt []string
		for _, m := range p.applyExactly(rebuild.selectors...).Models {
			rebuilt = append(rebuilt, m.Name)
		}
		if slices.Sort(rebuilt); !slices.Equal(rebuilt, rebuild.models) {
			p.t.Errorf("apply %q rebuilds %q, want %q", rebuild.selectors, rebuilt, rebuild.models)
		}
	}
	stop()
	events.send(batchSize)
	events.settle()
}

func TestRebuildsUnderKafkaTrafficAreExact(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flush     time.Duration
		warehouse string
	}{
		"long flush":           {flush: 4 * time.Second},
		"short flush":          {flush: shortFlush},
		"consumer not stopped": {flush: shortFlush, warehouse: "pause_sources = false"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, allModels()...)
			p.warehouse = c.warehouse
			events := p.readKafka(testbed.Kafka(t), flushEvery(c.flush))

			rebuildUnderTraffic(p, events.stream)
			p.requireExact()
		})
	}
}
