package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// TableOf returns the table of a model whose query gives these columns.
func TableOf(node *graph.Node, result []warehouse.Column) warehouse.Table {
	m := node.Model
	table := warehouse.Table{
		Name: node.Relation, Columns: slices.Clone(result), Engine: m.Engine,
		OrderBy: m.OrderBy, PartitionBy: m.PartitionBy, TTL: m.TTL, Settings: settings(m.Settings),
	}
	for _, declared := range m.Columns {
		if i := slices.Index(warehouse.ColumnNames(result), declared.Name); i >= 0 {
			column := &table.Columns[i]
			column.Type, column.Codec, column.Comment = cmp.Or(declared.Type, column.Type), declared.Codec, declared.Comment
		}
	}
	for _, index := range m.Indexes {
		table.Indexes = append(table.Indexes, warehouse.Index(index))
	}
	return table
}

func settings(declared []schema.Setting) []warehouse.Setting {
	var converted []warehouse.Setting
	for _, setting := range declared {
		converted = append(converted, warehouse.Setting{Name: setting.Name, Value: setting.Value})
	}
	return converted
}

// anonymous identifies a table's definition apart from its name.
func anonymous(table warehouse.Table) string {
	table.Name = warehouse.Name{}
	return graph.Digest(fmt.Sprintf("%#v", table))
}

func (d *draft) checkColumns(node *graph.Node, result []warehouse.Column) bool {
	names, ok := warehouse.ColumnNames(result), true
	for i, name := range names {
		if slices.Index(names, name) < i {
			ok = false
			d.report(finding.Error(finding.BadSQL, "%s returns the column %q twice", node, name).
				At(node.Model.SQL.Location).Because("Remove one, or give it another name."))
		}
	}
	for _, column := range node.Model.Columns {
		if !slices.Contains(names, column.Name) {
			ok = false
			d.report(finding.Error(finding.BadTable, "the query of %s returns no column %q", node, column.Name).At(column.Location).
				Because("A column block refines a column of the result. %s", schema.Suggest(column.Name, names)))
		}
	}
	return ok
}

// checkTable reports a table that the warehouse rejects.
func (d *draft) checkTable(ctx context.Context, node *graph.Node, table warehouse.Table, from []warehouse.Column, replay []warehouse.Setting) (ok bool, err error) {
	_, err = d.checked.get(anonymous(table)+fmt.Sprint(from, replay), func() (struct{}, error) {
		return struct{}{}, d.analyzer.Check(ctx, table, from, replay)
	})
	if fault.CodeOf(err) != fault.Rejected {
		return err == nil, err
	}
	attribute := fault.AttributeOf(err)
	d.report(finding.Error(finding.BadTable, "the warehouse rejects the %s of %s", cmp.Or(attribute, "table"), node).
		At(node.Locations().Of(attribute)).Because("%s", err))
	return false, nil
}
