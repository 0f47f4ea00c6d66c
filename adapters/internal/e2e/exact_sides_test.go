package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// sideKeys is how many rows a complete side has. They all come from history,
// so the right result of a join does not depend on when it runs.
const sideKeys = 3 * batchSize

// sideOf returns a model that has a label for each key.
func sideOf(name, from, id string) model {
	return model{
		pipeline: "sides", name: name, from: from,
		sql: fmt.Sprintf("SELECT %s AS key, concat('%s ', toString(key)) AS label FROM {input} WHERE key < %d", id, name, sideKeys),
	}
}

// joining returns a model of parsed whose label is blank if the side lacks a
// row, and which repeats a row if the side does.
func joining(name string, side model) model {
	return model{
		pipeline: "main", name: name, from: parsed.name,
		sql: fmt.Sprintf("SELECT e.id AS id, s.label AS label FROM {input} AS e LEFT JOIN ${reference(model.%s)} AS s ON e.id %% %d = s.key", side.name, sideKeys),
	}
}

// requireJoined requires a joining model to hold each event once, with its label.
func (p *project) requireJoined(m, side model, events int64) {
	p.t.Helper()
	v := p.compare(
		fmt.Sprintf("SELECT (number, concat('%s ', toString(number %% %d))) AS row, 1 AS n FROM numbers(%d)", side.name, sideKeys, events),
		"SELECT (id, label) AS row, 1 AS n FROM "+p.tableOf(m))
	if v != (verdict{expected: events}) {
		p.t.Errorf("model %s: %+v, want each of %d events once, with its label", m.name, v, events)
	}
}

func TestRebuiltSidesAreCompleteBeforeAnyJoin(t *testing.T) {
	t.Parallel()
	var (
		foreign   = sideOf("foreign", "", "JSONExtractUInt(message, 'id')")
		own       = sideOf("own", parsed.name, "id")
		byForeign = joining("by_foreign", foreign)
		byOwn     = joining("by_own", own)
	)
	p := newProject(t, parsed)
	second := *p // a second source, in the same database
	second.models = []model{foreign}
	accounts := second.adoptTable(byCursor)
	accounts.send(batchSize)
	events := p.readKafka(testbed.Kafka(t), flushEvery(shortFlush))
	p.applyExactly()
	events.send(batchSize)
	events.settle()

	p.models = []model{parsed, own, byForeign, byOwn}
	p.blocks = fmt.Sprintf("source \"table\" \"accounts\" {\n%s\n}\npipeline \"accounts\" {\n%s}\n",
		second.source.body, strings.ReplaceAll(second.block(foreign), "source.events", "source.accounts"))
	stopEvents, stopAccounts := events.flow(), accounts.flow()
	requireJoins := func() {
		t.Helper()
		events.awaitMore()
		stopEvents()
		events.settle()
		p.requireJoined(byForeign, foreign, events.sent.Load())
		p.requireJoined(byOwn, own, events.sent.Load())
	}
	p.applyExactly()
	requireJoins()

	stopEvents = events.flow()
	if rebuilt := p.applyExactly(foreign.name, own.name).Models; len(rebuilt) != 4 {
		t.Errorf("apply rebuilds %+v, want both sides and both joins", rebuilt)
	}
	requireJoins()
	stopAccounts()
	accounts.settle()
	second.requireExact()
}
