package core_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// lintCase is a model, in which @ is a parsed model of a Kafka source, and the code of its one finding.
type lintCase struct{ code, sql, attributes string }

const (
	summingByK     = "engine = \"SummingMergeTree\"\norder_by = [\"k\"]"
	aggregatingByK = "engine = \"AggregatingMergeTree\"\norder_by = [\"k\"]"
	replacingByK   = "engine = \"ReplacingMergeTree(ts)\"\norder_by = [\"k\"]"

	replacingByPosition = "engine = \"ReplacingMergeTree\"\norder_by = [\"_replay_partition\", \"_replay_offset\"]"
)

var lintCases = []lintCase{
	{"throwing-parse", "SELECT toUInt64(JSONExtractString(message, 'n')) AS n FROM ${source.orders}", ""},
	{"throwing-parse", "SELECT JSONExtractString(message, 't') AS raw, parseDateTimeBestEffort(raw) AS t FROM ${source.orders}", ""},
	{"throwing-parse", "SELECT CAST(message AS Int32) AS n FROM ${source.orders}", ""},
	{"throwing-parse", "SELECT trim(JSONExtractRaw(message, 'n'))::Float64 AS n FROM ${source.orders}", ""},
	{"throwing-parse", "SELECT toUUID(k) AS k FROM (SELECT * FROM @)", ""},
	{"throwing-parse", "SELECT toInt32(splitByChar(',', message)[2]) AS n FROM ${source.orders}", ""},
	{"", "SELECT toUInt64OrZero(JSONExtractString(message, 'n')) AS n, toUInt32(JSONExtractUInt(message, 'n')) AS m FROM ${source.orders}", ""},
	{"", "SELECT toDate(ts) AS day, toUInt8(n) AS n, toDate('2026-01-01') AS epoch, k::String AS s, toInt8(EXTRACT(DAY FROM ts)) AS d FROM @", ""},
	{"", "SELECT if(match(k, '^[0-9]+$'), toUInt64(k), 0) AS n, CASE WHEN k = '1' THEN toInt8(k) END AS m FROM @", ""},
	{"", "SELECT toUInt64(k) AS n FROM @ WHERE match(k, '^[0-9]+$')", ""},
	{"", "SELECT CAST(k AS Nullable(Int32)) AS n, 'toInt8(k)' AS text /* toInt8(k) */ FROM @", ""},
	{"throwing-parse", "SELECT toUInt64(JSONExtractString(message, 'n')) AS n FROM ${source.orders} WHERE isValidJSON(message)", ""},
	{"throwing-parse", "SELECT toDate(k) AS day FROM @ WHERE isNotNull(k) AND match(message_key, 'a') AND k NOT IN ('') AND k != ''", ""},
	{"throwing-parse", "SELECT toUInt64(JSONExtract(message, 'n', 'String')) AS n FROM ${source.orders}", ""},
	{"throwing-parse", "SELECT CAST(nullIf(k, '') AS UInt64) AS n FROM @", ""},
	{"throwing-parse", "SELECT toUInt64(ifNull(nullIf(k, ''), '0')) AS n FROM @", ""},
	{"throwing-parse", "WITH splitByChar(',', message) AS f SELECT toUInt64(f[2]) AS n FROM ${source.orders} WHERE match(f[1], '^a')", ""},
	{"throwing-parse", "SELECT message_headers['n']::UInt8 AS n FROM @", ""},
	{"throwing-parse", "SELECT CAST(message AS JSON) AS j FROM ${source.orders}", ""},
	{"throwing-parse", "SELECT DATE(k) AS day FROM @", ""},
	{"throwing-parse", "SELECT JSONExtract(message, 'tags', 'Array(String)') AS tags, arrayMap(x -> toUInt64(x), tags) AS ids FROM @", ""},
	{"", "SELECT toUInt64(nullIf(k, '')) AS a, toDate(JSONExtract(message, 'd', 'Nullable(String)')) AS b, toUInt8(JSONExtract(message, 'n', 'Int8')) AS c FROM @", ""},
	{"", "SELECT arrayMap((x, k) -> toUInt8(k), splitByChar(',', message), [1, 2]) AS ns FROM @", ""},
	{"", "SELECT CAST(k AS Enum8('eu' = 1, 'us' = 2)) AS region FROM @ AS p WHERE p.k IN ('eu', 'us')", ""},
	{"", "SELECT toUInt16(splitByChar('-', toString(toDate(ts)))[1]) AS year FROM @", ""},
	{"", "SELECT CAST(message AS JSON) AS j FROM ${source.orders} WHERE JSONType(message) = 'Object'", ""},
	{"", "SELECT JSONExtractRaw(message, 'n') AS raw, toUInt8(JSONExtractRaw(message, 'n')) AS m FROM @ WHERE trim(raw) REGEXP '^[0-9]$'", ""},
	{"", "WITH toUInt8OrNull(k) AS maybe SELECT toUInt8(k) AS m FROM @ WHERE isNotNull(maybe)", ""},
	{"", "SELECT toUInt8(splitByChar(',', k)[1]) AS m FROM (SELECT k FROM @ WHERE match(k, '^[0-9],'))", ""},

	{"unstable-value", "SELECT k, NOW() AS seen FROM @", ""},
	{"unstable-value", "SELECT k FROM @ WHERE randCanonical() < 0.1", ""},
	{"unstable-value", "SELECT generateUUIDv4() AS id FROM @", ""},
	{"", "SELECT k AS now, 'now()' AS text, n AS rand -- now()\nFROM @", "ttl = \"now() + INTERVAL 1 DAY\""},
	{"unstable-value", "SELECT k, CURRENT_TIMESTAMP AS seen FROM @", ""},
	{"", "SELECT current_date FROM (SELECT toDate(ts) AS current_date FROM @)", ""},

	{"per-block", "SELECT k FROM @ ORDER BY n DESC LIMIT 10", ""},
	{"per-block", "SELECT * FROM (SELECT k, n FROM @ LIMIT 1 BY k)", ""},
	{"per-block", "SELECT DISTINCT k FROM @", ""},
	{"per-block", "SELECT k, sum(n) OVER (PARTITION BY k) AS total FROM @", ""},
	{"per-block", "SELECT k, sum(n) AS total FROM @ GROUP BY k", ""},
	{"per-block", "SELECT k, count() AS ts FROM @ GROUP BY k", replacingByK},
	{"per-block", "SELECT k, sum(n) AS total FROM @ GROUP BY k HAVING total > 10", summingByK},
	{"per-block", "WITH g AS (SELECT k, sum(n) AS total FROM @ GROUP BY k) SELECT * FROM g WHERE total > 10", summingByK},
	{"", "SELECT DISTINCT k, ts FROM @", replacingByK},
	{"", "SELECT k, max(ts) AS ts, argMax(n, ts) AS n FROM @ GROUP BY k", replacingByK},
	{"", "SELECT k, n AS limit, limit + 1 AS window, arraySum([n]) AS s FROM @ WHERE limit > 0", ""},
	{"", "SELECT k FROM @ WHERE k IN (SELECT DISTINCT k FROM ${reference(model.latest)} LIMIT 5) AND n < (SELECT max(n) FROM ${reference(model.latest)})", ""},
	{"", "SELECT k, sum(n) AS total FROM @ GROUP BY k HAVING k != ''", summingByK},
	{"per-block", "SELECT TOP 3 k FROM @", ""},
	{"per-block", "SELECT k FROM @ ORDER BY n FETCH FIRST 3 ROWS ONLY", ""},
	{"per-block", "SELECT k FROM @ RIGHT JOIN ${reference(model.latest)} USING k", ""},
	{"per-block", "SELECT k FROM @ full outer join ${reference(model.latest)} USING k", ""},
	{"per-block", "SELECT k FROM @ ANY INNER JOIN ${reference(model.latest)} USING k", ""},
	{"per-block", "SELECT k FROM @ ANY JOIN ${reference(model.latest)} USING k", ""},
	{"", "SELECT n AS top, n AS offset, right(k, 1) AS r FROM @ LEFT ANY JOIN ${reference(model.latest)} USING k WHERE n = ANY (SELECT 1)", ""},
	{"", "SELECT k FROM @ SEMI LEFT JOIN (SELECT k FROM ${reference(model.latest)} FULL JOIN (SELECT 'a' AS k) AS a USING k) AS b USING k", ""},

	{"unsummable", "SELECT k, avg(n) AS mean FROM @ GROUP BY k", summingByK},
	{"unsummable", "SELECT k, uniq(n) users FROM @ GROUP BY k", summingByK},
	{"unsummable", "SELECT k, count(DISTINCT n) AS users FROM @ GROUP BY k", summingByK},
	{"unsummable", "SELECT k, round(quantile(0.9)(n)) AS p90 FROM @ GROUP BY k", summingByK},
	{"unsummable", "SELECT k, sum(n) AS total, count() AS c, total / c AS mean FROM @ GROUP BY k", summingByK},
	{"unsummable", "SELECT k, sum(n) AS total FROM @ GROUP BY k", aggregatingByK},
	{"", "SELECT k, uniqState(n) AS users, sumIf(n, n > 0) / 100 AS euros, COUNT(*) AS c, sum(n / 2) AS half, any(message) AS m FROM @ GROUP BY k", summingByK},
	{"", "SELECT k, max(n) AS top FROM @ GROUP BY k", aggregatingByK + "\ncolumn \"top\" { type = \"SimpleAggregateFunction(max, UInt64)\" }"},
	{"", "SELECT k, avgState(n) AS mean, maxSimpleState(n) AS top FROM @ GROUP BY ALL", aggregatingByK},
	{"unsummable", "WITH x AS (SELECT k, avg(n) a FROM @ GROUP BY k) SELECT k, round(a, 2) AS a FROM x", summingByK},
	{"unsummable", "WITH avg(n) AS a SELECT k, a FROM @ GROUP BY k", summingByK},
	{"unsummable", "SELECT k, divide(sum(n), count()) AS a FROM @ GROUP BY k", summingByK},
	{"unsummable", "SELECT k, total / 100 / c AS a FROM (SELECT k, sum(n) AS total, count() AS c FROM @ GROUP BY k)", summingByK},
	{"", "SELECT k, divide(total, 100) AS a FROM (SELECT k, sum(n / n) AS total, avg(n) AS unused FROM @ GROUP BY k)", summingByK},
	{"", "SELECT k, b + b + b + b + b + b + b AS a, a + a + a + a + a + a + a AS b FROM @ GROUP BY k", summingByK},
	{"", "SELECT k, CAST(max(n) AS SimpleAggregateFunction(max, UInt64)) AS top FROM @ GROUP BY k", aggregatingByK},
	{"", "SELECT k, arrayReduce('uniqState', ns) AS users FROM (SELECT k, groupArray(n) AS ns FROM @ GROUP BY k)", aggregatingByK},

	{"key-mismatch", "SELECT k, toDate(ts) AS day, sum(n) AS total FROM @ GROUP BY k, toDate(ts)", summingByK},
	{"key-mismatch", "SELECT k, ts, sum(n) AS total FROM @ GROUP BY 1, 2", summingByK},
	{"key-mismatch", "SELECT k, n, max(ts) AS ts FROM @ GROUP BY k, n", replacingByK},
	{"key-mismatch", "SELECT ts, n FROM @", "engine = \"SummingMergeTree\"\norder_by = [\"intDiv(ts, 10)\"]"},
	{"key-mismatch", "SELECT k, count() AS c FROM @ GROUP BY k", "engine = \"SummingMergeTree\"\norder_by = [\"k\", \"c\"]"},
	{"", "SELECT k, toDate(ts) AS day, sum(n) AS total FROM @ GROUP BY day, k, message", "engine = \"SummingMergeTree\"\norder_by = \"(day, k)\""},
	{"", "SELECT k, toDate(ts) AS day, upper(k) AS loud, sum(n) AS total FROM @ GROUP BY ALL", summingByK + "\npartition_by = \"day\""},
	{"", "SELECT ts, n FROM @", "engine = \"SummingMergeTree\"\norder_by = [\"toDate(ts)\", \"ts\"]"},
	{"key-mismatch", "SELECT k, message_key, n FROM @", summingByK},
	{"key-mismatch", "SELECT toDate(ts) AS k, toStartOfHour(ts) AS hour, sum(n) AS total FROM @ GROUP BY k, hour", summingByK},
	{"", "SELECT toStartOfHour(ts) k, toDate(ts) day, sum(n) AS total FROM @ GROUP BY k, day", summingByK},
	{"", "WITH upper(k) AS loud SELECT k, loud, 'web' AS channel, n FROM @", summingByK},
	{"", "SELECT * EXCEPT message FROM (SELECT k, message, n FROM @)", summingByK},

	{"direct-table", "SELECT p.k FROM @ AS p, tbl__latest AS l WHERE p.k = l.k", ""},
	{"", "SELECT k, tbl__latest FROM @ ARRAY JOIN ks, tbl__latest ORDER BY k, tbl__latest", ""},
	{"direct-table", "SELECT k FROM @ JOIN tbl__latest USING k", ""},
	{"direct-table", "SELECT k FROM @ WHERE k IN (SELECT k FROM shop.tbl__latest)", ""},
	{"", "SELECT k FROM @ JOIN ${reference(model.latest)} USING k JOIN elsewhere.tbl__latest USING k WHERE k != 'FROM tbl__latest'", ""},

	{"unstable-partition", "SELECT k, ts FROM @", replacingByK + "\npartition_by = \"toYYYYMM(ts)\""},
	{"unstable-partition", "SELECT k, ts, toDate(_replay_landed_at) AS day FROM @", replacingByK + "\npartition_by = \"day\""},
	{"", "SELECT k, ts, toDate(n) AS created FROM @", replacingByK + "\npartition_by = \"(toYYYYMM(created), cityHash64(k) % 4)\""},
	{"unstable-partition", "SELECT * FROM @", replacingByPosition + "\npartition_by = \"toYYYYMM(_replay_landed_at)\""},
	{"", "SELECT * FROM @", replacingByPosition + "\npartition_by = \"toYYYYMM(_replay_timestamp)\""},

	{"sum-of-versions", "SELECT k, sum(n) AS total FROM ${model.latest} GROUP BY k", summingByK},
	{"sum-of-versions", "SELECT k, n FROM ${model.latest}", summingByK},
	{"", "SELECT k, uniqState(n) AS values FROM ${model.latest} GROUP BY k", aggregatingByK},

	{"", "SELECT now() AS seen FROM @", `ignore_lints = ["unstable-value"]`},
	{"unknown-lint", "SELECT k FROM @", `ignore_lints = ["per-blok"]`},
}

