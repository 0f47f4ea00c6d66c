package clickhouse

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/warehouse"
)

// milestone is how far an insert must have come for a wait to end.
type milestone int

const (
	ended milestone = iota
	// routed is when it has found its views and their targets, which it then
	// keeps even if they are dropped.
	routed
)

// routedAfter is when an insert that has written nothing counts as routed, which
// takes it milliseconds. A stuck writer must not hold up a clean-up for ever.
const routedAfter = 2 * time.Second

// drain waits out the two kinds of insert: queries, which system.processes lists
// before they choose their views, and Kafka cycles, which it never lists.
func (s *server) drain(ctx context.Context, tables []warehouse.Name, until milestone) error {
	var inserts []insert
	var consumers []consumer
	err := atOnce(
		func() (err error) { inserts, err = s.runningInserts(ctx); return err },
		func() (err error) { consumers, err = s.consumers(ctx); return err },
	)
	if err != nil || len(inserts)+len(consumers) == 0 {
		return err
	}
	upstream, err := s.upstream(ctx, tables)
	if err != nil {
		return err
	}
	inserts = slices.DeleteFunc(inserts, func(i insert) bool { return !i.table.IsZero() && !upstream[i.table] })
	if err := s.awaitInserts(ctx, inserts, until); err != nil {
		return err
	}
	if !slices.ContainsFunc(consumers, func(c consumer) bool { return upstream[c.table] }) {
		return nil
	}
	if err := s.awaitCycles(ctx, upstream, consumers[0].now, until); err != nil {
		return err
	}
	for _, c := range consumers {
		if upstream[c.table] && until == ended {
			if err := s.awaitRetry(ctx, c.table); err != nil {
				return err
			}
		}
	}
	return nil
}

// insert is a running insert. Clients may reuse a query id, so its age counts too.
type insert struct {
	id      string
	elapsed float64
	writing bool
	table   warehouse.Name // zero if it cannot be told
}

func (s *server) runningInserts(ctx context.Context) ([]insert, error) {
	const sql = "SELECT query_id, elapsed, (written_rows > 0)::Bool, current_database, substring(query, 1, 8192) FROM system.processes " +
		"WHERE query_kind IN ('Insert', 'AsyncInsertFlush')"
	var inserts []insert
	err := s.scan(ctx, statement{sql: sql}, func(rows driver.Rows) error {
		var i insert
		var database, text string
		err := rows.Scan(&i.id, &i.elapsed, &i.writing, &database, &text)
		code := parseDefinition(text)
		if i.table = insertTarget(code, database); !isExport(code) {
			inserts = append(inserts, i)
		}
		return err
	})
	return inserts, err
}

// destination returns an INSERT statement from its table or FUNCTION on.
func destination(insert definition) definition {
	rest := insert.clause("INTO")
	if len(rest) > 0 && rest[0].Is("TABLE") {
		return rest[1:]
	}
	return rest
}

var reachesTables = regexp.MustCompile(`(?i)^(remote|cluster)`)

// isExport reports whether an INSERT writes to a table function that reaches no table of this server.
func isExport(insert definition) bool {
	rest := destination(insert)
	return len(rest) > 2 && rest[0].Is("FUNCTION") && rest[2].Is("(") && !reachesTables.MatchString(rest[1].Value())
}

// insertTarget reads the table from the start of an INSERT statement.
func insertTarget(insert definition, database string) warehouse.Name {
	rest := destination(insert)
	if name, ok := dottedName(rest); ok {
		return name
	}
	if len(rest) < 2 || !rest[0].IsIdentifier() || rest[0].Is("FUNCTION") || rest[1].Is(".") {
		return warehouse.Name{}
	}
	return warehouse.Name{Database: database, Name: rest[0].Value()}
}

func (s *server) awaitInserts(ctx context.Context, awaited []insert, until milestone) error {
	if len(awaited) == 0 {
		return nil
	}
	return poll(ctx, func() (bool, error) {
		running, err := s.runningInserts(ctx)
		awaited = slices.DeleteFunc(running, func(now insert) bool {
			return until == routed && (now.writing || now.elapsed > routedAfter.Seconds()) ||
				!slices.ContainsFunc(awaited, func(then insert) bool { return now.id == then.id && now.elapsed >= then.elapsed })
		})
		return len(awaited) == 0, err
	})
}

// stoppedAfter is how long a consumer must stay unused to count as stopped. One
// look is not enough: a cycle chooses its views just before it takes its consumer.
const stoppedAfter = 2 * time.Second

// awaitCycles waits until each consumer upstream has ended a cycle after since,
// or if being routed is enough, is in the midst of one.
func (s *server) awaitCycles(ctx context.Context, upstream map[warehouse.Name]bool, since time.Time, until milestone) error {
	return poll(ctx, func() (bool, error) {
		consumers, err := s.consumers(ctx)
		awaited := slices.DeleteFunc(consumers, func(c consumer) bool {
			stopped := !c.busy && c.now.Sub(since) > stoppedAfter
			reached := c.released.After(since) || until == routed && c.busy
			return !upstream[c.table] || reached || stopped
		})
		return len(awaited) == 0, cmp.Or(err, refuseStuck(awaited))
	})
}

// upstream returns the tables from which an insert can reach one of the given
// ones, and those themselves.
func (s *server) upstream(ctx context.Context, tables []warehouse.Name) (map[warehouse.Name]bool, error) {
	relations, err := s.linkedRelations(ctx)
	if err != nil {
		return nil, err
	}
	writers := make(map[warehouse.Name][]warehouse.Name)
	for _, r := range relations {
		switch r.Kind {
		case warehouse.KindMaterializedView:
			writers[r.Target] = append(writers[r.Target], r.Trigger, r.Name)
		case warehouse.KindTable: // Distributed and Buffer tables pass inserts on
			for _, behind := range r.Reads {
				writers[behind] = append(writers[behind], r.Name)
			}
		}
	}
	upstream := make(map[warehouse.Name]bool)
	for queue := slices.Clone(tables); len(queue) > 0; queue = queue[1:] {
		if !upstream[queue[0]] {
			upstream[queue[0]] = true
			queue = append(queue, writers[queue[0]]...)
		}
	}
	return upstream, nil
}
