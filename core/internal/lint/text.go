package lint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/sqltext"
)

// form says whether a value is unchecked text from the stream, and how it holds that.
type form int

const (
	noText form = iota // or not known to be
	text
	nullableText
	texts // an array or a map
)

var (
	// textOfMessage gives whatever text a message has at some place.
	textOfMessage = regexp.MustCompile(`^(JSONExtract(String|Raw)|(simpleJSON|visitParam)Extract(String|Raw)|JSON_(VALUE|QUERY)|extract|regexpExtract|extractURLParameter)$`)
	// reshapesText gives text that is as unchecked as its first argument.
	reshapesText = regexp.MustCompile(`^(?i:substr|substring|left|right|trim\w*|lower|upper|replace\w*|toString|nullIf|toNullable|assumeNotNull|ifNull|coalesce)$`)
	validator    = regexp.MustCompile(`^(match|isValidJSON|JSONType|isIPv[46]String|\w+Or(Null|Zero|Default))$`)
)

func formOfType(typ string) form {
	name, arguments := sqltext.Call(typ)
	if name == "String" {
		return text
	}
	if len(arguments) == 0 {
		return noText
	}
	switch inner := formOfType(arguments[len(arguments)-1]); {
	case name == "LowCardinality":
		return inner
	case name == "Nullable" && inner == text:
		return nullableText
	case (name == "Array" || name == "Map") && inner == text:
		return texts
	default:
		return noText
	}
}

// maxSteps ends a walk through aliases and models.
const maxSteps = 12

// formOf follows an expression back to the source. Text that a WHERE has tested on the way is noText.
func (l *Linter) formOf(from origin, steps int) form {
	e, stream := from.value, l.stream(from.node)[from.depth:]
	if len(e) == 0 || steps == maxSteps || slices.ContainsFunc(stream, func(s *selection) bool { return s.validates(e) }) {
		return noText
	}
	elementOf := func(array expression) form {
		if l.formOf(from.with(array), steps+1) == texts {
			return text
		}
		return noText
	}
	if c, ok := e.outermost(); ok {
		return formOfCall(c, func(argument expression) form { return l.formOf(from.with(argument), steps) })
	}
	if last := len(e) - 1; e[last].Is("]") {
		return elementOf(e[:e.opening(last)])
	}
	name, ok := e.column()
	if !ok {
		return noText
	}
	next, ok := l.resolve(from, name)
	if !ok {
		return formOfType(l.typeOf(from.node, name))
	}
	if array, isParameter := stream[0].code.rangeOf(e[0]); isParameter {
		return elementOf(array)
	}
	found := l.formOf(next, steps+1)
	if typ := l.typeOf(next.node, name); next.node != from.node && typ != "" && found != noText {
		return formOfType(typ)
	}
	return found
}

func formOfCall(c call, formOf func(expression) form) form {
	if len(c.arguments) == 0 {
		return noText
	}
	first, last := expression(c.arguments[0]), expression(c.arguments[len(c.arguments)-1])
	switch name := c.name.Text; {
	case textOfMessage.MatchString(name) && len(c.arguments) > 1: // EXTRACT(DAY FROM t) has one
		return text
	case name == "JSONExtract":
		return formOfType(last.token(0).Value())
	case name == "JSONExtractArrayRaw",
		strings.HasPrefix(name, "splitBy") && slices.ContainsFunc(c.arguments, func(a []sqltext.Token) bool { return formOf(a) != noText }):
		return texts
	case !reshapesText.MatchString(name):
		return noText
	}
	switch inner := formOf(first); {
	case inner == noText || inner == texts:
		return noText
	case c.name.Is("nullIf") || c.name.Is("toNullable"):
		return nullableText
	case c.name.Is("assumeNotNull"), (c.name.Is("ifNull") || c.name.Is("coalesce")) && last.token(0).Kind == sqltext.String:
		return text
	default:
		return inner
	}
}

// rangeOf returns the array that a name ranges over, if it is a parameter of a lambda around it.
func (e expression) rangeOf(name sqltext.Token) (array expression, isParameter bool) {
	for _, c := range slices.Backward(e.calls()) {
		if len(c.arguments) < 2 || !slices.Contains(c.arguments[0], name) {
			continue
		}
		lambda := expression(c.arguments[0])
		arrow := slices.IndexFunc(lambda, isWord("-"))
		if arrow < 0 || !lambda.token(arrow+1).Is(">") || lambda[arrow].Depth != lambda[0].Depth {
			continue
		}
		if n := slices.Index(lambda[:arrow].columns(), name.Value()); n >= 0 && n+1 < len(c.arguments) {
			return c.arguments[n+1], true
		}
	}
	return nil, false
}

// validates reports whether the selection's WHERE may keep malformed values of e out.
func (s *selection) validates(e expression) bool {
	where := s.clauses["WHERE"]
	for i, token := range where {
		if (token.Is("REGEXP") || token.Is("IN") || token.Is("=")) && s.standsFor(where[where.operandBefore(i):i], e, 0) {
			return true
		}
	}
	return s.hasValidator(where, e, 0)
}

// hasValidator reports whether a condition tests e, itself or through an alias.
func (s *selection) hasValidator(condition, e expression, depth int) bool {
	return slices.ContainsFunc(condition.calls(), func(c call) bool {
		return validator.MatchString(c.name.Text) && len(c.arguments) > 0 && s.standsFor(c.arguments[0], e, 0)
	}) || depth < maxAliasDepth && slices.ContainsFunc(condition.columns(), func(name string) bool {
		defined := s.defined(name)
		return !overlaps(defined, condition) && s.hasValidator(defined, e, depth+1)
	})
}

// standsFor reports whether tested is e, apart from aliases and reshaping.
func (s *selection) standsFor(tested, e expression, depth int) bool {
	if len(tested) == 0 || depth == maxAliasDepth {
		return false
	}
	if name, isColumn := tested.column(); isColumn {
		other, _ := e.column()
		return name == other || s.standsFor(s.defined(name), e, depth+1)
	}
	c, ok := tested.outermost()
	return tested.equals(e) || ok && reshapesText.MatchString(c.name.Text) && len(c.arguments) > 0 && s.standsFor(c.arguments[0], e, depth+1)
}
