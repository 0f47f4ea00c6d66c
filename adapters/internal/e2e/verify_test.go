package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

// verify returns each model's verdict, with its counts if it is different.
func (p *project) verify(code int, flags ...string) map[string]string {
	p.t.Helper()
	out := p.stb(append([]string{"verify", "--json"}, flags...)...)
	var report struct {
		Models []struct {
			Name, Status, Reason    string
			Missing, Extra, Changed int64
		}
	}
	if err := json.Unmarshal([]byte(out.stdout), &report); err != nil || out.code != code {
		p.t.Fatalf("verify exits %d, want %d:\n%s", out.code, code, out)
	}
	verdicts := make(map[string]string)
	for _, m := range report.Models {
		if verdicts[m.Name] = strings.TrimSpace(m.Status + " " + m.Reason); m.Status == "different" {
			verdicts[m.Name] = fmt.Sprintf("-%d +%d ~%d", m.Missing, m.Extra, m.Changed)
		}
	}
	return verdicts
}

func TestVerifyFindsADeletedAndADoubledRow(t *testing.T) {
	t.Parallel()
	derived := func(name, sql, attributes string) model {
		return model{pipeline: "more", name: name, from: "kept", sql: sql, attributes: attributes}
	}
	p := newProject(t, parsed, kept, totals, pairs,
		derived("means", "SELECT id % 3 AS k, avgState(id / 7) AS mean, uniqState(id) AS ids, anyState(id) AS some, maxSimpleState(id) AS top FROM {input} GROUP BY k",
			merging("AggregatingMergeTree", "k")),
		derived("floats", "SELECT sum(id / 7) AS total, toNullable(count()) AS n FROM {input}", `engine = "SummingMergeTree"`),
		derived("latest", "SELECT bucket, id FROM {input}", merging("ReplacingMergeTree(id)", "bucket % 10")),
		derived("recent", "SELECT id, toDate(if(id < 30, '2001-01-01', '2101-01-01')) AS day FROM {input}", `ttl = "day + INTERVAL 1 DAY"`),
		derived("last", "SELECT bucket % 2 AS k, argMaxState(toString(id), id) AS newest, argMinIfState(toNullable(id), 0, id > 0) AS tied FROM {input} GROUP BY k",
			merging("AggregatingMergeTree", "k")),
		derived("outer", "SELECT id FROM {input} RIGHT JOIN (SELECT toUInt64(1e9) AS id) AS side USING id", ""),
		derived("random", "SELECT rand64() AS id FROM {input}", ""),
		derived("signed", "SELECT id, toInt8(1) AS sign FROM {input}", merging("CollapsingMergeTree(sign)", "id")))
	events := p.adoptTable(byOffsets)
	events.send(batchSize)
	p.says(3, []string{"verify"}, "Nothing was verified")
	p.applyExactly()
	events.send(batchSize)

	want := map[string]string{
		"parsed": "equal", "kept": "equal", "totals": "equal", "pairs": "equal", "means": "equal", "floats": "equal", "latest": "equal", "recent": "equal",
		"last":   "equal",
		"outer":  `not_comparable model "outer" has a RIGHT or FULL JOIN, whose rows depend on how its input was batched`,
		"random": `not_comparable model "random" calls rand64(), which gives another value on each replay`,
		"signed": "not_comparable what the engine CollapsingMergeTree keeps depends on how its rows were merged",
	}
	if diff := cmp.Diff(want, p.verify(0)); diff != "" {
		t.Errorf("sound models (-want +got):\n%s", diff)
	}
	p.says(0, []string{"verify", "--select", "means"}, "equal in part", "their values: some", "1 equal (1 only in part)")
	p.says(0, []string{"verify", "--select", "changed"}, "No model is selected")

	// Of rows that tie, any may be the one that is kept.
	p.server.Exec(t, "ALTER TABLE "+p.table("tbl__last")+" UPDATE tied = arrayReduce('argMinIfState', [toNullable(toUInt64(1e9))], [0], [true]) WHERE 1 SETTINGS mutations_sync = 1")

	for _, harm := range []string{
		"DELETE FROM {}parsed WHERE id = 17",
		"INSERT INTO {}pairs VALUES (4, 'left')",
		"INSERT INTO {}totals VALUES (5, 1)",
		"DELETE FROM {}recent WHERE id = 31",
		"DELETE FROM {}means WHERE k = 1",
		"INSERT INTO {}floats VALUES (0.001, 0)",
		"INSERT INTO {}latest VALUES (3, 1000)",
		"INSERT INTO {}last (k, newest) SELECT 1, argMaxState('stray', toUInt64(1e9))",
	} {
		p.server.Exec(t, strings.ReplaceAll(harm, "{}", p.table("tbl__")))
	}
	want["parsed"], want["recent"], want["pairs"], want["totals"] = "-1 +0 ~0", "-1 +0 ~0", "-0 +1 ~0", "-0 +0 ~1"
	want["means"], want["floats"], want["latest"], want["last"] = "-1 +0 ~0", "-0 +0 ~1", "-0 +0 ~1", "-0 +0 ~1"
	if diff := cmp.Diff(want, p.verify(3)); diff != "" {
		t.Errorf("harmed models (-want +got):\n%s", diff)
	}
	p.says(3, []string{"verify", "--select", "pairs"}, "expected 4 left 1", "found 4 left 2")
}

func TestVerifyUnderLiveTraffic(t *testing.T) {
	t.Parallel()
	for name, begin := range map[string]func(*project) *stream{
		"kafka":   func(p *project) *stream { return p.readKafka(testbed.Kafka(p.t), flushEvery(shortFlush)).stream },
		"adopted": func(p *project) *stream { return p.adoptTable(byOffsets) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, parsed, kept, totals)
			events := begin(p)
			p.applyExactly()
			events.flow()
			events.awaitMore()
			if got := p.verify(0); got["parsed"] != "equal" || got["kept"] != "equal" {
				t.Errorf("sound models are %q", got)
			}
			p.server.Exec(t, "DELETE FROM "+p.tableOf(kept)+" WHERE id = "+p.server.Value(t, "SELECT min(id) FROM "+p.tableOf(kept)))
			if got := p.verify(3, "--select", "kept"); got["kept"] != "-1 +0 ~0" {
				t.Errorf("a model that lacks a row is %q", got)
			}
		})
	}
}
