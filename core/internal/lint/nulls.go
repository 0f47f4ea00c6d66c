package lint

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/streambuild/stb/ports/warehouse"
)

var holdsNull = regexp.MustCompile(`^\s*(?:(?:LowCardinality\(|SimpleAggregateFunction\(\w+,)\s*)*(?i:Nullable|Dynamic|Variant)\b`).MatchString

// checkNulls finds a declared type that takes the Nullable from a result. Any WHERE may be what keeps NULL out.
func (s *subject) checkNulls() {
	if s.Result == nil || slices.ContainsFunc(s.selections, func(sel *selection) bool { return sel.clauses["WHERE"] != nil }) {
		return
	}
	for _, c := range s.node.Model.Columns {
		if c.Type != "" && !holdsNull(c.Type) && holdsNull(warehouse.TypeOf(s.Result(s.node), c.Name)) {
			s.warn(c.Location, fmt.Sprintf("declares %s as %s, and its query can give NULL there", c.Name, c.Type),
				"One NULL %s. Make the type Nullable, give a default with ifNull, or leave such rows out with WHERE.", s.harmOfThrowing())
		}
	}
}
