package clickhouse

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streambuild/stb/ports/warehouse"
)

// losslessSettings undo every default and profile under which an INSERT SELECT
// could fail on a long history, leave rows out, or take rows that a view would not.
func losslessSettings() []warehouse.Setting {
	return []warehouse.Setting{
		{Name: "async_insert", Value: "0"},
		{Name: "max_execution_time", Value: "0"},
		{Name: "max_partitions_per_insert_block", Value: "0"},
		{Name: "insert_deduplicate", Value: "0"},
		{Name: "deduplicate_insert", Value: "disable"},
		{Name: "deduplicate_insert_select", Value: "disable"},
		{Name: "deduplicate_blocks_in_dependent_materialized_views", Value: "0"},
		{Name: "materialized_views_ignore_errors", Value: "0"},
		{Name: "insert_null_as_default", Value: "0"},
		{Name: "read_overflow_mode", Value: "throw"},
		{Name: "set_overflow_mode", Value: "throw"},
		{Name: "join_overflow_mode", Value: "throw"},
		{Name: "group_by_overflow_mode", Value: "throw"},
		{Name: "limit", Value: "0"},
		{Name: "offset", Value: "0"},
		{Name: "final", Value: "0"},
	}
}

func replaySettings(op warehouse.Replay, f *facts) []warehouse.Setting {
	threads := strconv.Itoa(max(1, op.Threads))
	pace := []warehouse.Setting{
		{Name: "max_threads", Value: threads},
		{Name: "max_insert_threads", Value: threads},
		{Name: "parallel_view_processing", Value: "1"},
	}
	if op.Ordered {
		pace = []warehouse.Setting{
			{Name: "max_threads", Value: "1"},
			{Name: "max_insert_threads", Value: "1"},
			{Name: "query_plan_remove_redundant_sorting", Value: "0"},
		}
	}
	for name, limit := range map[string]int64{"min_insert_block_size_rows": op.BlockRows, "min_insert_block_size_bytes": op.BlockBytes} {
		if limit > 0 && limit < number(f.settings[name]) {
			pace = append(pace, warehouse.Setting{Name: name, Value: strconv.FormatInt(limit, 10)})
		}
	}
	slices.SortFunc(pace, func(a, b warehouse.Setting) int { return strings.Compare(a.Name, b.Name) })
	ours := slices.DeleteFunc(f.needed(append(losslessSettings(), pace...)), func(s warehouse.Setting) bool {
		return slices.ContainsFunc(op.Settings, func(theirs warehouse.Setting) bool { return theirs.Name == s.Name })
	})
	return append(ours, op.Settings...)
}

// replay filters the input beneath the model's query, where the lineage columns
// are still the input's own, and names the columns that it fills.
func replay(op warehouse.Replay, f *facts) string {
	query := substitute(op.Query.Trimmed(), map[warehouse.Name]string{op.Boundary.Input.Table: replayedRows(op)})
	columns, selected := list(op.Columns, identifier), "*"
	if in := input(op.Boundary.Input); slices.ContainsFunc(in.visibleTo(op.Query), in.isComputed) {
		selected = columns // over a subquery, the query's own `*` takes computed columns too
	}
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s%s", op.Into, columns, selected, bracketed(query), settingsClause(replaySettings(op, f), nil))
}

func replayedRows(op warehouse.Replay) string {
	b := boundary(op.Boundary)
	in := b.input()
	visible := in.visibleTo(op.Query)
	conditions, root := in.admitted(op.Slice, op.From), op.Into
	if op.Quiet {
		root = warehouse.Name{}
	}
	if !op.Repeats && !op.Ordered {
		return b.history(visible, conditions, root)
	}
	rows := b.history(in.allNames(), conditions, root)
	if op.Repeats {
		rows = firstLandings(in, rows, b.history(in.lineageNames(), conditions, warehouse.Name{}))
	}
	sql := fmt.Sprintf("SELECT %s FROM (%s) AS %s", selectList(visible), rows, rowAlias)
	if op.Ordered {
		sql += " ORDER BY " + list(in.order(), column)
	}
	return sql
}

// order lists the columns that say which row came first. A recreated topic
// starts its offsets again, so arrival counts most.
func (in input) order() []string {
	l := in.Lineage
	return slices.DeleteFunc([]string{l.Arrival, l.Offset, l.Time}, func(name string) bool { return name == "" })
}
