// Package trial runs a project's test blocks. It builds the models in a scratch
// database, sends the given rows through their materialized views, and compares
// what they hold after merging.
package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Status is how a test ended.
type Status string

// The endings.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	Broken Status = "error" // it could not run
)

// Report is the outcome of some tests.
type Report struct {
	Project string   `json:"project"`
	Passed  bool     `json:"passed"`
	Tests   []Result `json:"tests"`
}

// Result is the outcome of one test.
type Result struct {
	Name     string          `json:"name"`
	Status   Status          `json:"status"`
	Seconds  float64         `json:"seconds"`
	Error    string          `json:"error,omitempty"`
	Diffs    []Diff          `json:"diffs"`
	Location schema.Location `json:"location"`
}

// Warehouse is what tests need of the warehouse.
type Warehouse interface {
	warehouse.Catalog
	warehouse.Analyzer
	warehouse.Executor
	warehouse.Locker
	warehouse.Monitor
}

// Runner runs tests.
type Runner struct {
	Graph     *graph.Graph
	Warehouse Warehouse
	NewOwner  func() warehouse.Owner
	Now       func() time.Time
}

// Select returns the named tests, or all.
func Select(all []*schema.Test, names []string) ([]*schema.Test, error) {
	var known []string
	for _, test := range all {
		known = append(known, test.Name)
	}
	var findings finding.List
	for _, name := range names {
		if !slices.Contains(known, name) {
			findings.Add(finding.Error(finding.BadSelector, "there is no test %q", name).Because("%s", schema.Suggest(name, known)))
		}
	}
	unnamed := func(test *schema.Test) bool { return len(names) > 0 && !slices.Contains(names, test.Name) }
	return slices.DeleteFunc(slices.Clone(all), unnamed), findings.Err()
}

// Run runs tests side by side. One that fails or breaks is a result, not an error.
func (r Runner) Run(ctx context.Context, tests []*schema.Test) ([]Result, error) {
	live, err := catalog.Read(ctx, r.Warehouse, r.Graph)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(tests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * max(1, live.Server.Cores))
	for i, test := range tests {
		group.Go(func() (err error) {
			results[i], err = r.run(ctx, test, live)
			return err
		})
	}
	return results, group.Wait()
}

func (r Runner) run(ctx context.Context, test *schema.Test, live *catalog.Catalog) (Result, error) {
	began, owner := r.Now(), r.NewOwner()
	s := &stage{
		Warehouse: r.Warehouse, test: test, owner: owner.ID, graph: relocated(r.Graph, warehouse.MetadataPrefix+"test_"+owner.ID),
		tables:  make(map[*graph.Node]warehouse.Table),
		adopted: func(name string) *warehouse.Relation { return live.Relation(r.Graph.Node(name).Relation) },
	}
	result := Result{Name: test.Name, Status: Passed, Diffs: []Diff{}, Location: test.Location}
	err := r.Warehouse.Claim(ctx, s.graph.Database(), owner)
	if err == nil {
		var diffs []Diff
		diffs, err = s.perform(ctx)
		result.Diffs = append(result.Diffs, diffs...)
	}
	leftover := s.do(context.WithoutCancel(ctx), warehouse.DropScratch{Database: s.graph.Database()})
	result.Seconds = r.Now().Sub(began).Seconds()

	if code := fault.CodeOf(err); code == fault.Rejected || code == fault.NotFound || code == fault.Invalid {
		result.Status, result.Error, err = Broken, s.withoutDatabase(err.Error()), nil
	} else if len(result.Diffs) > 0 {
		result.Status = Failed
	}
	if err := errors.Join(err, leftover); err != nil {
		return result, fmt.Errorf("test %q: %w", test.Name, err)
	}
	return result, nil
}

// relocated compiles the project again with every relation, adopted ones too, in one database.
func relocated(g *graph.Graph, database string) *graph.Graph {
	project := *g.Project
	project.Target.Database, project.Sources = database, nil
	var taken []string
	for _, declared := range g.Project.Sources {
		source := *declared
		if source.Database = database; source.Plugin == nil {
			if slices.Contains(taken, source.Table) || declared.Database != g.Database() && g.Owner(warehouse.Name{Database: g.Database(), Name: source.Table}) != nil {
				source.Table = "adopted__" + source.Name
			}
			taken = append(taken, source.Table)
		}
		project.Sources = append(project.Sources, &source)
	}
	moved, _ := graph.Compile(&project) // it has compiled once
	return moved
}
