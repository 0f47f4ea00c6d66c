package plan

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/streambuild/stb/core/internal/audits"
	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/lint"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Warehouse is what planning needs of the warehouse. Of the Executor it only renders.
type Warehouse interface {
	warehouse.Catalog
	warehouse.Analyzer
	warehouse.Historian
	warehouse.Journal
	warehouse.Executor
}

// Planner makes plans for one command. It remembers the answers that cannot
// have changed, so that planning again under the lock is quick.
type Planner struct {
	Graph     *graph.Graph
	Warehouse Warehouse
	Source    func(context.Context, *graph.Node) (source.Source, error)
	Audits    []binding.Audit

	described memo[[]warehouse.Column]
	checked   memo[struct{}]
	sources   memo[checkedSource]
	surveys   memo[warehouse.Survey]
}

// draft is one plan in the making.
type draft struct {
	*Planner
	analyzer warehouse.Analyzer
	request  Request
	live     *catalog.Catalog
	closure  *graph.Closure
	audits   []binding.Audit

	mu       sync.Mutex // guards findings and the maps while checks run side by side
	findings finding.List
	landings map[*graph.Node]source.Landing
	shapes   map[*graph.Node]*shape

	waves     [][]*Cutover
	cutoverOf map[*graph.Node]*Cutover // of each root model
	steps     []*Step
	stage     int
}

// Plan makes a plan. A refusal is a schema.Diagnostics.
func (p *Planner) Plan(ctx context.Context, request Request) (*Plan, error) {
	if !request.StartTime.IsZero() && len(request.Select) == 0 {
		return nil, finding.Error(finding.BadStartTime, "--start-time needs a selector").
			Because("It discards the older rows of every model that it rebuilds, so name those with --select.").Err()
	}
	live, err := catalog.Read(ctx, p.Warehouse, p.Graph)
	if err != nil {
		return nil, err
	}
	if err := CheckLayout(live, p.Graph); err != nil {
		return nil, err
	}
	closure, err := p.Graph.Select(request.Select, live.Changed)
	if err != nil {
		return nil, err
	}
	d := &draft{
		Planner: p, analyzer: p.Warehouse, request: request, live: live, closure: closure, audits: audits.Within(p.Audits, closure),
		landings: make(map[*graph.Node]source.Landing), shapes: make(map[*graph.Node]*shape),
		cutoverOf: make(map[*graph.Node]*Cutover),
	}
	// Each phase relies on those before it having found nothing wrong.
	for _, phase := range []func(context.Context) error{d.checkInputs, d.checkDefinitions, d.checkHistory} {
		if err := phase(ctx); err != nil {
			return nil, err
		}
		if err := d.findings.Err(); err != nil {
			return nil, err
		}
	}
	return d.finish(ctx)
}

// checkInputs checks all that the closure reads and does not rebuild.
func (d *draft) checkInputs(ctx context.Context) error {
	d.checkUpstream()
	d.checkStuck()
	err := each(ctx, concurrentChecks, d.closure.Sources, func(ctx context.Context, node *graph.Node) error {
		if node.Kind == graph.Adopted {
			d.checkAdopted(node)
			return nil
		}
		return d.checkManaged(ctx, node)
	})
	d.checkGroups()
	return err
}

// checkDefinitions checks the closure itself, and what is in its way.
func (d *draft) checkDefinitions(ctx context.Context) error {
	// Describing mostly waits for answers, so the sources are measured meanwhile. A failure shows when they are asked for again.
	var measuring sync.WaitGroup
	defer measuring.Wait()
	for _, node := range d.closure.Sources {
		drives := slices.ContainsFunc(node.Outputs, func(m *graph.Node) bool { return m.Driver == node && d.closure.Has(m) })
		if table := d.live.Relation(node.Relation); drives && table != nil && table.Rows > 0 {
			measuring.Go(func() { _, _ = d.measure(ctx, InputOf(node, table.Columns), d.request.StartTime) })
		}
	}
	if err := d.describe(ctx); err != nil {
		return err
	}
	d.checkReplaced()
	d.checkDependants()
	d.lint()
	return nil
}

// lint runs the lints again, now that columns' types and adopted tables' engines are known.
func (d *draft) lint() {
	linter := lint.Linter{Graph: d.Graph, Table: func(node *graph.Node) warehouse.Table {
		if s := d.shapes[node]; s != nil {
			return s.table
		}
		if live := d.live.Relation(node.Relation); live != nil {
			return warehouse.Table{Engine: live.Engine, Columns: live.Columns}
		}
		return warehouse.Table{}
	}, Result: func(node *graph.Node) []warehouse.Column {
		if s := d.shapes[node]; s != nil {
			return s.result
		}
		return nil
	}}
	for _, found := range linter.Check(d.closure.Nodes) {
		if d.request.Strict {
			found.Severity = schema.SeverityError
		}
		d.report(finding.Finding(found))
	}
}

func (d *draft) finish(ctx context.Context) (*Plan, error) {
	d.addSteps()
	project := d.Graph.Project
	plan := &Plan{
		Project: project.Name, Target: project.Target.Name, Database: project.Target.Database,
		Selection: append([]string{}, d.request.Select...), StartTime: d.request.StartTime.UTC(),
		Models: d.models(ctx), Steps: append([]*Step{}, d.steps...), Kept: d.kept(), Orphans: d.orphans(),
		Audits: []string{}, Ingested: []string{}, Warnings: append(schema.Diagnostics{}, d.findings.Sorted()...),
		Catalog: d.live, Closure: d.closure, AuditsToRun: d.audits, Pace: paceOf(d.live.Server, d.request.Parallelism),
	}
	for _, node := range d.closure.Sources {
		if node.Kind == graph.Managed && d.landings[node].Consumer == nil {
			plan.Ingested = append(plan.Ingested, node.Name)
		}
	}
	for _, a := range d.audits {
		plan.Audits = append(plan.Audits, a.Name)
	}
	plan.Fingerprint = plan.fingerprint()
	if d.request.ShowSQL {
		return plan, d.render(ctx, plan)
	}
	return plan, nil
}

func (d *draft) report(findings ...finding.Finding) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.findings.Add(findings...)
}

// rebuiltModels returns the closure without its views.
func (d *draft) rebuiltModels() []*graph.Node {
	return slices.DeleteFunc(slices.Clone(d.closure.Nodes), func(n *graph.Node) bool { return n.Kind != graph.Model })
}

// concurrentChecks is how many small read-only questions are asked at once.
const concurrentChecks = 8

// each calls work for every item, limit at a time, until one fails.
func each[T any](ctx context.Context, limit int, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error { return work(ctx, item) })
	}
	return group.Wait()
}

// memo remembers the successful answer to each question.
type memo[T any] struct {
	mu      sync.Mutex
	answers map[string]*answer[T]
}

type answer[T any] struct {
	mu    sync.Mutex
	known bool
	value T
}

func (m *memo[T]) get(question string, ask func() (T, error)) (T, error) {
	m.mu.Lock()
	if m.answers == nil {
		m.answers = make(map[string]*answer[T])
	}
	a := m.answers[question]
	if a == nil {
		a = new(answer[T])
		m.answers[question] = a
	}
	m.mu.Unlock()

	a.mu.Lock()
	defer a.mu.Unlock()
	var err error
	if !a.known {
		a.value, err = ask()
		a.known = err == nil
	}
	return a.value, err
}
