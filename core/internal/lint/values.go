package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// origin is an expression and where it stands: in which model, and how many SELECTs deep.
type origin struct {
	node  *graph.Node
	depth int
	value expression
}

// resolve follows a column one step towards the source: to its alias, an inner
// SELECT or the driver. It fails at a source.
func (l *Linter) resolve(from origin, name string) (origin, bool) {
	stream := l.stream(from.node)
	if from.depth >= len(stream) {
		return origin{}, false
	}
	// Inside the definition of an alias, its own name means the column.
	if defined := stream[from.depth].defined(name); defined != nil && !overlaps(defined, from.value) {
		return origin{from.node, from.depth, defined}, true
	}
	column := parseExpression(sqltext.QuoteIdentifier(name))
	if from.depth+1 < len(stream) {
		return origin{from.node, from.depth + 1, column}, true
	}
	return origin{from.node.Driver, 0, column}, true
}

// overlaps reports whether inner is a part of outer, in the same text.
func overlaps(outer, inner expression) bool {
	return len(inner) > 0 && slices.Contains(outer, inner[0])
}

// maxSteps ends a walk through aliases and models.
const maxSteps = 12

// derivesFrom reports whether an expression, or one that it is computed from, passes a test.
func (l *Linter) derivesFrom(from origin, test func(origin) bool, steps int) bool {
	return test(from) || steps < maxSteps && slices.ContainsFunc(from.value.columns(), func(name string) bool {
		next, ok := l.resolve(from, name)
		return ok && l.derivesFrom(next, test, steps+1)
	})
}

var (
	// textOfMessage gives whatever text a message has at some place.
	textOfMessage = regexp.MustCompile(`^(JSONExtract(String|Raw)|(simpleJSON|visitParam)Extract(String|Raw)|JSON_(VALUE|QUERY)|extract|regexpExtract|extractURLParameter)$`)
	// reshapesText gives text that is as unchecked as its first argument.
	reshapesText = regexp.MustCompile(`^(?i:substr|substring|left|right|trim\w*|lower|upper|replace\w*|assumeNotNull|toString)$`)
	isString     = regexp.MustCompile(`^(?:LowCardinality\(|Nullable\()*String\)*$`).MatchString
)

// isText reports whether an expression is known to be text from the stream.
func (l *Linter) isText(from origin, steps int) bool {
	e := from.value
	if c, ok := e.outermost(); ok {
		switch {
		case textOfMessage.MatchString(c.name.Text):
			return len(c.arguments) > 1 // EXTRACT(DAY FROM t) has one
		case reshapesText.MatchString(c.name.Text) && len(c.arguments) > 0:
			return l.isText(origin{from.node, from.depth, c.arguments[0]}, steps)
		}
		return false
	}
	if e.token(len(e) - 1).Is("]") {
		return strings.HasPrefix(e[0].Text, "splitBy") || e[0].Is("message_headers")
	}
	name, ok := e.column()
	if !ok || steps == maxSteps {
		return false
	}
	next, ok := l.resolve(from, name)
	if !ok {
		return isString(l.typeOf(from.node, name))
	}
	if typ := l.typeOf(next.node, name); next.node != from.node && typ != "" && !isString(typ) {
		return false
	}
	return l.isText(next, steps+1)
}

const parsedTypes = `U?Int\d+|Float\d+|Decimal\d*|Date(?:32|Time|Time64)?|UUID|IPv[46]`

var (
	throwingParser = regexp.MustCompile(`^(to(?:` + parsedTypes + `)|parseDateTime(?:32|64)?(?:BestEffort(?:US)?|InJodaSyntax)?)$`)
	parsedType     = regexp.MustCompile(`^(?:` + parsedTypes + `|Enum\d*)\b`)
	validator      = regexp.MustCompile(`^(match|is[A-Z]\w*|\w+Or(Null|Zero|Default))$`)
)

func (s *subject) checkParses() {
	for depth, sel := range s.selections {
		if slices.ContainsFunc(s.selections[depth:], (*selection).validates) {
			continue
		}
		for _, p := range sel.code.parses() {
			if !s.isText(origin{s.node, depth, p.text}, 0) || sel.code.isConditional(p.start) {
				continue
			}
			harm := "fails the whole batch, which is then retried for ever: the source stalls, and other models get its rows again and again"
			if s.node.Driver.Kind == graph.Adopted {
				harm = "fails its writer's whole insert, and every later replay"
			}
			s.warn(s.at(p.token), fmt.Sprintf("parses text with %s, which throws if it is malformed", p.token.Text), "One bad message %s. Use %s.", harm, p.safe)
		}
	}
}

// validates reports whether the selection's WHERE may keep malformed text out.
func (s *selection) validates() bool {
	where := s.clauses["WHERE"]
	return slices.ContainsFunc(where, isWord("REGEXP")) || slices.ContainsFunc(where.calls(), func(c call) bool { return validator.MatchString(c.name.Text) })
}

