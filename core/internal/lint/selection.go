package lint

import (
	"slices"
	"strconv"
	"strings"

	"github.com/streambuild/stb/ports/sqltext"
)

// selection is one SELECT, without the subqueries in it.
type selection struct {
	code    expression
	clauses map[string]expression // by their first word
	items   []item
	with    []item
}

// item is an entry of a select list.
type item struct {
	name  string // empty for a star or a COLUMNS
	value expression
}

var clauseWords = []string{"WITH", "SELECT", "FROM", "PREWHERE", "WHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT", "SETTINGS"}

func parseSelection(code []sqltext.Token) *selection {
	s := &selection{code: withoutSubqueries(code), clauses: make(map[string]expression)}
	clause := ""
	for i, token := range s.code {
		if word := strings.ToUpper(token.Text); s.startsClause(i) && s.clauses[word] == nil {
			clause = word
		}
		s.clauses[clause] = append(s.clauses[clause], token)
	}
	s.items, s.with = itemsOf(s.list("SELECT")), itemsOf(s.list("WITH"))
	return s
}

// startsClause tells a keyword from a column that is called limit or window.
func (s *selection) startsClause(i int) bool {
	token, before, after := s.code[i], s.code.token(i-1), s.code.token(i+1)
	switch {
	case token.Depth != s.code[0].Depth || !slices.ContainsFunc(clauseWords, token.Is):
		return false
	case token.Is("GROUP") || token.Is("ORDER"):
		return after.Is("BY")
	case token.Is("WITH"):
		return i == 0
	case token.Is("SELECT"):
		return true
	default:
		expectsOperand := before.Kind == sqltext.Symbol && !strings.ContainsAny(before.Text, ")]*") ||
			slices.ContainsFunc([]string{"SELECT", "DISTINCT", "AS", "BY", "AND", "OR", "NOT", "WHERE", "ON"}, before.Is)
		return !expectsOperand
	}
}

// list returns the entries of a clause, without the words that open it.
func (s *selection) list(clause string) (entries []expression) {
	rest := s.clauses[clause]
	if len(rest) > 0 {
		rest = rest[1:]
	}
	if rest.token(0).Is("BY") || rest.token(0).Is("DISTINCT") {
		rest = rest[1:]
	}
	if clause == "SELECT" && rest.token(0).Is("TOP") && rest.token(1).IsNumber() {
		rest = rest[2:]
	}
	for _, entry := range sqltext.Items(rest) {
		if len(entry) > 0 {
			entries = append(entries, entry)
		}
	}
	return entries
}

func itemsOf(entries []expression) []item {
	items := make([]item, len(entries))
	for i, entry := range entries {
		last := len(entry) - 1
		before := entry.token(last - 1)
		switch name, isColumn := entry.column(); {
		case isColumn:
			items[i] = item{name, entry}
		case last > 1 && before.Is("AS"):
			items[i] = item{entry[last].Value(), entry[:last-1]}
		case entry[last].IsIdentifier() && before.Is(")"):
			items[i] = item{entry[last].Value(), entry[:last]}
		case entry[0].Is("*") || entry[0].Is("COLUMNS") || entry[last].Is("*"):
			items[i] = item{value: entry}
		default:
			items[i] = item{sqltext.Spell(entry), entry}
		}
	}
	return items
}

// defined returns the expression that the selection gives a name to, or nil.
func (s *selection) defined(name string) expression {
	for _, it := range slices.Concat(s.items, s.with) {
		if own, _ := it.value.column(); it.name == name && own != name {
			return it.value
		}
	}
	return nil
}

// groups reports whether the selection makes one row of several.
func (s *selection) groups() bool { return s.clauses["GROUP"] != nil || len(s.code.aggregates()) > 0 }

// groupKeys returns the selected items that the selection groups by.
func (s *selection) groupKeys() (keys []item) {
	entries := s.list("GROUP")
	for n, it := range s.items {
		isKey := func(entry expression) bool {
			name, _ := entry.column()
			return entry[0].Is("ALL") && !s.isAggregate(it.value, 0) || name == it.name || entry.equals(it.value) || sqltext.Spell(entry) == strconv.Itoa(n+1)
		}
		if it.name != "" && slices.ContainsFunc(entries, isKey) {
			keys = append(keys, it)
		}
	}
	return keys
}

// maxAliasDepth ends a walk along aliases that refer to each other.
const maxAliasDepth = 8

// isAggregate reports whether an expression aggregates, itself or through an alias.
func (s *selection) isAggregate(e expression, depth int) bool {
	return len(e.aggregates()) > 0 || depth < maxAliasDepth && slices.ContainsFunc(e.columns(), func(name string) bool {
		return s.isAggregate(s.defined(name), depth+1)
	})
}

// withoutSubqueries empties the brackets that hold a query.
func withoutSubqueries(code expression) (own expression) {
	for i := 0; i < len(code); i++ {
		own = append(own, code[i])
		if next := code.token(i + 1); code[i].Is("(") && (next.Is("SELECT") || next.Is("WITH")) {
			i += len(sqltext.Inside(code, i))
		}
	}
	return own
}
