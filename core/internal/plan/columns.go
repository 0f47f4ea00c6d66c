package plan

import (
	"regexp"
	"strings"

	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

const wrappers = `^(?:LowCardinality\(|Nullable\()*`

// The types that lineage columns may have.
var (
	IsInteger = regexp.MustCompile(wrappers + `U?Int\d+\)*$`).MatchString
	IsTime    = regexp.MustCompile(wrappers + `Date(?:32|Time|Time64)?\b`).MatchString
)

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
	name, arguments := sqltext.Call(engine)
	return name, len(arguments) > 0
}
