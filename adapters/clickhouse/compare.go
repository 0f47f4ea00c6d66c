package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/streambuild/stb/ports/warehouse"
)

// The three sets of rows that a comparison brings together.
const (
	sideHeld    = "_stb_side = 0" // by the table
	sideSettled = "_stb_side = 1" // must be there
	sideTail    = "_stb_side = 2" // may be there
	sideWanted  = "_stb_side != 0"
)

// sampledKeys is how many differences are shown.
const sampledKeys = 5

// Compare implements warehouse.Verifier.
func (s *server) Compare(ctx context.Context, c warehouse.Comparison) (d warehouse.Difference, err error) {
	table := c.Stages[len(c.Stages)-1].Table
	m, err := mergingOf(table)
	if err != nil {
		return d, err
	}
	f, err := s.know(ctx)
	if err != nil {
		return d, err
	}
	source := input(c.Source)
	history, err := s.survey(ctx, source, from(source.Table), c.From.Time, source.mayRepeat())
	if err != nil {
		return d, err
	}
	rows := " FROM (" + allSides(c, history.Repeats) + ") AS " + rowAlias
	settings := settingsClause(f.needed(append(losslessSettings(),
		warehouse.Setting{Name: "enable_shared_storage_snapshot_in_query", Value: "1"},
		// Or a count() of no new rows would pass for a new row.
		warehouse.Setting{Name: "empty_result_for_aggregation_by_empty_set", Value: "1"},
	)), nil)

	var keys []string
	st := statement{sql: m.tally(rows) + settings, database: table.Name.Database, anyType: true}
	err = s.scan(ctx, st, func(rows driver.Rows) error {
		return rows.Scan(&d.Expected, &d.Missing, &d.Extra, &d.Changed, &d.Unsettled, &keys)
	})
	if d.Ignored = m.ignored; err == nil && len(keys) > 0 {
		d.Sample, err = s.collect(ctx, table.Name.Database, m.sample(rows, keys)+settings)
	}
	return d, err
}

// allSides selects the table's columns and the side of each row. The server
// takes its snapshots in the order of the text, so the table stands first: a row
// is in the source before it is in the table, and so cannot seem to be extra.
func allSides(c warehouse.Comparison, repeats bool) string {
	table := c.Stages[len(c.Stages)-1].Table
	held := input{Table: table.Name, Columns: table.Columns, Lineage: c.Lineage}
	var retained []string
	if c.Lineage.Offset != "" {
		retained = append(retained, held.versus(">=", c.Retained))
	}
	settled := input(c.Source).settled(c.Cut)
	sides := []string{held.rowsWhere(retained...), recomputed(c, settled, repeats), recomputed(c, "NOT ("+settled+")", repeats)}
	for i, side := range sides {
		// A row that expires about now may be gone or not.
		sides[i] = fmt.Sprintf("SELECT %d AS _stb_side, %s FROM (%s) AS %s WHERE NOT %s",
			i, selectList(held.allNames()), side, rowAlias, expiredBy(table.TTL, "now() + 60"))
	}
	return strings.Join(sides, "\nUNION ALL\n")
}

// recomputed runs the stages over those of the source's rows that meet a condition.
func recomputed(c warehouse.Comparison, condition string, repeats bool) string {
	in := input(c.Source)
	rows := in.rowsWhere(in.admitted(warehouse.Slice{}, c.From)...)
	if repeats {
		rows = firstLandings(in, rows, rows)
	}
	rows = fmt.Sprintf("SELECT %s FROM (%s) AS %s WHERE %s", selectList(in.visibleTo(c.Stages[0].Query)), rows, rowAlias, condition)
	driver := in.Table
	for _, stage := range c.Stages {
		query := substitute(stage.Query.Trimmed(), map[warehouse.Name]string{driver: rows})
		stored := list(stage.Table.Columns, func(c warehouse.Column) string {
			return "CAST(" + column(c.Name) + ", " + literal(c.Type) + ") AS " + identifier(c.Name)
		})
		rows, driver = "SELECT "+stored+" FROM "+bracketed(query)+" AS "+rowAlias, stage.Table.Name
	}
	return rows
}

// tally groups the rows by key, and counts the keys that differ. A key's
// fingerprint stands in for it, so that memory does not grow with the rows' width.
func (m merging) tally(rows string) string {
	verdicts := "settled AS expected, greatest(settled - held, 0) AS missing, greatest(held - settled - tail, 0) AS extra, 0 AS changed, 0 AS unsettled"
	if m.combines {
		verdicts = "settled > 0 AS expected, NOT agree AND tail > 0 AS unsettled, NOT agree AND tail = 0 AND held = 0 AS missing, " +
			"NOT agree AND tail + settled = 0 AS extra, NOT (agree OR unsettled OR missing OR extra) AS changed"
	}
	return fmt.Sprintf(`SELECT toInt64(sum(expected)), toInt64(sum(missing)), toInt64(sum(extra)), toInt64(sum(changed)), toInt64(sum(unsettled)),
  groupArrayIf(%d)(hex(key), missing + extra + changed > 0)
FROM (SELECT key, %s FROM (
  SELECT _stb_key AS key, _stb_held AS held, _stb_settled AS settled, _stb_tail AS tail, _stb_agree AS agree FROM (
    SELECT %s AS _stb_key, toInt64(countIf(%s)) AS _stb_held, toInt64(countIf(%s)) AS _stb_settled, toInt64(countIf(%s)) AS _stb_tail,
      ifNull(%s, 0) AS _stb_agree%s GROUP BY _stb_key)))`,
		sampledKeys, verdicts, m.fingerprint(), sideHeld, sideSettled, sideTail, strings.Join(append([]string{"1"}, m.agreements...), " AND "), rows)
}

// sample shows, for each key, what was expected and what was found.
func (m merging) sample(rows string, keys []string) string {
	// The inner names are numbers, so that none shadows a column that an aggregate reads.
	var inner, outer []string
	for i, c := range slices.Concat(m.keys, m.values) {
		if i < len(m.keys) {
			c.expression = "any(" + c.expression + ")"
		}
		inner = append(inner, fmt.Sprintf("%s AS _stb_%d", c.expression, i))
		outer = append(outer, fmt.Sprintf("_stb_%d AS %s", i, identifier(c.name)))
	}
	return fmt.Sprintf("SELECT if(_stb_found, 'found', 'expected') AS _side, %s FROM (SELECT hex(%s) AS _stb_key, %s AS _stb_found, %s%s "+
		"WHERE _stb_key IN (%s) GROUP BY _stb_key, _stb_found) ORDER BY _stb_key, _stb_found",
		strings.Join(outer, ", "), m.fingerprint(), sideHeld, strings.Join(inner, ", "), rows, list(keys, literal))
}
