package clickhouse_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

func TestQueryKeepsValuesAsTheyAre(t *testing.T) {
	s := newSite(t)
	for expression, want := range map[string]warehouse.Cell{
		"NULL":                                  {Null: true},
		"CAST(NULL, 'Nullable(String)')":        {Null: true},
		`'\\N'`:                                 {Text: `\N`},
		"''":                                    {},
		"unhex('ff0080')":                       {Text: "\xff\x00\x80"},
		`'a\tb\r\nc\\ \'?'`:                     {Text: "a\tb\r\nc\\ '?"},
		`['a\tb', NULL]`:                        {Text: `['a\tb',NULL]`},
		"map('k', (1, [2.5]))":                  {Text: "{'k':(1,[2.5])}"},
		"toUInt256('18446744073709551616')":     {Text: "18446744073709551616"},
		"toDateTime64(1.25, 3, 'UTC')":          {Text: "1970-01-01 00:00:01.250"},
		`'a\tb'::Enum8('a\tb' = 1, 'Map(' = 2)`: {Text: "a\tb"},
		`'a\tb'::Variant(String, Array(UInt8))`: {Text: "a\tb"},
		"‘it's; \\n’;":                          {Text: `it's; \n`},
		"1 AS format":                           {Text: "1"},
		"format FROM (SELECT 1 AS format) WHERE 1 = format":     {Text: "1"},
		"format FROM (SELECT 1 AS format) ORDER BY format DESC": {Text: "1"},
		"format FROM (SELECT 1 AS format) GROUP BY format":      {Text: "1"},
		"length('" + strings.Repeat("x", 300_000) + "')":        {Text: "300000"},
	} {
		rows, err := s.read("SELECT " + expression)
		if err != nil {
			t.Errorf("%.80s: %v", expression, err)
		}
		equal(t, fmt.Sprintf("%.80s", expression), rows.Values, [][]warehouse.Cell{{want}})
	}
}

func TestQueryKeepsOrder(t *testing.T) {
	const count = 70_000 // more than a block
	rows, err := newSite(t).read(fmt.Sprintf("SELECT number AS z, 'x' AS a, number FROM numbers_mt(%d) ORDER BY number DESC", count))
	must(t, err)
	equal(t, "columns", rows.Columns, []warehouse.Column{{Name: "z", Type: "UInt64"}, {Name: "a", Type: "String"}, {Name: "number", Type: "UInt64"}})
	equal(t, "rows", len(rows.Values), count)
	for i, row := range rows.Values {
		if row[0].Text != fmt.Sprint(count-1-i) || row[1].Text != "x" {
			t.Fatalf("row %d is %v", i, row)
		}
	}
}

func TestQueryRepeatsAColumn(t *testing.T) {
	rows, err := newSite(t).read("SELECT number, 7, number FROM numbers(1)")
	must(t, err)
	equal(t, "rows", rows.Values, [][]warehouse.Cell{{{Text: "0"}, {Text: "7"}, {Text: "0"}}})
}

func TestQueryRunsOtherReadingStatements(t *testing.T) {
	s := newSite(t, "CREATE TABLE @things (format UInt8) ENGINE = Memory", "CREATE TABLE @format (a UInt8) ENGINE = Memory")
	for sql, want := range map[string]string{
		"SHOW TABLES LIKE 'th%'": "things", "SHOW CREATE TABLE things": "Memory", "DESCRIBE things;": "format", "EXISTS things": "1",
		"EXPLAIN SELECT format FROM things": "Memory", "-- why\nSELECT count() FROM things": "0",
		"SELECT count() FROM format f": "0", "SELECT count() FROM things WHERE 1 = format AND true": "0",
	} {
		if rows, err := s.read(sql); err != nil || !strings.Contains(fmt.Sprint(rows.Values), want) {
			t.Errorf("%s gave %v, %v; want %q in it", sql, rows.Values, err, want)
		}
	}
	_, err := s.read("SELECT 1 FORMAT JSON")
	fails(t, err, fault.Invalid, "--format")
}

func TestQueryInAMissingDatabase(t *testing.T) {
	s := newSite(t)
	s.database = s.server.Database(t)
	rows, err := s.read("SELECT 1")
	must(t, err)
	equal(t, "rows", rows.Values, [][]warehouse.Cell{{{Text: "1"}}})
	_, err = s.read("SELECT * FROM @things")
	fails(t, err, fault.NotFound, s.database)
}

func TestQueryRefusesWrites(t *testing.T) {
	s := newSite(t, "CREATE TABLE @things ENGINE = Memory AS SELECT 1 AS a")
	file := sqltext.QuoteString(t.TempDir() + "/out.csv")
	s.each([]string{
		"INSERT INTO things VALUES (2)", "INSERT INTO things SELECT 2", "WITH 2 AS b INSERT INTO things SELECT b",
		"INSERT INTO FUNCTION file(" + file + ") SELECT 2", "WITH 2 AS b INSERT INTO FUNCTION file(" + file + ") SELECT b",
		"INSERT INTO things SETTINGS readonly = 0 SELECT 2", "SELECT 1; DROP TABLE things", "SELECT 1 INTO OUTFILE " + file,
		"TRUNCATE things", "DROP TABLE things", "ALTER TABLE things DELETE WHERE 1", "CREATE TEMPORARY TABLE more (a UInt8)",
		"SET max_threads = 1", "USE system", "SYSTEM STOP MERGES things",
	}, func(s *site, sql string) {
		_, err := s.read(sql)
		fails(s.t, err, fault.Rejected, "")
	})
	s.gives("SELECT a FROM @things", "1")
}

func TestADeadlineIsNotSentToTheServer(t *testing.T) {
	s := newSite(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	must(t, s.port.Query(ctx, s.database, sqltext.Text("SELECT getSetting('max_execution_time')"), func(rows warehouse.Rows) error {
		equal(t, "max_execution_time", rows.Values, [][]warehouse.Cell{{{Text: "0"}}})
		return nil
	}))
}
