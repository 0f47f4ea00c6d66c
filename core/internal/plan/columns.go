package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

const wrappers = `^(?:LowCardinality\(|Nullable\()*`

var (
	isInteger = regexp.MustCompile(wrappers + `U?Int\d+\)*$`).MatchString
	isTime    = regexp.MustCompile(wrappers + `Date(?:32|Time|Time64)?\b`).MatchString
)

// typeOf returns a column's type, or "" if there is no such column.
func typeOf(columns []warehouse.Column, name string) string {
	if i := slices.IndexFunc(columns, func(c warehouse.Column) bool { return c.Name == name }); i >= 0 {
		return columns[i].Type
	}
	return ""
}

func columnNames(columns []warehouse.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

func spellColumns(columns []warehouse.Column) string {
	spelled := make([]string, len(columns))
	for i, column := range columns {
		spelled[i] = column.Name + " " + column.Type
	}
	return "(" + strings.Join(spelled, ", ") + ")"
}

// words returns a piece of SQL without its spacing, comments and quotes.
func words(sql string) []string {
	var values []string
	for _, token := range sqltext.Code(sqltext.Tokenize(sql)) {
		values = append(values, token.Value())
	}
	return values
}

// engineOf splits an engine into its name and whether it has arguments.
func engineOf(engine string) (name string, hasArguments bool) {
	parts := words(engine)
	if len(parts) == 0 {
		return "", false
	}
	return parts[0], len(parts) > len([]string{"Name", "(", ")"})
}
