package clickhouse

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

func journalTable(database string) warehouse.Name {
	return warehouse.Name{Database: database, Name: warehouse.MetadataPrefix + "direct_fingerprints"}
}

// Recall implements warehouse.Journal.
func (s *server) Recall(ctx context.Context, database string) ([]warehouse.AppliedSQL, error) {
	sql := "SELECT model, argMax(query, applied_at) FROM " + journalTable(database).String() + " GROUP BY model ORDER BY model"
	var entries []warehouse.AppliedSQL
	err := s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		var entry warehouse.AppliedSQL
		err := rows.Scan(&entry.Model, &entry.SQL)
		entries = append(entries, entry)
		return err
	})
	if fault.CodeOf(err) == fault.NotFound {
		return nil, nil
	}
	return entries, err
}

// Remember implements warehouse.Journal.
func (s *server) Remember(ctx context.Context, database string, entries []warehouse.AppliedSQL) error {
	if len(entries) == 0 {
		return nil
	}
	table := journalTable(database).String()
	return s.execAll(ctx, statement{},
		"CREATE TABLE IF NOT EXISTS "+table+" (model String, query String, applied_at DateTime64(6, 'UTC') DEFAULT now64(6)) "+
			"ENGINE = MergeTree ORDER BY (model, applied_at) "+metadataComment(),
		"INSERT INTO "+table+" (model, query) SETTINGS async_insert = 0 VALUES "+
			list(entries, func(e warehouse.AppliedSQL) string { return "(" + literal(e.Model) + ", " + literal(e.SQL) + ")" }))
}
