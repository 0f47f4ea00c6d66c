package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func merging(engine string, keys ...string) string {
	return fmt.Sprintf("engine = %q\norder_by = [\"%s\"]\n", engine, strings.Join(keys, `", "`))
}

// Each lint has a model that it warns of and that gives a wrong answer, and a
// near miss that it leaves alone and that gives the right one. The parse that
// throws is in TestStatusNamesTheModelThatStallsItsSource.
func TestLintedModelsReallyGoWrong(t *testing.T) {
	t.Parallel()
	type variant struct{ from, sql, attributes, answer string }
	summing, replacing := merging("SummingMergeTree", "k"), merging("ReplacingMergeTree(at)", "k")
	cases := []struct {
		code, want string
		bad, good  variant
	}{
		{
			"per-block", "1",
			variant{"", "SELECT DISTINCT k FROM {input}", "", "count()"},
			variant{"", "SELECT DISTINCT k FROM {input}", merging("ReplacingMergeTree", "k"), "count()"},
		},
		{
			"unsummable", "20",
			variant{"", "SELECT k, avg(n) AS mean FROM {input} GROUP BY k", summing, "any(mean)"},
			variant{"", "SELECT k, avgState(n) AS mean FROM {input} GROUP BY k", summing, "avgMerge(mean)"},
		},
		{
			"key-mismatch", "3",
			variant{"", "SELECT seq, n FROM {input}", merging("SummingMergeTree", "intDiv(seq, 10)"), "uniqExact(seq)"},
			variant{"", "SELECT seq, n FROM {input}", merging("SummingMergeTree", "intDiv(seq, 10)", "seq"), "uniqExact(seq)"},
		},
		{
			"unstable-partition", "1",
			variant{"", "SELECT k, n, at FROM {input}", replacing + `partition_by = "toYYYYMM(at)"`, "count()"},
			variant{"", "SELECT k, n, at FROM {input}", replacing + `partition_by = "k"`, "count()"},
		},
		{
			"sum-of-versions", "30",
			variant{"good3", "SELECT k, sum(n) AS n FROM {input} GROUP BY k", summing, "sum(n)"},
			variant{"good3", "SELECT k, argMaxState(n, at) AS n FROM {input} GROUP BY k", merging("AggregatingMergeTree", "k"), "argMaxMerge(n)"},
		},
		{
			"key-mismatch", "3",
			variant{"", "SELECT k, toDate(at) AS day, n FROM {input}", summing + `column "day" { type = "Date" }`, "uniqExact(day)"},
			variant{"", "SELECT k, toDate(at) AS day, n FROM {input}", merging("SummingMergeTree", "k", "day"), "uniqExact(day)"},
		},
		{
			"per-block", "1",
			variant{"", "SELECT TOP 1 k FROM {input}", "", "count()"},
			variant{"", "SELECT k, n AS top FROM {input} WHERE top = 10", "", "count()"},
		},
		{
			"per-block", "3",
			variant{"", "SELECT k FROM {input} RIGHT JOIN (SELECT arrayJoin(['a', 'b']) AS k) AS side USING k", "", "count()"},
			variant{"", "SELECT k FROM {input} INNER JOIN (SELECT arrayJoin(['a', 'b']) AS k) AS side USING k", "", "count()"},
		},
		{
			"per-block", "6",
			variant{"", "SELECT k FROM (SELECT k FROM {input} ARRAY JOIN [1, 2] AS copy) AS pairs ANY JOIN (SELECT 'a' AS k) AS side USING k", "", "count()"},
			variant{"", "SELECT k FROM (SELECT k FROM {input} ARRAY JOIN [1, 2] AS copy) AS pairs SEMI LEFT JOIN (SELECT 'a' AS k) AS side USING k", "", "count()"},
		},
	}
	p := newProject(t)
	events := p.adopt("events", "k String, n UInt32, seq Int64, at DateTime('UTC')", byCursor)
	want := []string{"unstable-value random", "direct-table early"}
	for i, c := range cases {
		for name, v := range map[string]variant{"bad": c.bad, "good": c.good} {
			p.models = append(p.models, model{pipeline: "main", name: fmt.Sprint(name, i), from: v.from, sql: v.sql, attributes: v.attributes})
		}
		want = append(want, fmt.Sprint(c.code, " bad", i))
	}
	p.models = append(p.models,
		model{pipeline: "values", name: "random", sql: "SELECT rand64() AS id FROM {input}"},
		model{pipeline: "values", name: "hashed", sql: "SELECT cityHash64(seq) AS id FROM {input}"},
		model{pipeline: "main", name: "labels", sql: "SELECT k, 'x' AS label FROM {input}"},
		model{pipeline: "main", name: "joined", sql: "SELECT label FROM {input} ANY LEFT JOIN ${reference(model.labels)} USING k"})
	p.apply()
	p.models = slices.Insert(p.models, 0, model{pipeline: "main", name: "early", sql: "SELECT label FROM {input} ANY LEFT JOIN tbl__labels USING k"})
	for i := 1; i <= 3; i++ {
		p.server.Exec(t, fmt.Sprintf("INSERT INTO %s VALUES ('a', %d, %d, '2026-0%[3]d-01 00:00:00')", events, 10*i, i))
	}

	var got []string
	for _, d := range succeed[struct {
		Diagnostics []struct{ Code, Summary string }
	}](p, "validate").Diagnostics {
		got = append(got, d.Code+" "+strings.Split(d.Summary, `"`)[1])
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
	p.says(1, []string{"plan", "--strict"}, "[unsummable]")

	ask := func(model, answer string) string {
		return p.server.Value(t, "SELECT toString("+answer+") FROM "+p.table("tbl__"+model))
	}
	for i, c := range cases {
		bad, good := fmt.Sprint("bad", i), fmt.Sprint("good", i)
		p.server.Exec(t, "OPTIMIZE TABLE "+p.table("tbl__"+bad)+" FINAL")
		p.server.Exec(t, "OPTIMIZE TABLE "+p.table("tbl__"+good)+" FINAL")
		if wrong, right := ask(bad, c.bad.answer), ask(good, c.good.answer); wrong == c.want || right != c.want {
			t.Errorf("%s: the model gives %s and its near miss %s; only the second should be %s", c.code, wrong, right, c.want)
		}
	}

	random, hashed := ask("random", "sum(id)"), ask("hashed", "sum(id)")
	p.says(0, []string{"apply", "--auto-approve", "--parallelism", "1"})
	if ask("random", "sum(id)") == random || ask("hashed", "sum(id)") != hashed {
		t.Error("unstable-value: want only the random model to change with a replay")
	}
	if early, joined := ask("early", "max(label)"), ask("joined", "min(label)"); early == "x" || joined != "x" {
		t.Errorf("direct-table: the model has %q and its near miss %q; only the second should have its label", early, joined)
	}
}

func TestANullForAPlainColumnThrowsAsThePlanWarns(t *testing.T) {
	t.Parallel()
	plain := `column "n" { type = "UInt32" }`
	p := newProject(t,
		model{pipeline: "main", name: "filtered", sql: "SELECT n FROM {input} WHERE n IS NOT NULL", attributes: plain},
		model{pipeline: "main", name: "defaulted", sql: "SELECT ifNull(e.n, 0) AS n FROM {input} AS e", attributes: plain},
		model{pipeline: "main", name: "widened", sql: "SELECT n FROM {input}", attributes: `column "n" { type = "Nullable(UInt32)" }`})
	events := p.adopt("events", "n Nullable(UInt8), seq Int64, at DateTime", byCursor)
	p.server.Exec(t, "INSERT INTO "+events+" (n, seq) VALUES (NULL, 1)")
	p.says(0, []string{"apply", "--auto-approve", "--strict"})
	p.server.Exec(t, "INSERT INTO "+events+" (n, seq) VALUES (NULL, 2)")

	p.models = append(p.models, model{pipeline: "main", name: "bare", sql: "SELECT n FROM {input}", attributes: plain})
	p.says(1, []string{"apply", "--auto-approve"}, `model "bare" declares n as UInt32`, "[throwing-null]", "Cannot convert NULL")
}
