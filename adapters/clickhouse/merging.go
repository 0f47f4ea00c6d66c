package clickhouse

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// merging says what stays the same about a table however its rows are merged.
type merging struct {
	// combines is true if rows of one key become one. Otherwise the whole row is the key.
	combines bool
	keys     []shown
	// values are aggregates that show a key's rows as merged.
	values []shown
	// agreements are aggregates that are true if a key's held and wanted rows come to the same.
	agreements []string
	ignored    []string
}

// shown is an expression and its name for people.
type shown struct{ name, expression string }

func mergingOf(table warehouse.Table) (merging, error) {
	engine, arguments := sqltext.Call(warehouse.Unreplicated(table.Engine))
	m := merging{combines: true}
	for _, key := range table.OrderBy {
		m.keys = append(m.keys, shown{key, "(" + fragment(leadingExpression(keyExpression(table)(key), "ASC", "DESC")) + ")"})
	}
	keyed := slices.Concat(table.OrderBy, sqltext.Identifiers(strings.Join(table.OrderBy, ",")))
	others := slices.DeleteFunc(slices.Clone(table.Columns), func(c warehouse.Column) bool { return slices.Contains(keyed, c.Name) })
	const present = "(countIf(" + sideHeld + ") > 0) = (countIf(" + sideWanted + ") > 0)"

	switch engine {
	case "MergeTree", "Memory", "Log", "TinyLog", "StripeLog":
		return merging{keys: comparableColumns(table.Columns), values: []shown{{"_copies", "count()"}}}, nil
	case "SummingMergeTree":
		// A key whose sums are all zero is removed, so one that is absent agrees with it.
		if m.sum(table, others, sqltext.Identifiers(strings.Join(arguments, ","))); len(m.agreements) == 0 {
			m.agreements = []string{present}
		}
	case "AggregatingMergeTree":
		m.agreements = []string{present}
		for _, c := range others {
			m.aggregate(c)
		}
	case "ReplacingMergeTree":
		m.agreements = []string{present}
		m.replace(table, others, arguments)
	default:
		return m, fault.New(fault.Unsupported, "what the engine %s keeps depends on how its rows were merged", engine)
	}
	return m, nil
}

// Values of these types have more than one binary form.
var looseType = regexp.MustCompile(`\b(JSON|Object|Dynamic)\b`)

func comparableColumns(columns []warehouse.Column) []shown {
	all := make([]shown, len(columns))
	for i, c := range columns {
		switch all[i] = (shown{c.Name, column(c.Name)}); {
		case strings.HasPrefix(c.Type, "AggregateFunction("):
			all[i].expression = "finalizeAggregation(" + column(c.Name) + ")"
		case looseType.MatchString(c.Type):
			all[i].expression = "toString(" + column(c.Name) + ")"
		}
	}
	return all
}

func (m merging) fingerprint() string { return hashOfShown(m.keys) }

func hashOfShown(all []shown) string {
	// The 0 serves a table without a key.
	return "sipHash128(formatRowNoNewline('RowBinary', " + list(append([]shown{{expression: "0"}}, all...), func(s shown) string { return s.expression }) + "))"
}

var summableType = regexp.MustCompile(`^(?:LowCardinality\()?(?:Nullable\()?(?:U?Int\d|Float|Decimal)`)

// sum follows a summing engine, which adds up the listed columns, or with none listed, all numbers.
func (m *merging) sum(table warehouse.Table, columns []warehouse.Column, listed []string) {
	for _, c := range columns {
		summed := summableType.MatchString(c.Type) && !slices.Contains(sqltext.Identifiers(table.PartitionBy), c.Name) &&
			(len(listed) == 0 || slices.Contains(listed, c.Name))
		if summed {
			m.measure(c, "sumWithOverflow", "", "ifNull("+column(c.Name)+", 0)")
		} else {
			m.aggregate(c)
		}
	}
}

