package sqlaudit_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestEachRowOfTheAuthorsQueryIsAViolation(t *testing.T) {
	table := createTable(t, "n UInt8", "(1), (2), (3), (4), (5), (6), (7), (8)")
	for sql, want := range map[string]int64{
		"SELECT n FROM @ WHERE n > 8":                                 0,
		"SELECT n FROM @":                                             8,
		"SELECT n FROM @ ;; \n":                                       8,
		"SELECT n FROM @ -- it's all; of @":                           8,
		"-- first\nSELECT n FROM @; /* ) */ # done":                   8,
		"SELECT ';', '--', n > 1 ? 'a' : 'b' FROM @":                  8,
		"SELECT n FROM @ ORDER BY n LIMIT 7":                          7,
		"SELECT n FROM @ LIMIT 2 OFFSET 7":                            1,
		"SELECT n, n FROM @ LIMIT 1 BY n % 2":                         2,
		"WITH big AS (SELECT n FROM @ WHERE n > 6) SELECT * FROM big": 2,
		"SELECT n FROM @ UNION ALL SELECT n FROM @ LIMIT 1":           9,
		"(SELECT n FROM @) UNION DISTINCT (SELECT n FROM @)":          8,
		"SELECT n FROM @ SETTINGS max_threads = 1;":                   8,
		"SELECT n FROM @ UNION ALL SELECT 0 SETTINGS max_threads = 1": 9,
		"SELECT arrayJoin([n, n]) FROM @":                             16,
		"SELECT sum(n) FROM @":                                        1,
		"SELECT n % 2 AS odd FROM @ GROUP BY odd WITH TOTALS":         2,
		"SELECT a.n FROM @ a LEFT JOIN (SELECT 1 AS n) b ON a.n = b.n WHERE b.n IS NULL SETTINGS join_use_nulls = 1": 7,
	} {
		t.Run(sql, func(t *testing.T) {
			finding := run(t, values{"sql": query(sql, table)})[0]
			if finding.Violations != want || int64(len(finding.Sample.Values)) != min(want, audit.SampleRows) {
				t.Errorf("got %d violations with the sample %v, want %d", finding.Violations, finding.Sample.Values, want)
			}
		})
	}
}

func TestRunReadsACountAndOnFailureASample(t *testing.T) {
	for violations, want := range map[int][]int{0: {1}, 1_000_000: {1, audit.SampleRows}} {
		sql := sqltext.Text(fmt.Sprintf("SELECT number FROM numbers(%d)", violations))
		counting := &reader{t: t}
		findings, err := configure(t, values{"sql": plugin.Query(sql)}).Run(t.Context(), counting)
		must(t, err)
		if findings[0].Violations != int64(violations) || !slices.Equal(counting.results, want) {
			t.Errorf("found %d of %d violations in results of %v rows, want %v", findings[0].Violations, violations, counting.results, want)
		}
	}
}

func TestColumnRulesWorkForEveryKindOfType(t *testing.T) {
	const column = "it's `odd`"
	for _, test := range []struct {
		columnType string
		good, bad  string // as SQL
		accepted   []string
		nullable   bool
	}{
		{"String", `'it''s \\'`, `'its'`, []string{`it's \`, "') OR (1"}, false},
		{"LowCardinality(String)", "'eu'", "'EU'", []string{"eu", "us"}, false},
		{"LowCardinality(Nullable(String))", "'eu'", "''", []string{"eu"}, true},
		{"FixedString(3)", "'eu'", "'usa'", []string{"eu"}, false},
		{"UInt8", "1", "44", []string{"1", "300"}, false},
		{"Nullable(Int64)", "-9007199254740993", "-9007199254740992", []string{"-9007199254740993"}, true},
		{"Float32", "0.1", "0.2", []string{"0.1", "1"}, false},
		{"Decimal(9, 2)", "1.5", "1.51", []string{"1.50"}, false},
		{"Bool", "true", "false", []string{"true"}, false},
		{"Date", "'2024-02-29'", "'2024-03-01'", []string{"2024-02-29"}, false},
		{"Enum8('eu' = 1, 'us' = 2)", "'eu'", "'us'", []string{"eu", "not in the enum"}, false},
		{"Nullable(Enum8('eu' = 1, 'us' = 2))", "'eu'", "'us'", []string{"eu"}, true},
	} {
		t.Run(test.columnType, func(t *testing.T) {
			rows, nulls := fmt.Sprintf("(%[1]s), (%[1]s), (%[1]s), (%[2]s)", test.good, test.bad), int64(0)
			if test.nullable {
				rows, nulls = rows+", (NULL), (NULL)", 2
			}
			table := createTable(t, sqltext.QuoteIdentifier(column)+" "+test.columnType, rows)
			var got []int64
			for _, finding := range run(t, values{
				"model":           query("@", table),
				"not_null":        plugin.Strings{column},
				"unique":          plugin.Strings{column},
				"accepted_values": plugin.StringLists{column: test.accepted},
			}) {
				got = append(got, finding.Violations)
			}
			if want := []int64{nulls, 1, 1}; !slices.Equal(got, want) {
				t.Errorf("not_null, unique and accepted_values found %v, want %v", got, want)
			}
		})
	}
}

func TestUniqueChecksEachColumnOnItsOwn(t *testing.T) {
	table := createTable(t, "id UInt8, `select` String", "(1, 'a'), (2, 'a'), (3, 'a')")
	got := run(t, values{"model": query("@", table), "unique": plugin.Strings{"id", "select"}})
	want := []audit.Finding{
		{Check: "unique(id)"},
		{Check: "unique(select)", Violations: 1, Sample: warehouse.Rows{
			Columns: []warehouse.Column{{Name: "select", Type: "String"}, {Name: "count()", Type: "UInt64"}},
			Values:  [][]warehouse.Cell{{{Text: "a"}, {Text: "3"}}},
		}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
}
