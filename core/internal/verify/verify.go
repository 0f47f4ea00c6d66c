// Package verify compares live models with their queries, run afresh from the
// source, while rows keep arriving. It calls a model different only if nothing
// but a fault explains the difference. It changes nothing, and takes no lock.
package verify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/streambuild/stb/core/internal/audits"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/lint"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
)

// Verdict is what was found of one model.
type Verdict string

// The verdicts.
const (
	Equal         Verdict = "equal"
	Different     Verdict = "different"
	NotComparable Verdict = "not_comparable"
)

// Report is the outcome of a verification.
type Report struct {
	Passed bool     `json:"passed"` // no model is different, and not all are absent or out of date
	Models []Result `json:"models"`
}

// Result is the outcome for one model. Its counts are of rows, or of sorting keys if the engine merges rows.
type Result struct {
	Name     string  `json:"name"`
	Status   Verdict `json:"status"`
	Reason   string  `json:"reason,omitempty"` // why it is not comparable
	Expected int64   `json:"expected"`
	Missing  int64   `json:"missing"`
	Extra    int64   `json:"extra"`
	Changed  int64   `json:"changed"`
	// Ignored names the columns of which merges keep an arbitrary value.
	Ignored []string    `json:"ignored_columns,omitempty"`
	Columns []string    `json:"columns,omitempty"`
	Sample  [][]*string `json:"sample,omitempty"` // nil is NULL
}

// Warehouse is what verifying needs of the warehouse. Of the Executor it only drains.
type Warehouse interface {
	warehouse.Catalog
	warehouse.Historian
	warehouse.Verifier
	warehouse.Executor
}

// Verifier runs one verification.
type Verifier struct {
	Graph     *graph.Graph
	Warehouse Warehouse
	// Owner is the name under which it waits for inserts.
	Owner string

	live   *catalog.Catalog
	linter lint.Linter
	marks  map[*graph.Node]*watermark // by source
}

// Verify compares the selected models and all that are downstream of them.
func (v *Verifier) Verify(ctx context.Context, selectors []string) (_ *Report, err error) {
	if v.live, err = catalog.Read(ctx, v.Warehouse, v.Graph); err != nil {
		return nil, err
	}
	closure, err := v.Graph.Select(selectors, v.live.Changed)
	if err != nil {
		return nil, err
	}
	v.linter, v.marks = lint.Linter{Graph: v.Graph}, make(map[*graph.Node]*watermark)
	report := &Report{Passed: true, Models: []Result{}}
	anyLive := false
	for _, node := range closure.Nodes {
		if node.Kind != graph.Model {
			continue
		}
		if reason := v.obstacle(node); reason != "" {
			report.Models = append(report.Models, Result{Name: node.Name, Status: NotComparable, Reason: reason})
			continue
		}
		anyLive = true
		result, err := v.verify(ctx, node)
		if code := fault.CodeOf(err); code == fault.Unsupported || code == fault.Rejected || code == fault.NotFound {
			result = notComparable(err.Error())
		} else if err != nil {
			return nil, fmt.Errorf("verify %s: %w", node, err)
		}
		result.Name = node.Name
		report.Models, report.Passed = append(report.Models, result), report.Passed && result.Status != Different
	}
	report.Passed = report.Passed && (anyLive || len(report.Models) == 0)
	return report, nil
}

func notComparable(reason string) Result { return Result{Status: NotComparable, Reason: reason} }

// attempts bounds the comparisons of one model. An aggregate whose keys are getting
// rows agrees only at a moment when no insert is between the source and the model.
const attempts = 12

func (v *Verifier) verify(ctx context.Context, model *graph.Node) (Result, error) {
	// Such a join gives rows even if none has arrived since the watermark, and those would hide extra ones.
	if i := slices.IndexFunc(model.Chain(), v.linter.RepeatsSideRows); i >= 0 {
		return notComparable(fmt.Sprintf("%s has a RIGHT or FULL JOIN, whose rows depend on how its input was batched", model.Chain()[i])), nil
	}
	suspect := false // a difference counts once it is seen twice running
	reason := "rows kept arriving with positions that belong to the source's history"
	for range attempts {
		mark, err := v.watermark(ctx, model.Origin())
		if err != nil {
			return Result{}, err
		}
		d, err := v.compare(ctx, model, mark)
		switch {
		case err != nil:
			return Result{}, err
		case !d.Proven() && d.Unsettled == 0:
			return resultOf(Equal, d), nil
		case !d.Proven():
			suspect, reason = false, fmt.Sprintf("rows kept arriving for %d of its keys, and all others are equal", d.Unsettled)
			continue
		}
		firm, err := v.isFirm(ctx, mark)
		switch {
		case err != nil:
			return Result{}, err
		case !firm:
			delete(v.marks, model.Origin())
		case suspect:
			return v.conclude(ctx, model, mark, d)
		}
		suspect = firm
	}
	return notComparable(reason), nil
}

