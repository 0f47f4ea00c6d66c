package lint

import (
	"slices"

	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/sqltext"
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

// derivesFrom reports whether an expression, or one that it is computed from, passes a test.
func (l *Linter) derivesFrom(from origin, test func(origin) bool) bool {
	type place struct {
		node  *graph.Node
		depth int
		first sqltext.Token
	}
	seen := make(map[place]bool) // aliases may share terms, or refer to each other
	var walk func(origin) bool
	walk = func(from origin) bool {
		return test(from) || slices.ContainsFunc(from.value.columns(), func(name string) bool {
			next, ok := l.resolve(from, name)
			at := place{next.node, next.depth, next.value.token(0)}
			if !ok || seen[at] {
				return false
			}
			seen[at] = true
			return walk(next)
		})
	}
	return walk(from)
}

// columnOf returns the origin of one of the subject's own columns.
func (s *subject) columnOf(name string) origin {
	return origin{s.node, 0, parseExpression(sqltext.QuoteIdentifier(name))}
}

// with returns another expression that stands in the same place.
func (o origin) with(value expression) origin { return origin{o.node, o.depth, value} }
