package graph

import (
	"slices"
	"strings"
	"testing"

	"github.com/streambuild/stb/ports/sqltext"
)

// lex reads SQL in which @ is a reference to the driver and ~ one to a side input.
func lex(sql string) []sqltext.Token {
	var query sqltext.Query
	for {
		i := strings.IndexAny(sql, "@~")
		if i < 0 {
			return sqltext.Code(append(query, sqltext.Part{Text: sql}).Tokens())
		}
		name := sqltext.Name{Database: "db", Name: "driver"}
		if sql[i] == '~' {
			name.Name = "side"
		}
		query, sql = append(query, sqltext.Part{Text: sql[:i]}, sqltext.Part{Relation: name}), sql[i+1:]
	}
}

var triggerCases = []struct{ sql, want string }{
	{"SELECT * FROM @", "driver"},
	{"from @ select a", "driver"},
	{"(SELECT * FROM (SELECT * FROM @) AS t)", "driver"},
	{"SELECT * FROM @ JOIN ~ USING id", "driver"},
	{"SELECT * FROM ~ JOIN @ USING id", "side"},
	{"SELECT (SELECT max(a) FROM ~), extract(DAY FROM d) FROM @", "driver"},
	{"SELECT a IS DISTINCT FROM b FROM @", "driver"},
	{"SELECT 'FROM t' /* FROM u */ FROM @", "driver"},
	{"WITH s AS (SELECT * FROM ~), `d` AS (SELECT * FROM @) SELECT * FROM d JOIN s USING id", "driver"},
	{"WITH a AS (SELECT * FROM @), b AS (SELECT * FROM a) SELECT * FROM (SELECT * FROM b)", "driver"},
	{"WITH a AS (SELECT * FROM ~) SELECT * FROM (WITH a AS (SELECT * FROM @) SELECT * FROM a)", "driver"},
	{"WITH RECURSIVE a AS (SELECT * FROM a) SELECT * FROM a", "reread a"},
	{"SELECT * FROM numbers(3) JOIN @ ON true", ""},
	{"SELECT 1", ""},
	{"SELECT * FROM", ""},

	{"SELECT * FROM @ UNION ALL SELECT * FROM ~", "UNION"},
	{"(SELECT * FROM @) except (SELECT * FROM ~)", "except"},
	{"WITH a AS (SELECT * FROM @ INTERSECT SELECT 1) SELECT * FROM a", "INTERSECT"},
	{"SELECT * EXCEPT (id), union FROM @", "driver"},
	{"SELECT * FROM @ WHERE id IN (SELECT 1 UNION ALL SELECT 2)", "driver"},

	{"SELECT * FROM @ FINAL", "driver FINAL"},
	{"SELECT * FROM @ AS d SAMPLE 0.1", "driver SAMPLE"},
	{"SELECT * FROM @ JOIN ~ USING id PREWHERE a", "driver PREWHERE"},
	{"SELECT * FROM @ AS final WHERE sample", "driver"},
	{"SELECT * FROM @ JOIN ~ FINAL USING id", "driver"},
	{"SELECT * FROM @, ~ FINAL", "driver"},
	{"SELECT * FROM @ ARRAY JOIN sample", "driver"},

	{"WITH a AS (SELECT * FROM @) SELECT * FROM a JOIN a AS b USING id", "driver reread a"},
	{"WITH a AS (SELECT * FROM @) SELECT * FROM a WHERE n > (SELECT avg(n) FROM a)", "driver reread a"},
	{"WITH a AS (SELECT * FROM @) SELECT * FROM a x, a y WHERE x.k = y.k", "driver reread a"},
	{"WITH a AS (SELECT * FROM @) SELECT n, a, f(n, a) FROM a, ~ ARRAY JOIN n, a GROUP BY n, a", "driver"},
	{"WITH a AS (SELECT * FROM @) SELECT extract(DAY FROM a.d) FROM a ARRAY JOIN a", "driver"},
	{"WITH s AS (SELECT * FROM ~) SELECT * FROM @ JOIN s USING id WHERE id IN s", "driver"},
}

func TestFindTrigger(t *testing.T) {
	for _, c := range triggerCases {
		code := lex(c.sql)
		found := findTrigger(code, nil)
		got := found.table.Name + " " + found.setOperation + found.modifier
		if clause := rereadClause(code, found.clauses); clause != "" {
			got += "reread " + clause
		}
		if got = strings.TrimSpace(got); got != c.want {
			t.Errorf("%s: got %q, want %q", c.sql, got, c.want)
		}
	}
}

func FuzzFindTrigger(f *testing.F) {
	for _, c := range triggerCases {
		f.Add(c.sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		code := lex(sql)
		if malformed(code) != "" {
			return
		}
		found := findTrigger(code, nil)
		if !found.table.IsZero() && !slices.ContainsFunc(code, func(token sqltext.Token) bool { return token.Relation == found.table }) {
			t.Errorf("found %s, which the query does not read", found.table)
		}
		if clause := rereadClause(code, found.clauses); clause != "" && !slices.Contains(found.clauses, clause) {
			t.Errorf("%s is called reread, and is not on the way to the trigger", clause)
		}
		if wrapped := findTrigger(lex("SELECT * FROM (\n"+sql+"\n)"), nil); wrapped.table != found.table {
			t.Errorf("the trigger is %s, and in a subquery %s", found.table, wrapped.table)
		}
	})
}
