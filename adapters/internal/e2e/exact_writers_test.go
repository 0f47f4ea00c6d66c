package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

// fanOut returns so many models that each read the same input.
func fanOut(from string, count int) (models []model) {
	for i := range count {
		m := model{pipeline: "fan", name: fmt.Sprint("fan", i), from: from, sql: "SELECT message FROM {input}"}
		if from != "" {
			m.sql = "SELECT id FROM {input}"
		}
		models = append(models, m)
	}
	return models
}

// mixWriters makes the three writers of an adopted table a fast, a slow and an
// async one. They share one counter, so their rows land out of order.
func mixWriters(events *stream) {
	p := events.project
	// The slow insert chooses its views, and has its rows two seconds later.
	pace := [partitions]string{
		"SETTINGS async_insert = 0 SELECT * FROM values(%s)",
		"SETTINGS async_insert = 0 SELECT * FROM values(%s) WHERE sleep(2) = 0",
		"SETTINGS async_insert = 1, wait_for_async_insert = 1 VALUES %s",
	}
	events.write = func(ctx context.Context, partition int32, first, count int64) error {
		var rows []string
		for id := first; id < first+count; id++ {
			rows = append(rows, fmt.Sprintf(`('{"id":%d}', %d, %[1]d, '2020-01-02 00:00:00')`, id, partition))
		}
		return p.server.Conn().Exec(ctx, "INSERT INTO "+p.table(p.source.table)+" "+fmt.Sprintf(pace[partition], strings.Join(rows, ", ")))
	}
}

// underMixedWriters gives the project a long history, and applies while the writers run.
func underMixedWriters(p *project, mode adoption, apply func()) {
	p.t.Helper()
	events := p.adoptTable(mode)
	events.send(longHistory)
	mixWriters(events)
	stop := events.flow()
	events.awaitMore()
	apply()
	events.awaitMore()
	stop()
	events.settle()
}

func TestMixedWritersAreExact(t *testing.T) {
	t.Parallel()
	for name, mode := range map[string]adoption{"offsets": byOffsets, "cursor": byCursor} {
		for _, roots := range []int{3, 12} {
			t.Run(fmt.Sprintf("%s with %d roots", name, roots), func(t *testing.T) {
				t.Parallel()
				p := newProject(t, fanOut("", roots)...)
				underMixedWriters(p, mode, func() { p.applyExactly() })
				p.requireExact()
			})
		}
		t.Run(name+" from an intermediate model", func(t *testing.T) {
			t.Parallel()
			p := newProject(t, append([]model{parsed}, fanOut(parsed.name, 3)...)...)
			underMixedWriters(p, mode, func() {
				p.applyExactly()
				p.applyExactly("pipeline:fan")
			})
			p.requireExact()
		})
	}
}

func TestMixedWritersLoseNothingByTimestamp(t *testing.T) {
	t.Parallel()
	p := newProject(t, fanOut("", 3)...)
	underMixedWriters(p, byTimestamp, func() {
		for _, m := range p.apply().Models {
			if m.Delivery != "at_least_once" || m.Reason == "" {
				t.Errorf("apply reports %+v, want at_least_once with a reason", m)
			}
		}
	})
	for _, m := range p.models {
		if v := p.judge(m); v.expected == 0 || v.lost > 0 {
			t.Errorf("model %s: %+v, want some rows, and none lost", m.name, v)
		}
	}
}