// parse is a conversion that throws on malformed text.
type parse struct {
	token sqltext.Token
	start int
	text  expression
	safe  string
}

func (e expression) parses() (parses []parse) {
	const safeCast = "accurateCastOrNull or accurateCastOrDefault"
	calls := e.calls()
	for _, c := range calls {
		if len(c.arguments) == 0 {
			continue
		}
		text := expression(c.arguments[0])
		switch as := slices.IndexFunc(text, func(t sqltext.Token) bool { return t.Is("AS") && t.Depth == text[0].Depth }); {
		case throwingParser.MatchString(c.name.Text):
			parses = append(parses, parse{c.name, c.start, text, fmt.Sprintf("%sOrNull or %[1]sOrZero", c.name.Text)})
		case !c.name.Is("CAST") && !c.name.Is("accurateCast"):
		case as >= 0 && parsedType.MatchString(text.token(as+1).Text):
			parses = append(parses, parse{c.name, c.start, text[:as], safeCast})
		case len(c.arguments) == 2 && parsedType.MatchString(expression(c.arguments[1]).token(0).Value()):
			parses = append(parses, parse{c.name, c.start, text, safeCast})
		}
	}
	for i := 1; i+2 < len(e); i++ {
		if !e[i].Is(":") || !e[i+1].Is(":") || !parsedType.MatchString(e[i+2].Text) {
			continue
		}
		start := i - 1
		if n := slices.IndexFunc(calls, func(c call) bool { return c.end == i }); n >= 0 {
			start = calls[n].start
		}
		parses = append(parses, parse{e[i+2], start, e[start:i], safeCast})
	}
	return parses
}

// isConditional reports whether a token stands in a branch, which runs only for the rows that take it.
func (e expression) isConditional(i int) bool {
	cases := 0
	for _, token := range e[:i] {
		if token.Is("CASE") {
			cases++
		} else if token.Is("END") {
			cases--
		}
	}
	return cases > 0 || slices.ContainsFunc(e.calls(), func(c call) bool {
		isBranching := c.name.Is("if") || c.name.Is("multiIf")
		return isBranching && len(c.arguments) > 0 && c.start+2+len(c.arguments[0]) < i && i < c.end
	})
}

var (
	clockFunction  = regexp.MustCompile(`^((?i:now|today|curdate|current_timestamp|current_date|utc_?timestamp)|now64|yesterday|nowInBlock\w*)$`)
	randomFunction = regexp.MustCompile(`^((?i:rand)|rand(32|64|[A-Z]\w*|om[A-Z]\w*)|generate(UUID\w*|ULID|SnowflakeID|SerialID))$`)
)

func isUnstable(c call) bool {
	return clockFunction.MatchString(c.name.Text) || randomFunction.MatchString(c.name.Text)
}

func (s *subject) checkStability() {
	for _, c := range expression(s.code).calls() {
		if !isUnstable(c) {
			continue
		}
		fix := "Derive the value from the row, as with cityHash64 of its key."
		if clockFunction.MatchString(c.name.Text) {
			fix = "Use the row's own time, such as " + warehouse.ColumnLandedAt + ", or move the call into a view."
		}
		s.warn(s.at(c.name), fmt.Sprintf("calls %s(), which gives another value on each replay", c.name.Text), "Every rebuild changes rows that were long settled. %s", fix)
	}
}

func (s *subject) checkTables() {
	code := expression(s.code)
	for i, token := range code {
		before := code.token(i - 1)
		isJoin := before.Is("JOIN") && !code.token(i-2).Is("ARRAY")
		if !token.IsIdentifier() || !isJoin && !before.Is("FROM") && !before.Is("IN") {
			continue
		}
		name := warehouse.Name{Database: s.Graph.Database(), Name: token.Value()}
		if code.token(i + 1).Is(".") {
			name, token = warehouse.Name{Database: token.Value(), Name: code.token(i + 2).Value()}, code.token(i+2)
		}
		meant := s.Graph.Owner(name)
		if meant == nil || meant.Relation != name || code.defines(name.Name) {
			continue
		}
		reference := strings.TrimPrefix(string(meant.Kind), "adopted_") + "." + meant.Name
		if s.node.Kind == graph.Model {
			reference = "reference(" + reference + ")"
		}
		s.warn(s.at(token), fmt.Sprintf("names the table of %s directly", meant),
			"stb cannot see that it depends on it, so it may be built first, or filled while %s is empty. Write ${%s}.", name.Name, reference)
	}
}

// defines reports whether a name is that of a WITH clause or an alias.
func (e expression) defines(name string) bool {
	for i, token := range e {
		if token.Value() == name && (e.token(i-1).Is("AS") || e.token(i+1).Is("AS") && e.token(i+2).Is("(")) {
			return true
		}
	}
	return false
}
