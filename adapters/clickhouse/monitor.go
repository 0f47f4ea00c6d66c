package clickhouse

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// Vitals implements warehouse.Monitor.
func (s *server) Vitals(ctx context.Context, database string) (vitals warehouse.Vitals, err error) {
	if err := s.scanOne(ctx, "SELECT now64(6, 'UTC')", &vitals.Now); err != nil {
		return vitals, err
	}
	// A merge makes a new part too, so the first part that held the newest block counts.
	writes := "SELECT table, argMin(modification_time, (-max_block_number, modification_time)) FROM system.parts WHERE database = " +
		literal(database) + " GROUP BY table HAVING sumIf(rows, active) > 0 ORDER BY table"
	err = s.scan(ctx, statement{sql: writes}, func(rows driver.Rows) error {
		var write warehouse.Write
		err := rows.Scan(&write.Table, &write.At)
		write.At = write.At.UTC()
		vitals.Writes = append(vitals.Writes, write)
		return err
	})
	if err != nil {
		return vitals, err
	}
	if vitals.Errors, err = s.consumerErrors(ctx, database); err != nil {
		return vitals, err
	}
	more, err := s.landingErrors(ctx, database)
	vitals.Errors = append(vitals.Errors, more...)
	return vitals, err
}

var (
	throwingView = regexp.MustCompile(`(?i):? ?while pushing to view `)
	// The server adds its own spelling of the expression that threw, a version, and its stack.
	errorBulk = regexp.MustCompile(`(?s):? ?(?:while executing|\(version |Stack trace|\s0\. \S+ @ 0x|\n0\. ).*`)
	errorHead = regexp.MustCompile(`^(?:Code: \d+\. )?DB::Exception: |^\[thrd:[^\]]*\]: `)
)

// readThrow returns the gist of an error, and the view that threw it, if one did. Of a chain of views, that is named first.
func readThrow(text string) (message string, feed warehouse.Name) {
	if parts := throwingView.Split(text, 2); len(parts) == 2 {
		text = parts[0]
		feed, _ = dottedName(parseDefinition(parts[1]))
	}
	return shortened(errorBulk.ReplaceAllString(errorHead.ReplaceAllString(text, ""), "")), feed
}

func (s *server) consumerErrors(ctx context.Context, database string) ([]warehouse.ConsumerError, error) {
	sql := "SELECT table, at, text, (at > last_commit_time)::Bool FROM system.kafka_consumers " +
		"ARRAY JOIN exceptions.time AS at, exceptions.text AS text WHERE database = " + literal(database) + " ORDER BY at DESC"
	var found []warehouse.ConsumerError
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

// CountExpired implements warehouse.Monitor.
func (s *server) CountExpired(ctx context.Context, table warehouse.Name, ttl string) (count int64, err error) {
	err = s.scanOne(ctx, "SELECT toInt64(count()) FROM "+table.String()+" WHERE "+expiredBy(ttl, "now()"), &count)
	return count, err
}

// expiredBy is true of the rows that a TTL will have deleted at some time. Its other rules delete nothing.
func expiredBy(ttl, when string) string {
	expired := []string{"0"}
	for _, rule := range sqltext.Items(parseDefinition(ttl)) {
		clauses := definition(rule)
		if clauses.clause("TO") != nil || clauses.clause("RECOMPRESS") != nil || clauses.clause("GROUP") != nil {
			continue
		}
		condition := "(" + leadingExpression(sqltext.Spell(rule), "DELETE", "WHERE") + ") <= " + when
		if filter := clauses.clause("WHERE"); filter != nil {
			condition += " AND (" + sqltext.Spell(filter) + ")"
		}
		expired = append(expired, condition)
	}
	return "(" + strings.Join(expired, " OR ") + ")"
}

// Peek implements warehouse.Monitor.
func (s *server) Peek(ctx context.Context, peek warehouse.Peek) (all warehouse.Rows, err error) {
	columns, err := s.columnsOf(ctx, statement{sql: "SELECT * FROM " + peek.Table.String(), anyType: true})
	if err != nil {
		return all, err
	}
	in := input{Table: peek.Table, Columns: columns}
	if len(peek.Columns) == 0 {
		peek.Columns = in.allNames()
	}
	if i := slices.IndexFunc(peek.Columns, func(name string) bool { return in.typeOf(name) == "" }); i >= 0 {
		return all, fault.New(fault.Rejected, "%s has no column %q", peek.Table, peek.Columns[i])
	}
	sql := "SELECT " + list(peek.Columns, func(name string) string {
		if strings.HasPrefix(in.typeOf(name), "AggregateFunction(") {
			return "finalizeAggregation(" + column(name) + ") AS " + identifier(name)
		}
		return selectList([]string{name})
	}) + from(peek.Table)
	if len(peek.Newest) > 0 {
		sql += " ORDER BY " + list(peek.Newest, func(name string) string { return column(name) + " DESC" })
	}
	return s.collect(ctx, peek.Table.Database, fmt.Sprint(sql, " LIMIT ", peek.Limit))
}

// collect returns the whole of a small result, as text.
func (s *server) collect(ctx context.Context, database, sql string) (all warehouse.Rows, err error) {
	err = s.Query(ctx, database, sqltext.Text(sql), func(batch warehouse.Rows) error {
		all.Columns, all.Values = batch.Columns, append(all.Values, batch.Values...)
		return nil
	})
	return all, err
}
