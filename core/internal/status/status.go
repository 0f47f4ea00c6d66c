// Package status says whether a target is what its project declares, and how its
// streams are doing. It changes nothing.
package status

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/lock"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
)

// Report is the state of a target.
type Report struct {
	Project  string    `json:"project"`
	Target   string    `json:"target"`
	Database string    `json:"database"`
	At       time.Time `json:"at"` // by the warehouse's clock
	// Healthy is true if every source and model is, and the lock is free.
	Healthy bool       `json:"healthy"`
	Lock    lock.State `json:"lock"`
	Sources []Source   `json:"sources"`
	Models  []Model    `json:"models"`
	Orphans []string   `json:"orphans"`
	// OrphanPipelines are those in which the orphans were built.
	OrphanPipelines []string `json:"orphan_pipelines"`
	// Notes say what could not be found out about the target as a whole.
	Notes []string `json:"notes"`
}

// Model is the state of a model or view.
type Model struct {
	Name     string        `json:"name"`
	Kind     graph.Kind    `json:"kind"`
	Pipeline string        `json:"pipeline"`
	Relation string        `json:"relation"`
	Healthy  bool          `json:"healthy"`
	State    catalog.State `json:"state"`
	// StartTime, if set, is the instant before which it has no rows.
	StartTime time.Time `json:"start_time,omitzero"`
	// Drift says how it differs from the project.
	Drift string `json:"drift,omitempty"`
	// Error is what it throws on the batch at which its source is stalled.
	Error string `json:"error,omitempty"`
	// SpoiledBy names the source of which it may have got a batch twice, or not at all.
	SpoiledBy string    `json:"spoiled_by,omitempty"`
	Rows      int64     `json:"rows"`
	Bytes     int64     `json:"bytes"`
	LastWrite time.Time `json:"last_write,omitzero"`
	// FreshnessSeconds is the time since LastWrite.
	FreshnessSeconds *float64 `json:"freshness_seconds,omitempty"`
}

// Warehouse is what a report needs of the warehouse.
type Warehouse interface {
	lock.Warehouse
	warehouse.Monitor
}

// Reporter makes reports.
type Reporter struct {
	Graph     *graph.Graph
	Warehouse Warehouse
	Source    func(context.Context, *graph.Node) (source.Source, error)
}

// reading is one report in the making.
type reading struct {
	Reporter
	live   *catalog.Catalog
	vitals warehouse.Vitals
}

// concurrentSources is high, since a broker that does not answer takes seconds to give up on.
const concurrentSources = 16

// Read reports on the graph's target.
func (r Reporter) Read(ctx context.Context) (*Report, error) {
	g := r.Graph
	held, err := lock.Target{Warehouse: r.Warehouse, Database: g.Database()}.State(ctx)
	if err != nil {
		return nil, err
	}
	report := &Report{
		Project: g.Project.Name, Target: g.Project.Target.Name, Database: g.Database(),
		Lock: held, Models: []Model{}, Orphans: []string{}, OrphanPipelines: []string{}, Notes: []string{},
	}
	now := reading{Reporter: r}
	if now.live, err = catalog.Read(ctx, r.Warehouse, g); err != nil {
		return nil, err
	}
	if now.vitals, err = r.Warehouse.Vitals(ctx, g.Database()); fault.CodeOf(err) == fault.Denied {
		report.Notes = append(report.Notes, fmt.Sprintf("freshness and consumer errors are unknown: %v", err))
	} else if err != nil {
		return nil, err
	}

	sources := slices.DeleteFunc(slices.Clone(g.Nodes), func(n *graph.Node) bool { return !n.IsSource() })
	report.At, report.Sources = now.vitals.Now, make([]Source, len(sources))
	var group errgroup.Group
	group.SetLimit(concurrentSources)
	for i, node := range sources {
		group.Go(func() error {
			report.Sources[i] = now.source(ctx, node)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, node := range g.Nodes {
		if !node.IsSource() {
			report.Models = append(report.Models, now.model(node, report.Sources))
		}
	}
	for _, orphan := range now.live.Orphans() {
		report.Orphans = append(report.Orphans, now.live.Label(orphan.Name))
		if pipeline := orphan.Mark.Pipeline; pipeline != "" && !slices.Contains(report.OrphanPipelines, pipeline) {
			report.OrphanPipelines = append(report.OrphanPipelines, pipeline)
		}
	}
	report.Healthy = !held.Locked &&
		!slices.ContainsFunc(report.Sources, func(s Source) bool { return !s.Healthy }) &&
		!slices.ContainsFunc(report.Models, func(m Model) bool { return !m.Healthy })
	return report, nil
}

func (r reading) model(node *graph.Node, sources []Source) Model {
	model := Model{
		Name: node.Name, Kind: node.Kind, Pipeline: node.Pipeline, Relation: r.live.Label(node.Relation),
		State: r.live.State(node), StartTime: r.live.StartTime(node), Drift: r.live.Drift(node),
	}
	if table := r.live.Relation(node.Relation); table != nil {
		model.Rows, model.Bytes = table.Rows, table.Bytes
	}
	if i := slices.IndexFunc(r.vitals.Writes, func(w warehouse.Write) bool { return w.Table == node.Relation.Name }); i >= 0 {
		model.LastWrite = r.vitals.Writes[i].At
		model.FreshnessSeconds = new(max(0, r.vitals.Now.Sub(model.LastWrite).Seconds()))
	}
	for _, s := range sources {
		if s.StalledBy != nil && s.StalledBy.Model == node.Name {
			model.Error = s.StalledBy.Message
		}
		if len(s.spoiled) > 0 && node.Kind == graph.Model && slices.Contains(s.spoiled, node.Chain()[0].Feed) {
			model.SpoiledBy = s.Name
		}
	}
	model.Healthy = !r.live.Changed(node) && model.Error == "" && model.SpoiledBy == ""
	return model
}

// Remarks says, for people, what is special about the model.
func (m Model) Remarks() (remarks []string) {
	switch m.State {
	case catalog.Stalled:
		remarks = append(remarks, "its materialized view is gone")
	case catalog.Foreign:
		remarks = append(remarks, "this project did not make "+m.Relation)
	}
	if m.Error != "" {
		remarks = append(remarks, "it throws, and stalls its source")
	} else if m.SpoiledBy != "" {
		remarks = append(remarks, "it may have got a batch twice, or not at all; `stb apply --select "+m.SpoiledBy+"` refills it")
	}
	if m.Drift != "" {
		remarks = append(remarks, "different: "+m.Drift)
	}
	if !m.StartTime.IsZero() {
		remarks = append(remarks, "bounded: starts at "+m.StartTime.UTC().Format(time.RFC3339Nano))
	}
	return remarks
}

// Redact passes each error that the warehouse's consumers have met through redact.
func (r *Report) Redact(redact func(string) string) {
	for _, s := range r.Sources {
		for i := range s.ConsumerErrors {
			s.ConsumerErrors[i].Message = redact(s.ConsumerErrors[i].Message)
		}
		if s.StalledBy != nil {
			s.StalledBy.Message = redact(s.StalledBy.Message)
		}
	}
	for i := range r.Models {
		r.Models[i].Error = redact(r.Models[i].Error)
	}
}
