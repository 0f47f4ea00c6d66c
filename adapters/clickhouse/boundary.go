package clickhouse

import (
	"context"
	"fmt"
	"slices"

	"github.com/streambuild/stb/ports/warehouse"
)

// boundary spells the statements of a warehouse.Boundary.
//
// Temporary materialized views write to one table, "seen". Two of them sit on
// the input and record each row with the insert that brought it: one is created
// before the roots' feeds, the other after. A row that the second has seen
// reached every root. For a row that only the first has seen, a view on each
// traced root says whether its insert got there.
type boundary warehouse.Boundary

// The stages at which a row is recorded. A traced root's stage is its own name.
const (
	stageOpened = "opened"
	stageSealed = "sealed"
)

// insertID is the same in all views of one insert, which evaluates a scalar subquery only
// once. Views that run in parallel may race for it, so they go by the query id, though a
// client may use that again. A Kafka cycle has none, and its ids are checked to agree.
const (
	nonce    = "toString(assumeNotNull((SELECT generateUUIDv4())))"
	insertID = "multiIf(initialQueryID() = '', concat('cycle ', " + nonce + "), getSetting('parallel_view_processing'), initialQueryID(), " + nonce + ")"
)

func (b boundary) relation(suffix string) warehouse.Name {
	return warehouse.Name{Database: b.Scratch.Database, Name: b.Scratch.Name + "_" + suffix}
}

func (b boundary) seen() warehouse.Name { return b.relation("seen") }
func (b boundary) tail() warehouse.Name { return b.relation("tail") }

func (b boundary) tracer(i int) warehouse.Name { return b.relation(fmt.Sprint("trace", i)) }

func (b boundary) input() input { return input(b.Input) }

func (b boundary) open() []string {
	seen := warehouse.Table{Name: b.seen(), Engine: "Memory", Columns: []warehouse.Column{
		{Name: "stage", Type: "String"}, {Name: "insert_id", Type: "String"},
		{Name: "fingerprint", Type: "FixedString(16)"}, {Name: "settled", Type: "UInt8"},
	}}
	tail := warehouse.Table{Name: b.tail(), Engine: "MergeTree"}
	for _, c := range b.Input.Columns {
		tail.Columns = append(tail.Columns, warehouse.Column{Name: c.Name, Type: c.Type})
	}
	statements := []string{createTable(seen, metadataComment()), createTable(tail, metadataComment())}
	for i, root := range b.Traced {
		query := fmt.Sprintf("SELECT %s AS stage, %s AS insert_id FROM %s LIMIT 1", literal(root.String()), insertID, root)
		statements = append(statements, createFeed(b.tracer(i), b.seen(), query, metadataComment()))
	}
	return append(statements, b.recorder(stageOpened))
}

func (b boundary) recorder(stage string) string {
	in := b.input()
	query := fmt.Sprintf("SELECT %s AS stage, %s AS insert_id, %s AS fingerprint, %s AS settled%s",
		literal(stage), insertID, in.fingerprint(), in.settled(b.Cut), from(in.Table))
	return createFeed(b.relation(stage), b.seen(), query, metadataComment())
}

func (b boundary) capture(f *facts) string {
	in := b.input()
	return fmt.Sprintf("INSERT INTO %s SELECT %s%s WHERE NOT (%s)%s",
		b.tail(), list(in.allNames(), column), from(in.Table), in.settled(b.Cut), settingsClause(f.needed(losslessSettings()), nil))
}

func (b boundary) close() []string {
	// In reverse, so that whatever a later view records, the first records too.
	views := []warehouse.Name{b.relation(stageSealed)}
	for i := range b.Traced {
		views = append(views, b.tracer(i))
	}
	return []string{"DROP VIEW IF EXISTS " + list(append(views, b.relation(stageOpened)), warehouse.Name.String)}
}

func (b boundary) dropTables() string {
	return "DROP TABLE IF EXISTS " + b.seen().String() + ", " + b.tail().String()
}

// discard waits between the views and the tables. An insert looks up a view and
// then its target, and fails if both were dropped in between.
func (s *server) discard(ctx context.Context, st statement, b boundary) error {
	if err := s.execAll(ctx, st, b.close()...); err != nil {
		return err
	}
	if err := s.drain(ctx, append([]warehouse.Name{b.Input.Table}, b.Traced...), routed); err != nil {
		return err
	}
	return s.execAll(ctx, st, b.dropTables())
}