func resultOf(verdict Verdict, d warehouse.Difference) Result {
	result := Result{Status: verdict, Expected: d.Expected, Missing: d.Missing, Extra: d.Extra, Changed: d.Changed, Ignored: d.Ignored}
	result.Columns, result.Sample = audits.Tabulate(d.Sample)
	return result
}

// conclude judges a difference that new rows do not explain.
func (v *Verifier) conclude(ctx context.Context, model *graph.Node, mark *watermark, d warehouse.Difference) (Result, error) {
	now, err := catalog.Read(ctx, v.Warehouse, v.Graph)
	if err != nil {
		return Result{}, err
	}
	if now.State(model) != catalog.Live || now.Relation(model.Relation).Generation != v.live.Relation(model.Relation).Generation {
		return notComparable("it was rebuilt meanwhile"), nil
	}
	result := resultOf(Different, d)
	if result.Reason = v.excuse(model, mark, d); result.Reason != "" {
		result.Status = NotComparable
	}
	return result, nil
}

// watermark divides a source's rows into those that have been through every model, and later ones.
type watermark struct {
	boundary warehouse.Boundary
	survey   warehouse.Survey
	settled  int64
}

func (v *Verifier) watermark(ctx context.Context, source *graph.Node) (_ *watermark, err error) {
	if mark := v.marks[source]; mark != nil {
		return mark, nil
	}
	input := plan.InputOf(source, v.live.Relation(source.Relation).Columns)
	mark := &watermark{boundary: warehouse.Boundary{Input: input}}
	if mark.survey, err = v.Warehouse.Survey(ctx, input, time.Time{}); err != nil {
		return nil, err
	}
	mark.boundary.Cut.Time = mark.survey.Now
	for _, p := range mark.survey.Partitions {
		mark.boundary.Cut.Offsets = append(mark.boundary.Cut.Offsets, warehouse.Position{Partition: p.ID, Offset: p.Highest})
	}
	if _, newest := plan.TimeSpan(mark.survey); input.Lineage.Arrival == "" {
		mark.boundary.Cut.Time = newest.Add(time.Microsecond)
	}
	if mark.settled, err = v.Warehouse.CountSettled(ctx, mark.boundary); err != nil {
		return nil, err
	}
	if _, err := v.Warehouse.Execute(ctx, v.Owner, warehouse.Drain{Tables: []warehouse.Name{input.Table}}, nil); err != nil {
		return nil, err
	}
	v.marks[source] = mark
	return mark, nil
}

// isFirm reports whether no row has joined or left the old side of a watermark.
// In a landing table, a row that joins it came with an insert that was waited for.
func (v *Verifier) isFirm(ctx context.Context, mark *watermark) (bool, error) {
	settled, err := v.Warehouse.CountSettled(ctx, mark.boundary)
	return settled == mark.settled || settled > mark.settled && mark.boundary.Input.Lineage.Arrival != "", err
}

func (v *Verifier) compare(ctx context.Context, model *graph.Node, mark *watermark) (warehouse.Difference, error) {
	input := mark.boundary.Input
	c := warehouse.Comparison{Source: input, Cut: mark.boundary.Cut}
	for _, stage := range model.Chain() {
		table := plan.TableOf(stage, nil)
		table.Columns = v.live.Relation(stage.Relation).Columns
		c.Stages = append(c.Stages, warehouse.Stage{Query: stage.Query, Table: table})
	}
	if start := v.live.StartTime(model); !start.IsZero() {
		survey, err := v.Warehouse.Survey(ctx, input, start)
		if err != nil {
			return warehouse.Difference{}, err
		}
		c.From = plan.FrontierOf(model.Origin(), input, start, survey)
	}
	if c.Lineage = v.lineage(model, mark); c.Lineage.Offset != "" {
		for _, p := range mark.survey.Partitions {
			c.Retained = append(c.Retained, warehouse.Position{Partition: p.ID, Offset: p.Lowest})
		}
	}
	return v.Warehouse.Compare(ctx, c)
}

// lineage returns the columns by which a model's rows are matched with what its source retains, if that is needed.
func (v *Verifier) lineage(model *graph.Node, mark *watermark) warehouse.Lineage {
	if !v.mayHaveLostRows(model.Origin(), mark) {
		return warehouse.Lineage{}
	}
	return plan.ComparableLineage(v.live.Relation(model.Relation), model.Origin(), mark.boundary.Input)
}

func (v *Verifier) mayHaveLostRows(source *graph.Node, mark *watermark) bool {
	fromTheStart := mark.boundary.Input.Lineage.Offset != "" && len(mark.survey.Partitions) > 0 &&
		!slices.ContainsFunc(mark.survey.Partitions, func(p warehouse.Partition) bool { return p.Lowest != 0 })
	return v.live.Relation(source.Relation).HasTTL && !fromTheStart
}
