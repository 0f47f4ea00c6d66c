package lint

import (
	"slices"

	"github.com/streambuild/stb/ports/sqltext"
)

// expression is a run of tokens with balanced brackets.
type expression []sqltext.Token

// token returns the zero token beyond either end.
func (e expression) token(i int) sqltext.Token {
	if i < 0 || i >= len(e) {
		return sqltext.Token{}
	}
	return e[i]
}

// column returns the name if e is a column alone, with or without its table.
func (e expression) column() (string, bool) {
	if len(e) == 3 && e[1].Is(".") && !e[0].IsNumber() {
		e = e[2:]
	}
	if len(e) != 1 || !e[0].IsIdentifier() || e[0].IsNumber() {
		return "", false
	}
	return e[0].Value(), true
}

// columns returns each name once, in order of appearance.
func (e expression) columns() (names []string) {
	for _, name := range sqltext.Identifiers(sqltext.Spell(e)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (e expression) equals(other expression) bool {
	return slices.EqualFunc(e, other, func(a, b sqltext.Token) bool { return a.Value() == b.Value() })
}

func parseExpression(sql string) expression { return sqltext.Code(sqltext.Tokenize(sql)) }

// call is a function with its arguments, which lie in e[start:end].
type call struct {
	name       sqltext.Token
	arguments  [][]sqltext.Token
	start, end int
	windowed   bool
}

// calls returns every call in e, nested ones too.
func (e expression) calls() (calls []call) {
	for i, token := range e {
		if token.Kind != sqltext.Word || !e.token(i+1).Is("(") {
			continue
		}
		c := call{name: token, start: i, end: i + 1}
		for e.token(c.end).Is("(") { // the second brackets, if the first hold parameters
			inside := sqltext.Inside(e, c.end)
			c.arguments, c.end = sqltext.Items(inside), c.end+len(inside)+2
		}
		c.windowed = e.token(c.end).Is("OVER")
		calls = append(calls, c)
	}
	return calls
}

// outermost returns the call that is all of e.
func (e expression) outermost() (call, bool) {
	if calls := e.calls(); len(calls) > 0 && calls[0].start == 0 && calls[0].end >= len(e) {
		return calls[0], true
	}
	return call{}, false
}

// opening returns the index of the partner of a closing bracket.
func (e expression) opening(closing int) int {
	i := max(0, closing-1)
	for i > 0 && e[i].Depth > e[closing].Depth {
		i--
	}
	return i
}

// operandBefore returns where the column, call or subscript starts that ends before i.
func (e expression) operandBefore(i int) int {
	for i--; e.token(i).Is(")") || e.token(i).Is("]"); {
		i = e.opening(i) - 1
	}
	return max(0, i)
}

func isWord(word string) func(sqltext.Token) bool {
	return func(t sqltext.Token) bool { return t.Is(word) }
}