// recorded selects one column of what was seen at a stage.
func (b boundary) recorded(what, stage string, conditions ...string) string {
	return fmt.Sprintf("(SELECT _seen.%s FROM %s AS _seen%s)", what, b.seen(),
		where(append(conditions, "_seen.stage = "+literal(stage))...))
}

// history selects columns of the settled rows and the tail. If root is given,
// the rows that are known to have reached it live are left out.
func (b boundary) history(names, conditions []string, root warehouse.Name) string {
	in := b.input()
	inTail := slices.Clone(conditions)
	if !root.IsZero() && in.Lineage.Offset != "" {
		inTail = append(inTail, b.notAmong(b.recorded("fingerprint", stageSealed)))
		if slices.Contains(b.Traced, root) {
			// An id that a client used again after the seal proves nothing about its first use.
			inTail = append(inTail, b.notAmong(b.recorded("fingerprint", stageOpened,
				"_seen.insert_id IN "+b.recorded("insert_id", root.String()),
				"_seen.insert_id NOT IN "+b.recorded("insert_id", stageSealed))))
		}
	}
	selection := "SELECT " + selectList(names)
	if in.settled(b.Cut) == "0" { // a small input is all tail
		return selection + from(b.tail()) + where(inTail...)
	}
	return selection + from(in.Table) + where(append([]string{in.settled(b.Cut)}, conditions...)...) +
		"\nUNION ALL\n" + selection + from(b.tail()) + where(inTail...)
}

// notAmong is false only of a row that is known to be one of those recorded.
// A row without an offset may merely look like one.
func (b boundary) notAmong(fingerprints string) string {
	in := b.input()
	condition := in.fingerprint() + " NOT IN " + fingerprints
	if in.isNullable(in.Lineage.Offset) {
		return "(" + in.offset() + " IS NULL OR " + condition + ")"
	}
	return condition
}

// CountSettled implements warehouse.Historian.
func (s *server) CountSettled(ctx context.Context, b warehouse.Boundary) (count int64, err error) {
	err = s.scanOne(ctx, "SELECT toInt64(count())"+from(b.Input.Table)+where(input(b.Input).settled(b.Cut)), &count)
	return count, err
}

// CountUncertain implements warehouse.Historian.
func (s *server) CountUncertain(ctx context.Context, b warehouse.Boundary) (count int64, err error) {
	if quiet, err := s.isQuiet(ctx, boundary(b)); quiet || err != nil {
		return 0, err
	}
	err = s.scanOne(ctx, boundary(b).uncertain(), &count)
	return count, err
}

// isQuiet reports whether no row was inserted while the boundary was open.
func (s *server) isQuiet(ctx context.Context, b boundary) (quiet bool, err error) {
	err = s.scanOne(ctx, "SELECT (count() = 0)::Bool FROM "+b.seen().String(), &quiet)
	return quiet, err
}

func (b boundary) uncertain() string {
	var undecided []string
	if b.Input.Lineage.Offset != "" {
		undecided = append(undecided, "_seen.fingerprint NOT IN "+b.recorded("fingerprint", stageSealed))
	}
	if b.Input.Lineage.Offset != "" && len(b.Traced) > 0 {
		// Tracing decides, unless an id was used again, or the views of a cycle disagreed on its id.
		undecided = append(undecided, fmt.Sprintf(
			"(_seen.insert_id IN %s OR (SELECT count() FROM %s WHERE startsWith(insert_id, 'cycle ') AND insert_id NOT IN %s) > 0)",
			b.recorded("insert_id", stageSealed), b.seen(), b.recorded("insert_id", stageOpened)))
	}
	in := b.input()
	inDoubt := in.fingerprint() + " IN " + b.recorded("fingerprint", stageOpened, undecided...)
	if in.isNullable(in.Lineage.Offset) {
		inDoubt += fmt.Sprintf(" OR %s IS NULL AND %s IN %s", in.offset(), in.fingerprint(), b.recorded("fingerprint", stageOpened))
	}
	return fmt.Sprintf("SELECT toInt64(count() + assumeNotNull((SELECT count() FROM %s)))%s WHERE %s",
		b.recorded("fingerprint", stageOpened, "_seen.settled"), from(b.tail()), inDoubt)
}