func (s *site) lint(sql, attributes string) schema.Diagnostics {
	s.write("sources", kafka("orders", "orders"))
	s.pipeline("p",
		model("parsed", "SELECT JSONExtractString(message, 'k') AS k, JSONExtractUInt(message, 'n') AS n, _replay_timestamp AS ts, * FROM ${source.orders}"),
		model("latest", "SELECT k, n, ts FROM ${model.parsed}", replacingByK),
		model("subject", strings.ReplaceAll(sql, "@", "${model.parsed}"), attributes))
	findings, err := s.open().Validate(s.t.Context())
	s.must(err)
	return findings
}

func TestEachLintAndItsNearMisses(t *testing.T) {
	for _, c := range lintCases {
		t.Run(cmp.Or(c.code, "clean"), func(t *testing.T) {
			findings := newSite(t).lint(c.sql, c.attributes)
			var codes []string
			for _, d := range findings {
				if codes = append(codes, d.Code); d.Severity != schema.SeverityWarning || d.Location.File == "" || d.Detail == "" {
					t.Errorf("%+v is no warning with a place and a fix", d)
				}
			}
			if got := strings.Join(slices.Compact(codes), " "); got != c.code {
				t.Errorf("%s\nfinds %q, want %q:\n%v", c.sql, got, c.code, findings)
			}
		})
	}
}

