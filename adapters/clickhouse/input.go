package clickhouse

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// input spells expressions over a replay input. Columns are always qualified by
// rowAlias, so that no alias in the author's query can shadow one.
type input warehouse.Input

const rowAlias = "_input"

func column(name string) string { return rowAlias + "." + identifier(name) }

func from(table warehouse.Name) string { return " FROM " + table.String() + " AS " + rowAlias }

// selectList names its columns again, since a qualified one may keep its qualifier.
func selectList(names []string) string {
	return list(names, func(name string) string { return column(name) + " AS " + identifier(name) })
}

func (in input) typeOf(name string) string { return warehouse.TypeOf(in.Columns, name) }

func (in input) names(keep func(warehouse.Column) bool) []string {
	var names []string
	for _, c := range in.Columns {
		if keep(c) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (in input) allNames() []string { return warehouse.ColumnNames(in.Columns) }

func (in input) isComputed(name string) bool {
	return slices.ContainsFunc(in.Columns, func(c warehouse.Column) bool { return c.Name == name && c.Computed })
}

// visibleTo leaves out the computed columns that a query cannot mean, as its `*` would.
func (in input) visibleTo(query sqltext.Query) []string {
	code := sqltext.Code(query.Tokens())
	return in.names(func(c warehouse.Column) bool {
		return !c.Computed || slices.ContainsFunc(code, func(t sqltext.Token) bool {
			return t.IsIdentifier() && (t.Value() == c.Name || t.Is("COLUMNS") || strings.HasPrefix(t.Text, "asterisk_include_"))
		})
	})
}

// rowsWhere selects all columns of the rows that meet the conditions.
func (in input) rowsWhere(conditions ...string) string {
	return "SELECT " + selectList(in.allNames()) + from(in.Table) + where(conditions...)
}

// mayRepeat reports whether a message that landed twice can be told.
func (in input) mayRepeat() bool { return in.Messages && in.Lineage.Offset != "" }

// lineageNames returns the lineage columns, each once.
func (in input) lineageNames() []string {
	l := in.Lineage
	return in.names(func(c warehouse.Column) bool {
		return slices.Contains([]string{l.Partition, l.Offset, l.Time, l.Arrival}, c.Name)
	})
}

func (in input) partition() string {
	if in.Lineage.Partition == "" {
		return "toInt64(0)"
	}
	partition := "toInt64(" + column(in.Lineage.Partition) + ")"
	if in.isNullable(in.Lineage.Partition) {
		return fmt.Sprintf("ifNull(%s, %d)", partition, math.MinInt64)
	}
	return partition
}

func (in input) isNullable(name string) bool { return strings.Contains(in.typeOf(name), "Nullable") }

func (in input) offset() string { return column(in.Lineage.Offset) }

// time reads a time column. A bare date is midnight in UTC, not in the server's zone.
func (in input) time(name string) string {
	if strings.Contains(in.typeOf(name), "DateTime") {
		return column(name)
	}
	return "toDateTime64(" + column(name) + ", 3, 'UTC')"
}

// holds makes a comparison on a nullable column false for NULL, so that it can be negated.
func (in input) holds(name, comparison string) string {
	if in.isNullable(name) {
		return "ifNull(" + comparison + ", 0)"
	}
	return comparison
}

// fewPartitions are spelt as ranges, which a sorting key can answer without reading rows.
const fewPartitions = 16

// versus compares each row's offset with its partition's entry, and is false without one.
func (in input) versus(operator string, positions []warehouse.Position) string {
	if len(positions) == 0 {
		return "0"
	}
	if in.Lineage.Partition == "" {
		return in.holds(in.Lineage.Offset, fmt.Sprintf("%s %s %d", in.offset(), operator, positions[0].Offset))
	}
	if len(positions) <= fewPartitions {
		ranges := make([]string, len(positions))
		for i, p := range positions {
			ranges[i] = fmt.Sprintf("%s = %d AND %s", in.partition(), p.Partition,
				in.holds(in.Lineage.Offset, fmt.Sprintf("%s %s %d", in.offset(), operator, p.Offset)))
		}
		return "(" + strings.Join(ranges, " OR ") + ")"
	}
	partitions := "[" + list(positions, func(p warehouse.Position) string { return strconv.FormatInt(p.Partition, 10) }) + "]::Array(Int64)"
	offsets := "[" + list(positions, func(p warehouse.Position) string { return strconv.FormatInt(p.Offset, 10) }) + "]::Array(Int64)"
	limit := fmt.Sprintf("transform(%s, %s, %s, toInt64(0))", in.partition(), partitions, offsets)
	return fmt.Sprintf("(%s IN %s AND %s)", in.partition(), partitions, in.holds(in.Lineage.Offset, in.offset()+" "+operator+" "+limit))
}

// settled is true on the old side of a cut, and never NULL.
func (in input) settled(cut warehouse.Cut) string {
	name := in.Lineage.Arrival
	if name == "" && in.Lineage.Offset != "" {
		return in.versus("<=", cut.Offsets)
	}
	if name == "" {
		name = in.Lineage.Time
	}
	return in.holds(name, in.time(name)+" < "+instant(cut.Time))
}

// admitted lists the conditions for a row to be in a slice and above a frontier.
func (in input) admitted(slice warehouse.Slice, frontier warehouse.Frontier) []string {
	name, axis := in.Lineage.Offset, in.offset()
	point := func(n int64) string { return strconv.FormatInt(n, 10) }
	if name == "" {
		name, axis = in.Lineage.Time, in.time(in.Lineage.Time)
		point = func(n int64) string { return instant(time.UnixMilli(n)) }
	}
	var conditions []string
	if slice.Through != nil {
		conditions = append(conditions, axis+" <= "+point(*slice.Through))
	}
	if slice.After != nil {
		conditions = append(conditions, "NOT "+in.holds(name, "("+axis+" <= "+point(*slice.After)+")"))
	}
	if frontier.ByOffset {
		conditions = append(conditions, in.versus(">=", frontier.Offsets))
	} else if !frontier.Time.IsZero() {
		conditions = append(conditions, in.time(in.Lineage.Time)+" >= "+instant(frontier.Time))
	}
	return conditions
}

// Values of these types may be stored in another form than they were inserted in.
var unstableType = regexp.MustCompile(`\b(JSON|Object|Dynamic|AggregateFunction|Float32|Float64|BFloat16)\b`)

// fingerprint identifies a row both in an insert and once it is stored.
func (in input) fingerprint() string {
	return hashOf(in.names(func(c warehouse.Column) bool {
		return slices.Contains(in.lineageNames(), c.Name) || !c.Computed && !unstableType.MatchString(c.Type)
	}))
}

// hashOf hashes the binary form of columns, which no time zone changes and no NULL voids.
func hashOf(names []string) string {
	return "sipHash128(formatRowNoNewline('RowBinary', " + list(names, column) + "))"
}

func where(conditions ...string) string {
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}
