package clickhouse

import (
	"context"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/warehouse"
)

// Gauge implements warehouse.Monitor.
func (s *server) Gauge(ctx context.Context, source warehouse.Input, window time.Duration) (gauge warehouse.Gauge, err error) {
	in := input(source)
	history, err := s.survey(ctx, in, from(in.Table), time.Time{}, in.mayRepeat())
	if gauge.Survey = history.Survey; err != nil {
		return gauge, err
	}
	if history.Repeats {
		rows := in.rowsWhere()
		sql := fmt.Sprintf("SELECT toInt64(sum(n)) FROM (SELECT toInt64(count()) AS n%s UNION ALL SELECT -toInt64(count()) FROM (%s))",
			from(in.Table), firstLandings(in, rows, rows))
		if err := s.scanOne(ctx, sql, &gauge.Repeats); err != nil {
			return gauge, err
		}
	}
	if err := s.addArrivals(ctx, in, window, &gauge); err != nil || !in.mayRepeat() || in.Lineage.Arrival == "" {
		return gauge, err
	}
	if gauge.Spoiled, err = s.spoiledFeeds(ctx, in, gauge.Repeats > 0); err != nil {
		return gauge, err
	}
	b, err := s.findShelf(ctx, in.Table)
	if err == nil && b.tracked {
		gauge.Bookmarks, err = s.readBookmarks(ctx, b)
	}
	return gauge, err
}

// spoiledFeeds dates a view by its definition's file, which has whole seconds.
func (s *server) spoiledFeeds(ctx context.Context, in input, hasRepeats bool) (feeds []warehouse.Name, _ error) {
	spoiled, throws := "0", throwsTable(in.Table.Database)
	if arrival := in.Lineage.Arrival; hasRepeats {
		spoiled = fmt.Sprintf("metadata_modification_time + 1 <= (SELECT max(again) FROM (SELECT max(%s) AS again%s WHERE %s GROUP BY %s HAVING count() > 1))",
			column(arrival), from(in.Table), in.sharesPosition(in.rowsWhere()), in.content(arrival, warehouse.ColumnTimestamp))
	}
	switch exists, err := s.findMetadata(ctx, throws); {
	case err != nil || !exists && !hasRepeats:
		return nil, err
	case exists:
		spoiled += " OR uuid IN (SELECT arrayJoin(views) FROM " + throws.String() + ")"
	}
	sql := fmt.Sprintf("SELECT name FROM system.tables WHERE %s AND (%s) ORDER BY name", viewsOn(in.Table), spoiled)
	err := s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		feeds = append(feeds, warehouse.Name{Database: in.Table.Database})
		return rows.Scan(&feeds[len(feeds)-1].Name)
	})
	return feeds, err
}

func (s *server) addArrivals(ctx context.Context, in input, window time.Duration, gauge *warehouse.Gauge) error {
	name := in.Lineage.Arrival
	if name == "" {
		name = in.Lineage.Time
	}
	if name == "" {
		return nil
	}
	// All that lies outside the window falls into one group, whose minute is NULL.
	now := gauge.Survey.Now
	sql := fmt.Sprintf("SELECT if(at BETWEEN %s AND %s, toStartOfMinute(at), NULL) AS minute, toInt64(count()), max(at) "+
		"FROM (SELECT toDateTime64(assumeNotNull(%[3]s), 3, 'UTC') AS at%s WHERE %[3]s IS NOT NULL) GROUP BY minute ORDER BY minute",
		instant(now.Add(-window).Truncate(time.Minute)), instant(now.Add(time.Minute)), in.time(name), from(in.Table))
	return s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		var start *time.Time
		var count int64
		var last time.Time
		err := rows.Scan(&start, &count, &last)
		if start != nil {
			gauge.Minutes = append(gauge.Minutes, warehouse.Minute{Start: start.UTC(), Rows: count})
		}
		if last.After(gauge.LastArrival) {
			gauge.LastArrival = last.UTC()
		}
		return err
	})
}
