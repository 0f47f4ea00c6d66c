package clickhouse

import (
	"context"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// Check implements warehouse.Analyzer.
func (s *server) Check(ctx context.Context, table warehouse.Table, from []warehouse.Column, replay []warehouse.Setting) error {
	for _, check := range tableChecks(table, from, replay) {
		err := s.exec(ctx, statement{sql: check.sql, anyType: true})
		if code := fault.CodeOf(err); code == fault.Rejected || code == fault.NotFound {
			return fault.New(fault.Rejected, "%s", err).At(check.attribute)
		}
		if err != nil {
			return err
		}
	}
	return s.checkEngine(ctx, engineName(table.Engine))
}

type tableCheck struct{ attribute, sql string }

func tableChecks(table warehouse.Table, from []warehouse.Column, replay []warehouse.Setting) []tableCheck {
	var checks []tableCheck
	evaluate := func(attribute, expressions string, over []warehouse.Column) {
		if expressions != "" {
			checks = append(checks, tableCheck{attribute, "DESCRIBE (SELECT " + expressions + "\nFROM " + empty(over) + ")"})
		}
	}
	retyped := slices.DeleteFunc(slices.Clone(table.Columns), func(c warehouse.Column) bool {
		return !slices.ContainsFunc(from, func(f warehouse.Column) bool { return f.Name == c.Name && f.Type != c.Type })
	})
	evaluate("column", list(retyped, func(c warehouse.Column) string { return "CAST(" + identifier(c.Name) + ", " + literal(c.Type) + ")" }), from)
	evaluate("order_by", list(table.OrderBy, func(key string) string {
		return fragment(leadingExpression(keyExpression(table)(key), "ASC", "DESC"))
	}), table.Columns)
	evaluate("partition_by", table.PartitionBy, table.Columns)
	evaluate("ttl", leadingExpression(table.TTL, ",", "DELETE", "TO", "WHERE", "GROUP", "RECOMPRESS"), table.Columns)
	if len(replay) > 0 {
		checks = append(checks, tableCheck{"replay_settings", "SELECT 1" + settingsClause(replay, nil)})
	}
	return checks
}

// leadingExpression returns sql up to the first of the given words outside brackets.
func leadingExpression(sql string, ends ...string) string {
	for _, token := range sqltext.Tokenize(sql) {
		if token.Depth == 0 && token.Offset > 0 && slices.ContainsFunc(ends, token.Is) {
			return sql[:token.Offset]
		}
	}
	return sql
}

func (s *server) checkEngine(ctx context.Context, name string) error {
	f, err := s.know(ctx)
	switch {
	case err != nil:
		return err
	case slices.Contains([]string{"Merge", "View", "MaterializedView", "Dictionary", "GenerateRandom"}, name):
		return fault.New(fault.Rejected, "a %s table takes no inserts. Use a MergeTree engine, or declare a view", name).At("engine")
	case slices.Contains(f.engines, name) && strings.HasPrefix(name, "Replicated"):
		return s.checkKeeper(ctx, name)
	case slices.Contains(f.engines, name):
		return nil
	}
	var nearest string
	sql := "SELECT name FROM system.table_engines ORDER BY editDistance(lower(name), lower(" + literal(name) + ")), name LIMIT 1"
	if err := s.scanOne(ctx, sql, &nearest); err != nil {
		return err
	}
	return fault.New(fault.Rejected, "unknown table engine %s. Did you mean %q?", name, nearest).At("engine")
}

// checkKeeper makes up for the rehearsal, which tries a replicated table with the plain engine.
func (s *server) checkKeeper(ctx context.Context, engine string) error {
	var configured uint8
	switch err := s.scanOne(ctx, "EXISTS TABLE system.zookeeper", &configured); {
	case fault.CodeOf(err) == fault.Denied:
		return nil
	case err == nil && configured == 0:
		return fault.New(fault.Rejected, "%s needs Keeper, and this server has none. Use %s on this target", engine, warehouse.Unreplicated(engine)).At("engine")
	default:
		return err
	}
}
