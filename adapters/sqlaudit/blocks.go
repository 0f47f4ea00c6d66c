package sqlaudit

import (
	"fmt"
	"slices"
	"time"

	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
)

// The nested blocks of an audit that sets model.
const (
	blockFreshness     = "freshness"
	blockRelationships = "relationships"
)

func nestedBlocks() []plugin.Block {
	return []plugin.Block{
		{Name: blockFreshness, Description: "The newest row must be recent. A table without rows is a violation.", Schema: plugin.Schema{Attributes: []plugin.Attribute{
			{Name: "column", Type: plugin.TypeString, Required: true, Description: "The column that holds each row's time."},
			{Name: "max_age", Type: plugin.TypeString, Required: true, Description: `How old the newest may be, such as "15m" or "36h".`},
		}}},
		{Name: blockRelationships, Repeatable: true, Description: "Each value must exist elsewhere. NULL is accepted.", Schema: plugin.Schema{Attributes: []plugin.Attribute{
			{Name: "column", Type: plugin.TypeString, Required: true, Description: "The column that refers to another table."},
			{Name: "to", Type: plugin.TypeQuery, Required: true, Description: "That table, such as model.customers."},
			{Name: "field", Type: plugin.TypeString, Description: "Its column; by default the one of the same name."},
		}}},
	}
}

func blockChecks(config plugin.Config, model sqltext.Query) (checks []audit.Check, _ error) {
	if block, ok := config.Block(blockFreshness); ok {
		age, err := time.ParseDuration(block.String("max_age"))
		if err != nil || age < time.Second {
			return nil, invalid(blockFreshness+".max_age", `max_age must be a duration of at least a second, in hours, minutes or seconds, such as "15m" or "36h"`)
		}
		column := block.String("column")
		checks = append(checks, audit.Check{Name: checkName(blockFreshness, column), Query: staleness(model, column, age)})
	}
	for _, block := range config.Blocks[blockRelationships] {
		parent, ok := loneReference(block.Query("to"))
		if !ok {
			return nil, invalid(blockRelationships+".to", "to must be one reference without quotes, such as model.customers")
		}
		column, field := block.String("column"), block.String("field")
		if field == "" {
			field = column
		}
		checks = append(checks, audit.Check{Name: checkName(blockRelationships, column), Query: unrelatedRows(model, column, parent, field)})
	}
	return checks, nil
}

// staleness gives one row if the newest is too old, or there is none.
func staleness(model sqltext.Query, column string, age time.Duration) sqltext.Query {
	return surround("SELECT _newest AS newest, dateDiff('second', toDateTime64(_newest, 3, 'UTC'), now()) AS age_seconds FROM (SELECT maxOrNull("+
		sqltext.QuoteIdentifier(column)+") AS _newest FROM ", model, fmt.Sprintf(") WHERE _newest IS NULL OR age_seconds > %d", int64(age.Seconds())))
}

// unrelatedRows qualifies the field, or a misspelt one could be taken for the outer table's column.
func unrelatedRows(model sqltext.Query, column string, parent sqltext.Query, field string) sqltext.Query {
	condition := fmt.Sprintf(" WHERE %[1]s IS NOT NULL AND %[1]s NOT IN (SELECT _parent.%s FROM ", sqltext.QuoteIdentifier(column), sqltext.QuoteIdentifier(field))
	return slices.Concat(surround("SELECT * FROM ", model, condition), parent, sqltext.Text(" AS _parent)"))
}
