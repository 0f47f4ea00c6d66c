package clickhouse

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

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
