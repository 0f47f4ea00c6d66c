// Package plugin holds what every kind of plugin shares: its identity, the
// schema of its configuration block, and the values decoded from that block.
package plugin

import "context"

// Kind names a port. A plugin's program is called stb-KIND-NAME.
type Kind string

// The kinds of plugin.
const (
	KindWarehouse Kind = "warehouse"
	KindSource    Kind = "source"
	KindStore     Kind = "store"
	KindAudit     Kind = "audit"
)

// Identity says which plugin this is.
type Identity struct {
	Kind    Kind
	Name    string // the first label of its blocks, such as "kafka"
	Version string
	Summary string // one line for `stb plugins`
}

// Plugin makes instances of port T from configuration. One plugin serves every
// block that names it, so its methods must be safe for concurrent use.
type Plugin[T Instance] interface {
	// Identify says which plugin this is.
	Identify(ctx context.Context) (Identity, error)
	// Describe returns the schema of the plugin's block. It never changes.
	Describe(ctx context.Context) (Schema, error)
	// Configure returns an instance for one block, whose values already fit the
	// schema. It connects to nothing and reads nothing, since offline commands
	// call it too. A value that cannot work gives a fault.Invalid.
	Configure(ctx context.Context, config Config) (T, error)
}

// Instance is a configured port.
type Instance interface {
	// Close releases what the instance holds. Closing twice is harmless.
	Close() error
}
