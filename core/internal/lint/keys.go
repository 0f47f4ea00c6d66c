package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/sqltext"
)

// keys returns the expressions that two rows must share to be merged.
func (s *subject) keys() (keys []expression) {
	for _, key := range append([]string{s.node.Model.PartitionBy}, s.node.Model.OrderBy...) {
		keys = append(keys, partsOfKey(parseExpression(key))...)
	}
	return keys
}

// partsOfKey takes tuples apart, and hashes, which keep their arguments apart just as well.
func partsOfKey(key expression) (parts []expression) {
	entries := sqltext.Items(key)
	c, isCall := key.outermost()
	switch last := key.token(len(key) - 1); {
	case len(entries) != 1:
	case last.Is("DESC") || last.Is("ASC"):
		entries[0] = key[:len(key)-1]
	case key[0].Is("(") && len(sqltext.Inside(key, 0)) == len(key)-2:
		entries[0] = sqltext.Inside(key, 0)
	case isCall && (c.name.Is("tuple") || strings.Contains(c.name.Text, "Hash")):
		entries = c.arguments
	default:
		return []expression{key}
	}
	for _, entry := range entries {
		parts = append(parts, partsOfKey(entry)...)
	}
	return parts
}

// isKey reports whether merges keep an item's values apart.
func (s *subject) isKey(it item) bool {
	return s.isKeyColumn(it.name) || slices.ContainsFunc(s.keys(), it.value.equals)
}

func (s *subject) isKeyColumn(name string) bool {
	return slices.Contains(s.node.Model.OrderBy, name) || slices.ContainsFunc(s.keys(), func(key expression) bool {
		column, _ := key.column()
		return column == name
	})
}

// followsFromKey reports whether rows of one key have one value of an item.
func (s *subject) followsFromKey(it item, sel *selection) bool {
	keys := s.keys()
	for _, other := range sel.items {
		if s.isKeyColumn(other.name) {
			keys = append(keys, other.value)
		}
	}
	return !s.isSummed(it.name) && sel.follows(it.value, keys, 0)
}

// follows reports whether e is computed from the keys alone.
func (s *selection) follows(e expression, keys []expression, depth int) bool {
	return slices.ContainsFunc(keys, e.isFixedBy) || depth < maxAliasDepth && !slices.ContainsFunc(e.columns(), func(name string) bool {
		defined := s.defined(name)
		isKey := slices.ContainsFunc(keys, func(key expression) bool {
			column, _ := key.column()
			return column == name
		})
		return !isKey && (defined == nil || overlaps(defined, e) || !s.follows(defined, keys, depth+1))
	})
}

func (s *subject) checkKeys() {
	var reported []string
	combines := s.engine == summing || s.engine == aggregating
	// A replacing engine is meant to lose rows, unless they are the results of different groups.
	i := slices.IndexFunc(s.selections, (*selection).groups)
	if i >= 0 && (combines || s.engine == replacing && len(s.selections[i].code.aggregates()) > 0) {
		reported = s.checkGroupKeys(s.selections[i])
	}
	if combines {
		reported = s.checkKeyExpressions(reported)
	}
	if combines && i < 0 {
		s.checkLabels(reported)
	}
}

func (s *subject) checkGroupKeys(sel *selection) (reported []string) {
	at := s.node.Locations().Of("order_by")
	for _, it := range sel.groupKeys() {
		isVersion := s.engine == replacing && slices.Contains(s.engineArguments, it.name)
		if s.reachesTable(it, sel) && !s.isKey(it) && !s.followsFromKey(it, sel) && !isVersion {
			reported = append(reported, it.name)
			s.warn(at, fmt.Sprintf("groups by %q, which is not in its sorting key", it.name),
				"A merge makes one row of those that differ only in %s. Add it to order_by, or take it out of the query.", it.name)
		}
	}
	for _, it := range sel.items {
		if s.isKeyColumn(it.name) && sel.isAggregate(it.value, 0) {
			s.warn(at, fmt.Sprintf("has the aggregate %q in its sorting key", it.name),
				"Each block gives it another value, so the rows of one group never merge. Order by the GROUP BY keys alone.")
		}
	}
	return reported
}

func (s *subject) checkKeyExpressions(reported []string) []string {
	at := s.node.Locations().Of("order_by")
	for _, key := range s.node.Model.OrderBy {
		for _, name := range sqltext.Identifiers(key) {
			selected := slices.ContainsFunc(s.selections[0].items, func(it item) bool { return it.name == name }) || s.typeOf(s.node, name) != ""
			if selected && !s.isKeyColumn(name) && !slices.Contains(reported, name) {
				reported = append(reported, name)
				s.warn(at, fmt.Sprintf("stores %q, and is ordered by only %s", name, key),
					"A merge keeps one %s of those with the same %s, and loses the others. Select the expression as a column, and order by that.", name, key)
			}
		}
	}
	return reported
}

var isLabel = regexp.MustCompile(`^(?:LowCardinality\(|Nullable\()*(?:String|FixedString|Enum|UUID|IPv|Date)`).MatchString

// checkLabels finds, where no GROUP BY says what the keys are, the columns that a merge neither keeps apart nor combines.
func (s *subject) checkLabels(reported []string) {
	for _, it := range s.storedItems() {
		typ, form := s.typeOf(s.node, it.name), s.formOf(origin{s.node, it.depth, it.value}, 0)
		isLost := isLabel(typ) || typ == "" && (form == text || form == nullableText)
		if isLost && !strings.HasPrefix(it.name, "_replay_") && !slices.Contains(reported, it.name) &&
			!s.isKey(it.item) && !s.followsFromKey(it.item, s.selections[it.depth]) {
			s.warn(s.node.Locations().Of("order_by"), fmt.Sprintf("stores %q, which is neither combined nor in its sorting key", it.name),
				"A merge makes one row of those that differ only in %s. Add it to order_by, or take it out of the query.", it.name)
		}
	}
}
