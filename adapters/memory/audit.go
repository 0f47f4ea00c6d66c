package memory

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// auditPort finds the violations that the test has scripted.
type auditPort struct {
	port
	checks []audit.Check
}

func newAudit(p port, config plugin.Config) (audit.Audit, error) {
	checks := columnChecks(config)
	switch {
	case config.Has("sql") && (config.Has("model") || len(checks) > 0):
		return nil, invalid("sql", "an audit has either sql or a model with checks, not both")
	case config.Has("sql"):
		checks = []audit.Check{{Name: "sql", Query: config.Query("sql")}}
	case !config.Has("model"):
		return nil, invalid("model", "an audit needs sql, or a model to check")
	case len(checks) == 0:
		return nil, invalid("model", "nothing is checked; add not_null, unique or accepted_values")
	}
	return auditPort{p, checks}, nil
}

func columnChecks(config plugin.Config) []audit.Check {
	var checks []audit.Check
	add := func(kind, column, selected, condition string) {
		checks = append(checks, audit.Check{
			Name:  fmt.Sprintf("%s(%s)", kind, column),
			Query: slices.Concat(sqltext.Text("SELECT "+selected+" FROM "), config.Query("model"), sqltext.Text(" "+condition)),
		})
	}
	for _, column := range config.Strings("not_null") {
		add("not_null", column, "*", "WHERE "+sqltext.QuoteIdentifier(column)+" IS NULL")
	}
	for _, column := range config.Strings("unique") {
		add("unique", column, sqltext.QuoteIdentifier(column), "GROUP BY ALL HAVING count() > 1")
	}
	accepted := config.StringLists("accepted_values")
	for _, column := range slices.Sorted(maps.Keys(accepted)) {
		var literals []string
		for _, value := range accepted[column] {
			literals = append(literals, sqltext.QuoteString(value))
		}
		add("accepted_values", column, "*", "WHERE "+sqltext.QuoteIdentifier(column)+" NOT IN ("+strings.Join(literals, ", ")+")")
	}
	for _, kind := range []string{"freshness", "relationships"} {
		for _, block := range config.Blocks[kind] {
			add(kind, block.String("column"), sqltext.QuoteIdentifier(block.String("column")), "")
		}
	}
	return checks
}

func (p auditPort) Checks(ctx context.Context) ([]audit.Check, error) {
	return ask(ctx, p.port, "Checks", func() ([]audit.Check, error) { return slices.Clone(p.checks), nil })
}

func (p auditPort) Run(ctx context.Context, reader audit.Reader) ([]audit.Finding, error) {
	findings, err := ask(ctx, p.port, "Run", func() ([]audit.Finding, error) { return p.findings(), nil })
	if err != nil {
		return nil, err
	}
	// Reading makes the audit fail as a real one would, when a table is missing.
	for _, check := range p.checks {
		for _, name := range check.Query.Relations() {
			if _, err := reader.Read(ctx, sqltext.Query{{Text: "SELECT count() FROM "}, {Relation: name}}); err != nil {
				return nil, fmt.Errorf("%s: %w", check.Name, err)
			}
		}
	}
	return findings, nil
}

func (p auditPort) findings() []audit.Finding {
	findings := make([]audit.Finding, len(p.checks))
	for i, check := range p.checks {
		violations := p.world.violations.answer(check.Name + "\n" + check.Query.String())
		sample := warehouse.Rows{Columns: []warehouse.Column{{Name: "violation", Type: "UInt64"}}}
		for n := range min(violations, audit.SampleRows) {
			sample.Values = append(sample.Values, []warehouse.Cell{{Text: strconv.FormatInt(n+1, 10)}})
		}
		findings[i] = audit.Finding{Check: check.Name, Violations: violations, Sample: sample}
	}
	return findings
}
