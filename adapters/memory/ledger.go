package memory

import (
	"cmp"
	"context"
	"slices"

	"github.com/streambuild/stb/ports/warehouse"
)

func ledgerName(database string) warehouse.Name {
	return warehouse.Name{Database: database, Name: warehouse.MetadataPrefix + "ownership"}
}

func (p warehousePort) Ownerships(ctx context.Context, database string) ([]warehouse.Ownership, error) {
	return ask(ctx, p.port, "Ownerships", func() ([]warehouse.Ownership, error) {
		ledger := p.world.relations[ledgerName(database)]
		if ledger == nil {
			return nil, nil
		}
		return slices.SortedFunc(slices.Values(ledger.owned), func(a, b warehouse.Ownership) int {
			return cmp.Or(cmp.Compare(a.Relation, b.Relation), cmp.Compare(a.Generation, b.Generation))
		}), nil
	})
}

func (p warehousePort) Own(ctx context.Context, database string, entries []warehouse.Ownership) error {
	return p.do(ctx, "Own", func() error {
		ledger := p.world.relations[ledgerName(database)]
		if ledger == nil && len(entries) > 0 {
			ledger = plainTable(ledgerName(database))
			if err := p.world.create(ledger); err != nil {
				return err
			}
		}
		for _, entry := range entries {
			i := slices.IndexFunc(ledger.owned, func(o warehouse.Ownership) bool {
				return o.Relation == entry.Relation && o.Generation == entry.Generation
			})
			if i < 0 {
				ledger.owned = append(ledger.owned, entry)
			} else if entry.Dropped || !ledger.owned[i].Dropped {
				ledger.owned[i] = entry
			}
		}
		return nil
	})
}
