package plan

import (
	"context"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/lock"
	"github.com/streambuild/stb/ports/warehouse"
)

// models compares each rebuilt model with the live one.
func (d *draft) models(ctx context.Context) []Model {
	models := make([]Model, len(d.closure.Nodes))
	var applied map[string]string
	for i, node := range d.closure.Nodes {
		model := Model{Name: node.Name, Kind: node.Kind, Pipeline: node.Pipeline, Relation: node.Relation.Name, Change: Unchanged}
		if live := d.live.Relation(node.Relation); live == nil {
			model.Change = New
		} else if live.Mark == nil || d.live.Drift(node) != "" {
			if applied == nil {
				applied = d.recall(ctx)
			}
			model.Change = Changed
			if before, known := applied[node.Name]; known {
				model.Diff = udiff.Unified("applied", "project", asLines(before), asLines(node.Query.String()))
			}
		}
		models[i] = model
	}
	return models
}

func asLines(sql string) string { return strings.TrimRight(sql, "\n") + "\n" }

// recall reads the journal, whose failure costs only the diffs.
func (d *draft) recall(ctx context.Context) map[string]string {
	entries, err := d.Warehouse.Recall(ctx, d.Graph.Database())
	if err != nil {
		d.report(finding.Warning(finding.BookkeepingFailed, "no SQL diffs are shown: the history of applied SQL is unreadable").Because("%s", err))
	}
	applied := make(map[string]string)
	for _, entry := range entries {
		applied[entry.Model] = entry.SQL
	}
	return applied
}

// kept lists the declared tables that exist and are not rebuilt.
func (d *draft) kept() []Relation {
	kept := []Relation{}
	for _, node := range d.Graph.Nodes {
		if r := d.live.Relation(node.Relation); r != nil && !d.closure.Has(node) {
			kept = append(kept, d.relation(r, node.Name))
		}
	}
	return kept
}

func (d *draft) orphans() []Relation {
	orphans := []Relation{}
	for _, r := range d.live.Orphans() {
		orphans = append(orphans, d.relation(r, r.Mark.Subject))
	}
	return orphans
}

func (d *draft) relation(r *warehouse.Relation, subject string) Relation {
	relation := Relation{Name: d.live.Label(r.Name), Kind: r.Kind, Subject: subject}
	if r.Kind == warehouse.KindTable {
		relation.Rows, relation.Bytes = r.Rows, r.Bytes
	}
	return relation
}

// render fills in each step's statements, as they would be if it ran now.
func (d *draft) render(ctx context.Context, plan *Plan) error {
	var ops []warehouse.Op
	var owners []*Step
	for _, step := range plan.Steps {
		for _, op := range d.preview(step, plan.Pace) {
			ops, owners = append(ops, op), append(owners, step)
		}
	}
	rendered, err := d.Warehouse.Render(ctx, ops)
	if err != nil {
		return fmt.Errorf("render the statements: %w", err)
	}
	for i, statements := range rendered {
		owners[i].Statements = append(owners[i].Statements, statements...)
	}
	return nil
}

// preview returns the ops of a step whose boundary holds at the first attempt
// and whose history is one slice.
func (d *draft) preview(step *Step, pace Pace) []warehouse.Op {
	scratch := lock.Target{Database: d.Graph.Database()}.Scratch("OWNER", "N")
	consumers, ops := step.Consumers, []warehouse.Op{step.OpIn(scratch)}
	if c := step.Cutover; c != nil {
		history := warehouse.History{Slices: []warehouse.Slice{{}}}
		if c.Survey != nil {
			history.Survey = *c.Survey
		}
		boundary := c.Boundary(scratch, history.Survey, 0)
		if step.Action == Replay {
			replays, _ := c.Replays(c.Root(step.Node), boundary, history, pace)
			return []warehouse.Op{replays[0]}
		}
		ops = []warehouse.Op{warehouse.OpenBoundary{Boundary: boundary}}
		for _, root := range c.Roots {
			ops = append(ops, root.Feed)
		}
		ops = append(ops, warehouse.SealBoundary{Boundary: boundary}, warehouse.CaptureBoundary{Boundary: boundary}, warehouse.CloseBoundary{Boundary: boundary})
		consumers = c.Consumers
	}
	for _, consumer := range consumers {
		ops = append([]warehouse.Op{warehouse.Pause{Consumer: consumer, Record: scratch}}, ops...)
		ops = append(ops, warehouse.Resume{Consumer: consumer, Record: scratch})
	}
	return ops
}

// OpIn returns a step's op, with scratch as the name of any temporary relation.
func (s *Step) OpIn(scratch warehouse.Name) warehouse.Op {
	if rehearse, ok := s.Op.(warehouse.Rehearse); ok {
		rehearse.Scratch = scratch
		return rehearse
	}
	return s.Op
}

// Journal returns the SQL of a plan's models, for the diffs of later plans.
func (p *Plan) Journal(built func(*graph.Node) bool) []warehouse.AppliedSQL {
	var entries []warehouse.AppliedSQL
	for _, node := range p.Closure.Nodes {
		if built(node) {
			entries = append(entries, warehouse.AppliedSQL{Model: node.Name, SQL: node.Query.String()})
		}
	}
	return entries
}
