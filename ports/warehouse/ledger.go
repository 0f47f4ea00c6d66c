package warehouse

import "context"

// Ledger records which generations of relations stb has made and dropped. Only
// destructive operations read it.
type Ledger interface {
	// Ownerships returns one entry for each generation ever recorded, by name and
	// generation. With no ledger it returns none. A ledger of a newer format gives
	// a fault.Unsupported, here and in Own.
	Ownerships(ctx context.Context, database string) ([]Ownership, error)
	// Own adds entries, and creates the ledger if need be. It can be repeated. A
	// generation that has been recorded as dropped stays so.
	Own(ctx context.Context, database string, entries []Ownership) error
}

// Ownership says that stb made one generation of a relation.
type Ownership struct {
	Relation   string
	Generation string
	Kind       Kind
	Project    string
	Pipeline   string
	Subject    string
	Role       Role
	Run        string // that made the entry
	Dropped    bool   // a tombstone
}
