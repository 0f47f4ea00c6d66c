package graph

import (
	"maps"
	"slices"

	"github.com/streambuild/stb/ports/sqltext"
)

// trigger is what a materialized view makes of a query.
type trigger struct {
	table        sqltext.Name      // zero unless the leftmost table is a reference
	setOperation string            // a UNION or its kin on the way there, as written
	modifier     string            // a clause that needs the real table, as written
	clauses      []string          // the WITH clauses on the way there
	selects      [][]sqltext.Token // on the way there, the outermost first
}

// Stream returns the SELECTs through which a model's driving rows pass, the
// outermost first. Each has its subqueries in it.
func (n *Node) Stream() [][]sqltext.Token {
	return findTrigger(sqltext.Code(n.Query.Tokens()), nil).selects
}

// findTrigger follows the leftmost table of a SELECT through subqueries and
// WITH clauses, as ClickHouse does. The brackets in code must be balanced.
func findTrigger(code []sqltext.Token, outer map[string][]sqltext.Token) trigger {
	if len(code) == 0 {
		return trigger{}
	}
	level := topLevel(code)
	named := make(map[string][]sqltext.Token)
	maps.Copy(named, outer)
	from := -1
	for n, i := range level {
		switch {
		case isSetOperation(code[i:]):
			return trigger{setOperation: code[i].Text}
		case from >= 0:
		case code[i].Is("FROM") && (n < 2 || !code[level[n-1]].Is("DISTINCT")):
			from = n
		case code[i].Is("(") && n >= 2 && code[level[n-1]].Is("AS"):
			named[code[level[n-2]].Value()] = sqltext.Inside(code, i)
		}
	}
	switch {
	case code[0].Is("("):
		return findTrigger(sqltext.Inside(code, 0), named)
	case from < 0 || from+1 == len(level):
		return trigger{}
	}
	at := level[from+1]
	var found trigger
	switch table := code[at]; {
	case table.Kind == sqltext.Reference:
		found = trigger{table: table.Relation, modifier: tableModifier(code, level[from+2:])}
	case table.Is("("):
		found = findTrigger(sqltext.Inside(code, at), named)
	default:
		body := named[table.Value()]
		delete(named, table.Value()) // a recursive clause must not be followed for ever
		found = findTrigger(body, named)
		found.clauses = append(found.clauses, table.Value())
	}
	found.selects = slices.Insert(found.selects, 0, code)
	return found
}

// rereadClause returns one of the WITH clauses that code reads more than once, or "".
func rereadClause(code []sqltext.Token, clauses []string) string {
	reads := make(map[string]int)
	for i := 1; i < len(code); i++ {
		name := code[i].Value()
		isQualifier := i+1 < len(code) && code[i+1].Is(".")
		if !isQualifier && code[i].IsIdentifier() && slices.Contains(clauses, name) && tableFollows(code[:i]) {
			if reads[name]++; reads[name] > 1 {
				return name
			}
		}
	}
	return ""
}

// tableFollows reports whether what comes after code is read as a table.
func tableFollows(code []sqltext.Token) bool {
	last := code[len(code)-1]
	if !last.Is(",") {
		return last.Is("FROM") || last.Is("IN") || last.Is("JOIN") && (len(code) < 2 || !code[len(code)-2].Is("ARRAY"))
	}
	for i, token := range slices.Backward(code) { // to the word that opens the list
		if token.Depth < last.Depth {
			break
		}
		if token.Depth == last.Depth && slices.ContainsFunc([]string{"FROM", "JOIN", "SELECT", "WITH", "BY", "USING"}, token.Is) {
			return tableFollows(code[:i+1])
		}
	}
	return false
}

// topLevel returns the indexes of the tokens that no bracket of code encloses.
func topLevel(code []sqltext.Token) []int {
	var level []int
	for i, token := range code {
		if token.Depth == code[0].Depth {
			level = append(level, i)
		}
	}
	return level
}

// isSetOperation tells `EXCEPT SELECT` from `* EXCEPT (column)` and from a
// column that happens to be called union.
func isSetOperation(code []sqltext.Token) bool {
	if !code[0].Is("UNION") && !code[0].Is("INTERSECT") && !code[0].Is("EXCEPT") {
		return false
	}
	for _, next := range code[1:] {
		if !next.Is("(") {
			return next.Is("SELECT") || next.Is("WITH") || next.Is("ALL") || next.Is("DISTINCT")
		}
	}
	return false
}

// tableModifier looks at the top-level tokens that follow the first table.
func tableModifier(code []sqltext.Token, after []int) string {
	const longestAlias = 2 // AS name
	joined := false        // a later FINAL or SAMPLE is another table's
	for n, i := range after {
		token := code[i]
		if token.Is("WHERE") || token.Is("GROUP") || token.Is("ORDER") {
			break
		}
		joined = joined || token.Is("JOIN") || token.Is(",")
		isAlias := code[i-1].Is("AS")
		if token.Is("PREWHERE") || n <= longestAlias && !joined && !isAlias && (token.Is("FINAL") || token.Is("SAMPLE")) {
			return token.Text
		}
	}
	return ""
}
