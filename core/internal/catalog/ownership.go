package catalog

import "github.com/streambuild/stb/ports/warehouse"

// Ownerships returns the ledger's entries for a run that led from c to a later
// catalog: a tombstone for each generation that went, and an entry for each that came.
func (c *Catalog) Ownerships(later *Catalog, run string) (entries []warehouse.Ownership) {
	enter := func(r *warehouse.Relation, other *Catalog, dropped bool) {
		if twin := other.Relation(r.Name); c.IsOurs(r) && (twin == nil || twin.Generation != r.Generation) {
			entries = append(entries, ownership(r, run, dropped))
		}
	}
	for i := range c.Relations {
		enter(&c.Relations[i], later, true)
	}
	for i := range later.Relations {
		if c.graph.Owner(later.Relations[i].Name) != nil {
			enter(&later.Relations[i], c, false)
		}
	}
	return entries
}

// Unrecorded returns the entries that a run which was killed may have left unwritten:
// those of declared relations that bear the project's mark, and are as stb built them.
func (c *Catalog) Unrecorded(ledger []warehouse.Ownership, run string) (entries []warehouse.Ownership) {
	recorded := make(map[string]bool)
	for _, entry := range ledger {
		recorded[entry.Generation] = true
	}
	for i := range c.Relations {
		r := &c.Relations[i]
		if node := c.graph.Owner(r.Name); node != nil && c.IsOurs(r) && !recorded[r.Generation] && r.Mark.Subject == node.Name && !c.wasAltered(node) {
			entries = append(entries, ownership(r, run, false))
		}
	}
	return entries
}

func ownership(r *warehouse.Relation, run string, dropped bool) warehouse.Ownership {
	return warehouse.Ownership{
		Relation: r.Name.Name, Generation: r.Generation, Kind: r.Kind, Project: r.Mark.Project,
		Pipeline: r.Mark.Pipeline, Subject: r.Mark.Subject, Role: r.Mark.Role, Run: run, Dropped: dropped,
	}
}
