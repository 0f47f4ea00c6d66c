package clickhouse

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

func identifier(name string) string { return sqltext.QuoteIdentifier(name) }

func literal(text string) string { return sqltext.QuoteString(text) }

// instant spells a time so that no zone can move it.
func instant(t time.Time) string {
	return "toDateTime64(" + literal(t.UTC().Format("2006-01-02 15:04:05.000000")) + ", 6, 'UTC')"
}

// list spells each item and joins them with commas.
func list[T any](items []T, spell func(T) string) string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return strings.Join(spelled, ", ")
}

// bracketed puts an author's SQL in brackets that a closing comment cannot swallow.
func bracketed(sql string) string { return "(\n" + strings.TrimRight(sql, " \n") + "\n)" }

// fragment does the same for an engine, key or TTL, adding a line break only if it must.
func fragment(sql string) string {
	if tokens := sqltext.Tokenize(sql); len(tokens) > 0 && tokens[len(tokens)-1].Kind == sqltext.Comment {
		return sql + "\n"
	}
	return sql
}

var numeric = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

// settingsClause spells settings, if there are any. A value that looks like a
// number is written as one, unless its setting is one that holds text.
func settingsClause(settings []warehouse.Setting, holdsText func(name string) bool) string {
	if len(settings) == 0 {
		return ""
	}
	return "\nSETTINGS " + list(settings, func(s warehouse.Setting) string {
		value := literal(s.Value)
		if numeric.MatchString(s.Value) && !s.Secret && (holdsText == nil || !holdsText(s.Name)) {
			value = s.Value
		}
		return sqltext.Identifier(s.Name) + " = " + value
	})
}

var secretSetting = regexp.MustCompile(`(?i)(\w*(?:password|secret)\w* = )'(?:[^'\\]|\\.)*'`)

// hideSecrets masks a consumer's credentials in a statement for the log.
func hideSecrets(sql string) string { return secretSetting.ReplaceAllString(sql, "$1'"+hidden+"'") }

const hidden = "[HIDDEN]"

// Words that can follow a table without being its alias.
var afterTable = strings.Fields(`ALL ANTI ANY ARRAY ASOF CROSS EXCEPT FETCH FINAL FULL GLOBAL GROUP HAVING INNER
	INTERSECT JOIN LEFT LIMIT LOCAL NATURAL OFFSET ON ORDER PASTE PREWHERE QUALIFY RIGHT SAMPLE SELECT SEMI SETTINGS
	UNION USING WHERE WINDOW WITH`)

// substitute returns query with some of its tables replaced by subqueries. A
// subquery takes its table's name as an alias, so that qualified columns still work.
func substitute(query sqltext.Query, subqueries map[warehouse.Name]string) string {
	tokens := query.Tokens()
	code := append(sqltext.Code(tokens), sqltext.Token{})
	replacements := make(map[int]string)
	for i, token := range code {
		subquery, ok := subqueries[token.Relation]
		if !ok || token.Kind != sqltext.Reference {
			continue
		}
		next, name := code[i+1], identifier(token.Relation.Name)
		hasAlias := next.IsIdentifier() && !slices.ContainsFunc(afterTable, next.Is)
		switch {
		case next.Is("."):
			replacements[token.Offset] = name
		case hasAlias || i > 0 && code[i-1].Is("IN"):
			replacements[token.Offset] = "(" + subquery + ")"
		default:
			replacements[token.Offset] = "(" + subquery + ") AS " + name
		}
	}
	var sql strings.Builder
	for _, token := range tokens {
		if replacement, ok := replacements[token.Offset]; ok {
			sql.WriteString(replacement)
		} else {
			sql.WriteString(token.Text)
		}
	}
	return sql.String()
}
