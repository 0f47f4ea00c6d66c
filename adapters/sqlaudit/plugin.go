// Package sqlaudit is the audit plugin "sql". It turns an audit block into
// queries whose rows are violations, and has the warehouse count them.
package sqlaudit

import (
	"context"

	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/plugin"
)

// The attributes of an audit block.
const (
	attrSQL            = "sql"
	attrModel          = "model"
	attrNotNull        = "not_null"
	attrUnique         = "unique"
	attrAcceptedValues = "accepted_values"
)

// Plugin serves `audit "sql"` blocks.
type Plugin struct{}

var _ plugin.Plugin[audit.Audit] = Plugin{}

// Identify says which plugin this is.
func (Plugin) Identify(context.Context) (plugin.Identity, error) {
	return plugin.Identity{
		Kind:    plugin.KindAudit,
		Name:    "sql",
		Summary: "Checks live data with a query, or with rules on a model's columns",
	}, nil
}

// Describe returns the schema of the block.
func (Plugin) Describe(context.Context) (plugin.Schema, error) {
	return plugin.Schema{Blocks: nestedBlocks(), Attributes: []plugin.Attribute{
		{
			Name: attrSQL, Type: plugin.TypeQuery,
			Description: "A query that returns one row for each violation. It excludes the other attributes.",
		},
		{
			Name: attrModel, Type: plugin.TypeQuery,
			Description: "The model, source or view whose columns are checked, such as model.orders.",
		},
		{
			Name: attrNotNull, Type: plugin.TypeStrings,
			Description: "Columns that must hold no NULL. Each row with one is a violation.",
		},
		{
			Name: attrUnique, Type: plugin.TypeStrings,
			Description: "Columns that must, each on its own, hold no value twice. Each repeated value is one violation. NULL may repeat.",
		},
		{
			Name: attrAcceptedValues, Type: plugin.TypeStringLists,
			Description: "For each column, the values that it may hold, read as the column's type. Each row with another is a violation. NULL is accepted.",
		},
	}}, nil
}

// Configure builds the block's checks.
func (Plugin) Configure(_ context.Context, config plugin.Config) (audit.Audit, error) {
	build := columnChecks
	if config.Has(attrSQL) {
		build = queryChecks
	}
	checks, err := build(config)
	if err != nil {
		return nil, err
	}
	return runner{checks: checks}, nil
}
