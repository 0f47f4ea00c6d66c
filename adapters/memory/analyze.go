package memory

import (
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

var knownEngine = regexp.MustCompile(`^(` +
	`(Replicated|Shared)?(Replacing|Summing|Aggregating|Collapsing|VersionedCollapsing|Coalescing|Graphite)?MergeTree|` +
	`Log|TinyLog|StripeLog|Memory|Null|Set|Join|Buffer|Distributed|EmbeddedRocksDB)$`)

// engineName returns an engine without its arguments.
func engineName(engine string) string {
	name, _, _ := strings.Cut(engine, "(")
	return strings.TrimSpace(name)
}

func (w *World) check(table warehouse.Table) error {
	if name := engineName(table.Engine); !knownEngine.MatchString(name) {
		return fault.New(fault.Rejected, "unknown table engine %q", name).At("engine")
	}
	for _, clause := range []struct{ attribute, sql string }{
		{"order_by", strings.Join(table.OrderBy, ", ")},
		{"partition_by", table.PartitionBy},
		{"ttl", table.TTL},
	} {
		if rejection := w.rejection(clause.sql); rejection != nil {
			return rejection.At(clause.attribute)
		}
	}
	return nil
}

func (w *World) describe(query sqltext.Query, standIns []warehouse.Table) ([]warehouse.Column, error) {
	if rejection := w.rejection(query.String()); rejection != nil {
		return nil, rejection
	}
	columns := []warehouse.Column{{Name: "dummy", Type: "UInt8"}} // as in a SELECT * without FROM
	for i, name := range query.Relations() {
		shape, err := w.shape(name, standIns)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			columns = shape
		}
	}
	if scripted := w.columns.answer(query.String()); len(scripted) > 0 {
		columns = scripted
	}
	return namesAndTypes(columns), nil
}

func (w *World) shape(name warehouse.Name, standIns []warehouse.Table) ([]warehouse.Column, error) {
	if i := slices.IndexFunc(standIns, func(table warehouse.Table) bool { return table.Name == name }); i >= 0 {
		return standIns[i].Columns, nil
	}
	if found := w.relations[name]; found != nil {
		return found.Columns, nil
	}
	return nil, fault.New(fault.Rejected, "unknown table %s", name)
}

func namesAndTypes(columns []warehouse.Column) []warehouse.Column {
	bare := make([]warehouse.Column, len(columns))
	for i, column := range columns {
		bare[i] = warehouse.Column{Name: column.Name, Type: column.Type}
	}
	return bare
}
