package sqlaudit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
)

// columnChecks returns a check for each rule and column of a block that sets model.
func columnChecks(config plugin.Config) ([]audit.Check, error) {
	model, err := modelOf(config)
	if err != nil {
		return nil, err
	}
	accepted := config.StringLists(attrAcceptedValues)
	rules := []struct {
		attribute string
		columns   []string
		query     func(column string) sqltext.Query
	}{
		{attrNotNull, config.Strings(attrNotNull), func(c string) sqltext.Query { return nullRows(model, c) }},
		{attrUnique, config.Strings(attrUnique), func(c string) sqltext.Query { return repeatedValues(model, c) }},
		{attrAcceptedValues, slices.Sorted(maps.Keys(accepted)), func(c string) sqltext.Query { return unacceptedRows(model, c, accepted[c]) }},
	}

	var checks []audit.Check
	for _, rule := range rules {
		for i, column := range rule.columns {
			switch {
			case column == "":
				return nil, invalid(rule.attribute, "%s has an empty column name", rule.attribute)
			case slices.Contains(rule.columns[:i], column):
				return nil, invalid(rule.attribute, "%s lists the column %q twice", rule.attribute, column)
			case rule.attribute == attrAcceptedValues && len(accepted[column]) == 0:
				return nil, invalid(rule.attribute, "%s lists no value for the column %q", rule.attribute, column)
			}
			checks = append(checks, audit.Check{Name: checkName(rule.attribute, column), Query: rule.query(column)})
		}
	}
	more, err := blockChecks(config, model)
	if checks = append(checks, more...); err == nil && len(checks) == 0 {
		err = invalid(attrModel, "the audit checks nothing; add not_null, unique, accepted_values, freshness or relationships")
	}
	return checks, err
}

func checkName(rule, column string) string { return rule + "(" + sqltext.Identifier(column) + ")" }

func modelOf(config plugin.Config) (sqltext.Query, error) {
	if !config.Has(attrModel) {
		return nil, invalid(attrModel, "the audit needs either sql, or model with rules such as not_null")
	}
	model, ok := loneReference(config.Query(attrModel))
	if !ok {
		return nil, invalid(attrModel, "model must be one reference without quotes, such as model.orders")
	}
	return model, nil
}

func loneReference(query sqltext.Query) (sqltext.Query, bool) {
	code := sqltext.Code(query.Tokens())
	if len(code) != 1 || code[0].Kind != sqltext.Reference {
		return nil, false
	}
	return sqltext.Query{{Relation: code[0].Relation}}, true
}

func nullRows(model sqltext.Query, column string) sqltext.Query {
	return surround("SELECT * FROM ", model, " WHERE "+sqltext.QuoteIdentifier(column)+" IS NULL")
}

// repeatedValues gives the count no alias, which could shadow the column.
func repeatedValues(model sqltext.Query, column string) sqltext.Query {
	quoted := sqltext.QuoteIdentifier(column)
	return surround("SELECT "+quoted+", count() FROM ", model,
		fmt.Sprintf(" WHERE %[1]s IS NOT NULL GROUP BY %[1]s HAVING count() > 1", quoted))
}

// unacceptedRows writes every value as a string, which IN reads as the column's
// type: '1.50' matches the decimal 1.5, and a name matches an enum.
func unacceptedRows(model sqltext.Query, column string, values []string) sqltext.Query {
	literals := make([]string, len(values))
	for i, value := range values {
		literals[i] = sqltext.QuoteString(value)
	}
	return surround("SELECT * FROM ", model,
		fmt.Sprintf(" WHERE %[1]s IS NOT NULL AND %[1]s NOT IN (%[2]s)", sqltext.QuoteIdentifier(column), strings.Join(literals, ", ")))
}
