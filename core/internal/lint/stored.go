package lint

import "slices"

// stored is an item that becomes a column, and the depth of its selection.
type stored struct {
	item
	depth int
}

// storedItems returns each column's item in the innermost selection that has it.
func (s *subject) storedItems() (all []stored) {
	for depth, sel := range slices.Backward(s.selections) {
		for _, it := range sel.items {
			if it.name != "" && s.reachesTable(it, sel) && !slices.ContainsFunc(all, func(other stored) bool { return other.name == it.name }) {
				all = append(all, stored{it, depth})
			}
		}
	}
	return all
}

// reachesTable reports whether the selections around sel pass an item on as it is.
func (s *subject) reachesTable(it item, sel *selection) bool {
	passes := func(o item) bool {
		// An EXCEPT or a COLUMNS may leave it out, which only the table's columns show.
		return o.name == it.name || o.name == "" && (o.value[len(o.value)-1].Is("*") || s.typeOf(s.node, it.name) != "")
	}
	return !slices.ContainsFunc(s.selections[:slices.Index(s.selections, sel)], func(outer *selection) bool {
		return outer.groups() || outer.defined(it.name) != nil || !slices.ContainsFunc(outer.items, passes)
	})
}
