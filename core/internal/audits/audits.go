// Package audits chooses the audits that a command runs, and runs them.
package audits

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Within returns the audits whose models are all in the closure. One that reads
// no model belongs only to the whole project.
func Within(all []binding.Audit, closure *graph.Closure) []binding.Audit {
	return slices.DeleteFunc(slices.Clone(all), func(a binding.Audit) bool {
		outside := func(n *graph.Node) bool { return !n.IsSource() && !closure.Has(n) }
		return !closure.Whole && (slices.ContainsFunc(a.Reads, outside) || !slices.ContainsFunc(a.Reads, closure.Has))
	})
}

// Select returns the audits that a selector names, or that read something which
// the other selectors reach. No selector means all.
func Select(all []binding.Audit, g *graph.Graph, selectors []string, changed func(*graph.Node) bool) ([]binding.Audit, error) {
	if len(selectors) == 0 {
		return all, nil
	}
	ofNodes := slices.DeleteFunc(slices.Clone(selectors), func(selector string) bool {
		return g.Node(selector) == nil && slices.ContainsFunc(all, func(a binding.Audit) bool { return a.Name == selector })
	})
	closure, err := g.Select(ofNodes, changed)
	if err != nil {
		return nil, err
	}
	reached := func(n *graph.Node) bool { return !closure.Whole && closure.Has(n) || slices.Contains(ofNodes, n.Name) }
	return slices.DeleteFunc(slices.Clone(all), func(a binding.Audit) bool {
		return !slices.Contains(selectors, a.Name) && !slices.ContainsFunc(a.Reads, reached)
	}), nil
}

// Inputs returns what an audit reads, directly or through views.
func Inputs(a binding.Audit) []*graph.Node {
	inputs := slices.Clone(a.Reads)
	for i := 0; i < len(inputs); i++ {
		for _, edge := range inputs[i].Inputs {
			if inputs[i].Kind == graph.View && !slices.Contains(inputs, edge.From) {
				inputs = append(inputs, edge.From)
			}
		}
	}
	return inputs
}

// Unready returns an input of an audit that is missing or part-filled, or nil.
func Unready(a binding.Audit, live *catalog.Catalog) *graph.Node {
	for _, node := range Inputs(a) {
		if state := live.State(node); state == catalog.Missing || state == catalog.PartFilled {
			return node
		}
	}
	return nil
}

// Status is the verdict on an audit.
type Status string

// The verdicts.
const (
	Passed Status = "passed"
	Warned Status = "warned" // it found violations, or broke, at warning severity
	Failed Status = "failed"
)

// Result is what one audit found.
type Result struct {
	Name       string          `json:"name"`
	Severity   schema.Severity `json:"severity"`
	Status     Status          `json:"status"`
	Violations int64           `json:"violations"`
	Checks     []Check         `json:"checks"`
	Error      string          `json:"error,omitempty"` // why it could not run
	Location   schema.Location `json:"location"`
}

// Check is one question of an audit, with a sample of the rows that fail it.
type Check struct {
	Name       string      `json:"name"`
	Violations int64       `json:"violations"`
	Columns    []string    `json:"columns,omitempty"`
	Sample     [][]*string `json:"sample,omitempty"` // nil is NULL
}

// AnyFailed reports whether the results fail the command.
func AnyFailed(results []Result) bool {
	return slices.ContainsFunc(results, func(r Result) bool { return r.Status == Failed })
}

// Run runs audits side by side. An audit that breaks is a result; only a
// cancellation is an error.
func Run(ctx context.Context, querier warehouse.Querier, database string, audits []binding.Audit, parallelism int) ([]Result, error) {
	results := make([]Result, len(audits))
	var group errgroup.Group
	group.SetLimit(max(1, parallelism))
	for i, a := range audits {
		group.Go(func() error {
			results[i] = run(ctx, a, reader{querier, database})
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, nil
}

func run(ctx context.Context, a binding.Audit, r reader) Result {
	result := Result{Name: a.Name, Severity: a.Severity, Status: Passed, Checks: []Check{}, Location: a.Location}
	findings, err := a.Runner.Run(ctx, r)
	if err != nil {
		result.Error = err.Error()
	}
	for _, f := range findings {
		result.Violations += f.Violations
		check := Check{Name: f.Check, Violations: f.Violations}
		check.Columns, check.Sample = Tabulate(f.Sample)
		result.Checks = append(result.Checks, check)
	}
	if err != nil || result.Violations > 0 {
		result.Status = Failed
		if a.Severity == schema.SeverityWarning {
			result.Status = Warned
		}
	}
	return result
}

// Tabulate returns rows as a report holds them: column names, and texts that are nil for NULL.
func Tabulate(rows warehouse.Rows) (columns []string, values [][]*string) {
	for _, column := range rows.Columns {
		columns = append(columns, column.Name)
	}
	for _, row := range rows.Values {
		texts := make([]*string, len(row))
		for i, cell := range row {
			if !cell.Null {
				texts[i] = &cell.Text
			}
		}
		values = append(values, texts)
	}
	return columns, values
}

// maxReadRows keeps an audit from pulling a whole table into memory.
const maxReadRows = 100_000

// reader is the read-only handle that an audit gets in place of credentials.
type reader struct {
	querier  warehouse.Querier
	database string
}

func (r reader) Read(ctx context.Context, query sqltext.Query) (warehouse.Rows, error) {
	var all warehouse.Rows
	err := r.querier.Query(ctx, r.database, query, func(batch warehouse.Rows) error {
		all.Columns, all.Values = batch.Columns, append(all.Values, batch.Values...)
		if len(all.Values) > maxReadRows {
			return fmt.Errorf("an audit may read at most %d rows with one query; count them in the warehouse", maxReadRows)
		}
		return nil
	})
	return all, err
}
