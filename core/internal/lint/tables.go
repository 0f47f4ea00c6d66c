package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/warehouse"
)

func (s *subject) checkTables() {
	code := expression(s.code)
	for i, token := range code {
		before := code.token(i - 1)
		isJoin := before.Is("JOIN") && !code.token(i-2).Is("ARRAY") || before.Is(",") && code[:i].endsInFrom()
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

// endsInFrom reports whether the last token stands in a list of tables.
func (e expression) endsInFrom() bool {
	depth := e[len(e)-1].Depth
	for _, token := range slices.Backward(e) {
		if token.Depth < depth || token.Depth == depth && (slices.ContainsFunc(clauseWords, token.Is) || token.Is("ARRAY") || token.Is("USING")) {
			return token.Is("FROM")
		}
	}
	return false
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
