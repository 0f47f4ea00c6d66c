package lint

import (
	"fmt"
	"regexp"

	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

var (
	clockFunction  = regexp.MustCompile(`^((?i:now|today|curdate|current_timestamp|current_date|localtimestamp|utc_?timestamp)|now64|yesterday|nowInBlock\w*)$`)
	randomFunction = regexp.MustCompile(`^((?i:rand)|rand(32|64|[A-Z]\w*|om[A-Z]\w*)|generate(UUID\w*|ULID|SnowflakeID|SerialID))$`)
	// clockKeyword needs no brackets.
	clockKeyword = regexp.MustCompile(`^(?i:current_timestamp|current_date|localtimestamp)$`)
)

// unstableCalls returns the names of the calls that give another value each time.
func (l *Linter) unstableCalls(in origin) (names []sqltext.Token) {
	for i, token := range in.value {
		isCalled := in.value.token(i + 1).Is("(")
		isKeyword := !isCalled && clockKeyword.MatchString(token.Text) && !in.value.token(i-1).Is(".") && !l.isColumn(in, token.Text)
		if isKeyword || isCalled && (clockFunction.MatchString(token.Text) || randomFunction.MatchString(token.Text)) {
			names = append(names, token)
		}
	}
	return names
}

// isColumn reports whether a query or an input is known to give a name to a column.
func (l *Linter) isColumn(in origin, name string) bool {
	return in.value.defines(name) || l.derivesFrom(in.with(parseExpression(name)), func(o origin) bool {
		column, _ := o.value.column()
		return column != name || o.node != in.node && l.typeOf(o.node, name) != ""
	})
}

func (s *subject) checkStability() {
	for _, name := range s.unstableCalls(origin{s.node, 0, s.code}) {
		fix := "Derive the value from the row, as with cityHash64 of its key."
		if clockFunction.MatchString(name.Text) {
			fix = "Use the row's own time, such as " + warehouse.ColumnLandedAt + ", or move the call into a view."
		}
		s.warn(s.at(name), fmt.Sprintf("calls %s(), which gives another value on each replay", name.Text), "Every rebuild changes rows that were long settled. %s", fix)
	}
}
