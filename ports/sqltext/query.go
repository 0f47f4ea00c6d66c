// Package sqltext treats ClickHouse SQL as text: a lossless lexer, quoting, and
// queries with references to relations. It has no parser, because the
// warehouse is the only judge of what a query means.
package sqltext

import (
	"slices"
	"strings"
)

// Name is the full name of a relation, unquoted.
type Name struct {
	Database string
	Name     string
}

// IsZero reports whether n names nothing.
func (n Name) IsZero() bool { return n == Name{} }

// String returns the name as SQL, quoted where it has to be.
func (n Name) String() string { return Identifier(n.Database) + "." + Identifier(n.Name) }

// Query is an author's SQL, byte for byte, cut at each reference to a relation.
type Query []Part

// Part is a reference if Relation is set, and text otherwise.
type Part struct {
	Text     string
	Relation Name
}

// Text returns a query without references.
func Text(sql string) Query { return Query{{Text: sql}} }

// Relations returns each relation that q refers to, once, in order of appearance.
func (q Query) Relations() []Name {
	var names []Name
	for _, part := range q {
		if !part.Relation.IsZero() && !slices.Contains(names, part.Relation) {
			names = append(names, part.Relation)
		}
	}
	return names
}

// Splice returns the SQL with each reference replaced by what spell returns.
func (q Query) Splice(spell func(Name) string) string {
	var sql strings.Builder
	for _, part := range q {
		if part.Relation.IsZero() {
			sql.WriteString(part.Text)
		} else {
			sql.WriteString(spell(part.Relation))
		}
	}
	return sql.String()
}

// String returns the SQL with full names spliced in.
func (q Query) String() string { return q.Splice(Name.String) }

// Trimmed returns q without the semicolons that end it, so that it can stand
// inside another statement.
func (q Query) Trimmed() Query {
	code := Code(q.Tokens())
	last := len(code)
	for last > 0 && code[last-1].Is(";") {
		last--
	}
	if last == len(code) {
		return q
	}
	keep := code[last].Offset
	for i, part := range q {
		length := len(q[i : i+1].String())
		if keep < length {
			return append(slices.Clone(q[:i]), Part{Text: part.Text[:keep]})
		}
		keep -= length
	}
	return q
}
