package clickhouse

import (
	"context"
	"errors"
	"fmt"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/warehouse"
)

// throwsTable records the views that threw on a delivery. The server keeps such
// errors for its own consumers, and for nobody else's inserts.
func throwsTable(database string) warehouse.Name {
	return warehouse.Name{Database: database, Name: warehouse.MetadataPrefix + "landing_errors"}
}

// recordThrow notes a failed delivery, if a view was the cause, with the views that may now lack its rows.
func (s *server) recordThrow(ctx context.Context, landing warehouse.Name, failure error) error {
	exception, ok := errors.AsType[*ch.Exception](failure)
	if !ok {
		return nil
	}
	_, feed := readThrow(exception.Message)
	if feed.IsZero() {
		return nil
	}
	table := throwsTable(landing.Database)
	return s.execAll(ctx, statement{},
		"CREATE TABLE IF NOT EXISTS "+table.String()+" (landing String, at DateTime, message String, thrower UUID, views Array(UUID)) "+
			"ENGINE = MergeTree ORDER BY at "+metadataComment(),
		fmt.Sprintf("INSERT INTO %s SELECT %s, now(), %s, (SELECT any(uuid) FROM system.tables WHERE %s), groupArray(uuid) FROM system.tables WHERE %s",
			table, literal(landing.Name), literal(exception.Message), isNamed(feed), viewsOn(landing)))
}

// isNamed and viewsOn are conditions on system.tables.
func isNamed(name warehouse.Name) string {
	return "database = " + literal(name.Database) + " AND name = " + literal(name.Name)
}

func viewsOn(table warehouse.Name) string {
	return fmt.Sprintf("database = %s AND NOT startsWith(name, %s) AND name IN (SELECT arrayJoin(dependencies_table) FROM system.tables WHERE %s)",
		literal(table.Database), literal(warehouse.MetadataPrefix), isNamed(table))
}

// landingErrors returns the recorded errors of which some view has not been rebuilt since.
func (s *server) landingErrors(ctx context.Context, database string) (found []warehouse.ConsumerError, _ error) {
	table := throwsTable(database)
	if exists, err := s.findMetadata(ctx, table); !exists || err != nil {
		return nil, err
	}
	sql := fmt.Sprintf("WITH (SELECT groupArray(uuid) FROM system.tables WHERE database = %s) AS live "+
		"SELECT landing, at, message, has(live, thrower)::Bool AS outstanding FROM %s WHERE outstanding OR hasAny(views, live) "+
		"ORDER BY at DESC LIMIT 10 BY landing", literal(database), table)
	err := s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		var e warehouse.ConsumerError
		err := rows.Scan(&e.Consumer, &e.At, &e.Message, &e.Outstanding)
		e.Message, e.Feed = readThrow(e.Message)
		e.At = e.At.UTC()
		found = append(found, e)
		return err
	})
	return found, err
}
