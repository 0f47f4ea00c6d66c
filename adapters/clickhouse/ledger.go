package clickhouse

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

func ledgerTable(database string) warehouse.Name {
	return warehouse.Name{Database: database, Name: warehouse.MetadataPrefix + "ownership"}
}

const ledgerColumns = "relation, generation, kind, project, pipeline, subject, role, run, dropped"

// findMetadata reports whether one of stb's own tables exists, and refuses a newer format.
func (s *server) findMetadata(ctx context.Context, table warehouse.Name) (exists bool, err error) {
	var comment string
	err = s.scanOne(ctx, "SELECT true, comment FROM system.tables WHERE database = "+literal(table.Database)+" AND name = "+literal(table.Name), &exists, &comment)
	if mark := parseMark(comment); err == nil && mark != nil && mark.Format > 1 {
		err = fault.New(fault.Unsupported, "%s was written by a newer release of stb; upgrade stb", table)
	}
	return exists, err
}

// Ownerships implements warehouse.Ledger.
func (s *server) Ownerships(ctx context.Context, database string) ([]warehouse.Ownership, error) {
	table := ledgerTable(database)
	if exists, err := s.findMetadata(ctx, table); !exists || err != nil {
		return nil, err
	}
	sql := fmt.Sprintf("SELECT %s FROM %s ORDER BY relation, generation, dropped DESC, recorded_at DESC LIMIT 1 BY relation, generation", ledgerColumns, table)
	var entries []warehouse.Ownership
	err := s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		var e warehouse.Ownership
		err := rows.Scan(&e.Relation, &e.Generation, (*string)(&e.Kind), &e.Project, &e.Pipeline, &e.Subject, (*string)(&e.Role), &e.Run, &e.Dropped)
		entries = append(entries, e)
		return err
	})
	return entries, err
}

// Own implements warehouse.Ledger. Rows are only ever added.
func (s *server) Own(ctx context.Context, database string, entries []warehouse.Ownership) error {
	if len(entries) == 0 {
		return nil
	}
	table := ledgerTable(database)
	exists, err := s.findMetadata(ctx, table)
	if err == nil && !exists {
		err = s.exec(ctx, statement{sql: "CREATE TABLE IF NOT EXISTS " + table.String() + " (relation String, generation String, kind String, " +
			"project String, pipeline String, subject String, role String, run String, dropped Bool, recorded_at DateTime64(6, 'UTC') DEFAULT now64(6)) " +
			"ENGINE = MergeTree ORDER BY (relation, generation) " + metadataComment()})
	}
	if err != nil {
		return err
	}
	rows := list(entries, func(e warehouse.Ownership) string {
		texts := []string{e.Relation, e.Generation, string(e.Kind), e.Project, e.Pipeline, e.Subject, string(e.Role), e.Run}
		return fmt.Sprintf("(%s, %t)", list(texts, literal), e.Dropped)
	})
	return s.exec(ctx, statement{sql: fmt.Sprintf("INSERT INTO %s (%s) SETTINGS async_insert = 0 VALUES %s", table, ledgerColumns, rows)})
}