// orderless matches the aggregates whose result does not depend on the order or batching of their rows.
var orderless = regexp.MustCompile(`^(?:count|sum|sumWithOverflow|sumKahan|min|max|avg|avgWeighted|uniq|uniqExact|uniqCombined|uniqCombined64|uniqHLL12|` +
	`groupBit(?:And|Or|Xor|map)|(?:sum|min|max)Map|(?:quantiles?|median)Exact)(?:If|Array|Distinct)*$`)

// picksByRank matches the aggregates whose result depends on order only where rows tie.
var picksByRank = regexp.MustCompile(`^argM(?:in|ax)(?:If)?$`)

// tie is true if the two sides picked different rows of one rank. A state does
// not show its rank, but only a tie lets the order of a merge decide its result.
func tie(function, states string) string {
	merged := func(first, second string) string {
		return fmt.Sprintf("ifNull(toString(arrayReduce('%sMerge', [%[1]sMergeStateIf(%s, %s), %[1]sMergeStateIf(%[2]s, %[4]s)])), '')", function, states, first, second)
	}
	return merged(sideHeld, sideWanted) + " != " + merged(sideWanted, sideHeld)
}

// aggregate follows a column that merges by its own type. Any other keeps an arbitrary value.
func (m *merging) aggregate(c warehouse.Column) {
	kind, arguments := sqltext.Call(c.Type)
	if len(arguments) > 1 && arguments[0][0] <= '9' {
		arguments = arguments[1:] // the version of the state
	}
	var function, parameters string
	if len(arguments) > 0 {
		function, _ = sqltext.Call(arguments[0])
		parameters = strings.TrimPrefix(arguments[0], function)
	}
	switch {
	case kind == "AggregateFunction" && picksByRank.MatchString(function):
		m.measure(c, function+"Merge", parameters, column(c.Name))
		m.agreements[len(m.agreements)-1] = "(" + m.agreements[len(m.agreements)-1] + " OR " + tie(function, column(c.Name)) + ")"
	case !orderless.MatchString(function):
		m.ignored = append(m.ignored, c.Name)
	case kind == "AggregateFunction":
		m.measure(c, function+"Merge", parameters, column(c.Name))
	default:
		m.measure(c, function, parameters, column(c.Name))
	}
}

// measure compares one aggregate of each side. A sum of floats depends on its order in the last digits.
func (m *merging) measure(c warehouse.Column, function, parameters, argument string) {
	m.values = append(m.values, shown{c.Name, fmt.Sprintf("%s%s(%s)", function, parameters, argument)})
	of := func(side string) string { return fmt.Sprintf("%sIf%s(%s, %s)", function, parameters, argument, side) }
	held, wanted := of(sideHeld), of(sideWanted)
	agreement := fmt.Sprintf("ifNull(toString(%s), '') = ifNull(toString(%s), '')", held, wanted)
	if strings.Contains(c.Type, "Float") {
		tolerance := "1e-9"
		if strings.Contains(c.Type, "Float32") {
			tolerance = "1e-4"
		}
		number := func(value string) string { return "toFloat64OrNull(toString(" + value + "))" }
		agreement = fmt.Sprintf("(%s OR ifNull(abs(%s - %s) <= %s * greatest(abs(%[3]s), 1), 0))", agreement, number(held), number(wanted), tolerance)
	}
	m.agreements = append(m.agreements, agreement)
}

// replace follows a replacing engine: each row that is held was wanted, and the highest version is held.
func (m *merging) replace(table warehouse.Table, others []warehouse.Column, arguments []string) {
	row, version := hashOfShown(comparableColumns(table.Columns)), "0"
	m.agreements = append(m.agreements, fmt.Sprintf("hasAll(groupUniqArrayIf(%s, %s), groupUniqArrayIf(%[1]s, %[3]s))", row, sideWanted, sideHeld))
	if len(arguments) > 0 {
		version = arguments[0]
		m.agreements = append(m.agreements, fmt.Sprintf("maxIf(%s, %s) = maxIf(%[1]s, %[3]s)", version, sideWanted, sideHeld))
	}
	for _, c := range comparableColumns(others) {
		m.values = append(m.values, shown{c.name, "argMax(" + c.expression + ", " + version + ")"})
	}
}
