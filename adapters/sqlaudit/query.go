package sqlaudit

import (
	"slices"

	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
)

// queryChecks returns the one check of a block that sets sql.
func queryChecks(config plugin.Config) ([]audit.Check, error) {
	for _, other := range []string{attrModel, attrNotNull, attrUnique, attrAcceptedValues, blockFreshness, blockRelationships} {
		if config.Has(other) || len(config.Blocks[other]) > 0 {
			return nil, invalid(other, "%s cannot be used together with sql; move it to an audit of its own", other)
		}
	}
	query, err := subquery(config.Query(attrSQL))
	if err != nil {
		return nil, err
	}
	return []audit.Check{{Name: attrSQL, Query: query}}, nil
}

// subquery makes the author's SQL fit between brackets, by cutting off the
// semicolons and comments at its end. It refuses what would not stay inside.
func subquery(query sqltext.Query) (sqltext.Query, error) {
	code := sqltext.Code(query.Tokens())
	for len(code) > 0 && code[len(code)-1].Is(";") {
		code = code[:len(code)-1]
	}
	if len(code) == 0 {
		return nil, invalid(attrSQL, "sql is empty; write a query that returns one row for each violation")
	}
	last := code[len(code)-1]
	switch {
	case last.Kind == sqltext.Unclosed:
		return nil, invalid(attrSQL, "sql has a quote or comment that is never closed")
	case slices.ContainsFunc(code, func(t sqltext.Token) bool { return t.Is(";") }):
		return nil, invalid(attrSQL, "sql has more than one statement; give each query an audit of its own")
	case slices.ContainsFunc(code, func(t sqltext.Token) bool { return t.Depth < 0 }):
		return nil, invalid(attrSQL, "sql closes a bracket that it never opened")
	}
	return prefix(query, last.Offset+len(last.Text)), nil
}

// prefix returns the parts that spell the first length bytes of query.
func prefix(query sqltext.Query, length int) sqltext.Query {
	var kept sqltext.Query
	for _, part := range query {
		if length <= 0 {
			break
		}
		width := len(sqltext.Query{part}.String())
		part.Text = part.Text[:min(length, len(part.Text))]
		kept = append(kept, part)
		length -= width
	}
	return kept
}

// surround returns query between two pieces of SQL.
func surround(before string, query sqltext.Query, after string) sqltext.Query {
	return slices.Concat(sqltext.Text(before), query, sqltext.Text(after))
}

func invalid(attribute, format string, args ...any) error {
	return fault.New(fault.Invalid, format, args...).At(attribute)
}
