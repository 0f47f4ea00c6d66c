package lint

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/sqltext"
)

const parsedTypes = `U?Int\d+|Float\d+|Decimal\d*|Date(?:32|Time|Time64)?|UUID|IPv[46]`

var (
	throwingParser = regexp.MustCompile(`^(to(?:` + parsedTypes + `)|parseDateTime(?:32|64)?(?:BestEffort(?:US)?|InJodaSyntax)?)$`)
	parsedType     = regexp.MustCompile(`^(?:` + parsedTypes + `|Enum\d*|Bool|JSON)\b`)
	parserAliases  = map[string]string{"DATE": "toDate", "TIMESTAMP": "toDateTime64"}
)

func (s *subject) checkParses() {
	for depth, sel := range s.selections {
		for _, p := range sel.code.parses() {
			form := s.formOf(origin{s.node, depth, p.text}, 0)
			if throws := form == text || form == nullableText && !p.givesNull; !throws || sel.code.isConditional(p.start) {
				continue
			}
			s.warn(s.at(p.token), fmt.Sprintf("parses text with %s, which throws if it is malformed", p.token.Text), "One bad message %s. Use %s.", s.harmOfThrowing(), p.safe)
		}
	}
}

func (s *subject) harmOfThrowing() string {
	if s.node.Origin().Kind == graph.Adopted {
		return "fails its writer's whole insert, and every later replay"
	}
	return "fails the whole batch, which is then retried for ever: the source stalls, and other models get its rows again and again"
}

// parse is a conversion that throws on malformed text.
type parse struct {
	token sqltext.Token
	start int
	text  expression
	safe  string
	// givesNull is true if malformed text gives NULL where it is Nullable.
	givesNull bool
}

func (e expression) parses() (parses []parse) {
	cast := func(token sqltext.Token, start int, text expression, typ string) {
		switch parsedType.FindString(typ) {
		case "":
		case "JSON":
			parses = append(parses, parse{token, start, text, "a WHERE that keeps the rows whose JSONType is 'Object'", false})
		default:
			parses = append(parses, parse{token, start, text, "accurateCastOrNull or accurateCastOrDefault", false})
		}
	}
	for _, c := range e.calls() {
		if len(c.arguments) == 0 {
			continue
		}
		text, name := expression(c.arguments[0]), cmp.Or(parserAliases[strings.ToUpper(c.name.Text)], c.name.Text)
		switch as := slices.IndexFunc(text, func(t sqltext.Token) bool { return t.Is("AS") && t.Depth == text[0].Depth }); {
		case throwingParser.MatchString(name):
			givesNull := strings.HasPrefix(name, "to") && name != "toDateTime64"
			parses = append(parses, parse{c.name, c.start, text, fmt.Sprintf("%sOrNull or %[1]sOrZero", name), givesNull})
		case !c.name.Is("CAST") && !c.name.Is("accurateCast"):
		case as >= 0:
			cast(c.name, c.start, text[:as], text.token(as+1).Text)
		case len(c.arguments) == 2:
			cast(c.name, c.start, text, expression(c.arguments[1]).token(0).Value())
		}
	}
	for i := 1; i+2 < len(e); i++ {
		if e[i].Is(":") && e[i+1].Is(":") {
			start := e.operandBefore(i)
			cast(e[i+2], start, e[start:i], e[i+2].Text)
		}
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
