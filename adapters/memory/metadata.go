package memory

import (
	"cmp"
	"slices"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

func lockName(database string) warehouse.Name {
	return warehouse.Name{Database: database, Name: warehouse.MetadataPrefix + "lock"}
}

func journalName(database string) warehouse.Name {
	return warehouse.Name{Database: database, Name: warehouse.MetadataPrefix + "direct_fingerprints"}
}

func (w *World) claim(database string, owner warehouse.Owner) error {
	if holder := w.holder(database); holder != nil {
		return fault.New(fault.Conflict, "database %q is locked by %s", database, holder.ID)
	}
	w.databases[database] = true
	owner.Since = w.now
	lock := plainTable(lockName(database))
	lock.owner = &owner
	return w.create(lock)
}

func (w *World) holder(database string) *warehouse.Owner {
	if lock := w.relations[lockName(database)]; lock != nil && lock.owner != nil {
		return new(*lock.owner)
	}
	return nil
}

func (w *World) release(database, owner string) error {
	if holder := w.holder(database); holder == nil || holder.ID != owner {
		return fault.New(fault.Conflict, "%s does not hold the lock of database %q", owner, database)
	}
	w.remove(lockName(database))
	return nil
}

func (w *World) recall(database string) []warehouse.AppliedSQL {
	journal := w.relations[journalName(database)]
	if journal == nil {
		return nil
	}
	entries := slices.Clone(journal.applied)
	slices.Reverse(entries)
	slices.SortStableFunc(entries, func(a, b warehouse.AppliedSQL) int { return cmp.Compare(a.Model, b.Model) })
	return slices.CompactFunc(entries, func(a, b warehouse.AppliedSQL) bool { return a.Model == b.Model })
}

func (w *World) remember(database string, entries []warehouse.AppliedSQL) error {
	journal := w.relations[journalName(database)]
	if journal == nil {
		journal = plainTable(journalName(database))
		if err := w.create(journal); err != nil {
			return err
		}
	}
	journal.applied = append(journal.applied, entries...)
	return nil
}