func TestALintPointsAtItsOwnCall(t *testing.T) {
	at := newSite(t).lint("SELECT toUInt64(n) AS a, toUInt64(k) AS b FROM @", "")[0].Location
	says(t, at.Source[at.Column-1:][:len("toUInt64(k)")], "toUInt64(k)")
}

func TestAPlanLintsWithWhatTheWarehouseKnows(t *testing.T) {
	s := newSite(t)
	s.write("sources", s.adopt("events", schema.ReplayCursor))
	events := s.relation("events")
	events.Engine = "ReplacingMergeTree"
	s.Add(events)
	s.pipeline("p", model("total", "SELECT message, sum(toUInt8(message)) AS n FROM ${source.events} GROUP BY message", "engine = \"SummingMergeTree\"\norder_by = \"message\""))
	s.ScriptColumns("sum(", warehouse.Column{Name: "message", Type: "String"}, warehouse.Column{Name: "n", Type: "UInt64"})

	offline, err := s.open().Validate(t.Context())
	s.must(err)
	same(t, "findings offline", offline, nil)
	warnings := s.plan(core.Request{}).Warnings
	finds(t, warnings, "sum-of-versions", "FINAL")
	finds(t, warnings, "throwing-parse", "toUInt8OrNull", "its writer's whole insert")
	s.refuses(core.Request{Strict: true}, "throwing-parse")
}

func FuzzLint(f *testing.F) {
	for _, c := range lintCases {
		f.Add(c.sql, c.attributes)
	}
	f.Fuzz(func(t *testing.T, sql, attributes string) {
		for _, d := range newSite(t).lint(sql, attributes) {
			if d.Summary == "" {
				t.Errorf("%+v says nothing", d)
			}
		}
	})
}
