// Package status says whether a target is what its project declares, from the
// live catalog alone. It changes nothing.
package status

import (
	"context"
	"slices"
	"time"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/lock"
	"github.com/streambuild/stb/ports/warehouse"
)

// Report is the state of a target.
type Report struct {
	Project  string `json:"project"`
	Target   string `json:"target"`
	Database string `json:"database"`
	// Healthy is true if every source and model is, and the lock is free.
	Healthy bool       `json:"healthy"`
	Lock    lock.State `json:"lock"`
	Sources []Source   `json:"sources"`
	Models  []Model    `json:"models"`
	Orphans []string   `json:"orphans"`
}

// Source is the state of a managed or adopted source.
type Source struct {
	Name     string        `json:"name"`
	Kind     graph.Kind    `json:"kind"`
	Relation string        `json:"relation"`
	Healthy  bool          `json:"healthy"`
	State    catalog.State `json:"state"`
	// Paused is true if an apply has stopped its consumer and not yet started it.
	Paused bool  `json:"paused"`
	Rows   int64 `json:"rows"`
	Bytes  int64 `json:"bytes"`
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
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`
}

// Read reports on the graph's target.
func Read(ctx context.Context, w lock.Warehouse, g *graph.Graph) (*Report, error) {
	held, err := lock.Target{Warehouse: w, Database: g.Database()}.State(ctx)
	if err != nil {
		return nil, err
	}
	live, err := catalog.Read(ctx, w, g)
	if err != nil {
		return nil, err
	}
	report := &Report{
		Project: g.Project.Name, Target: g.Project.Target.Name, Database: g.Database(),
		Lock: held, Sources: []Source{}, Models: []Model{}, Orphans: []string{},
	}
	for _, node := range g.Nodes {
		if node.IsSource() {
			report.Sources = append(report.Sources, sourceOf(live, node))
		} else {
			report.Models = append(report.Models, modelOf(live, node))
		}
	}
	for _, orphan := range live.Orphans() {
		report.Orphans = append(report.Orphans, live.Label(orphan.Name))
	}
	report.Healthy = !held.Locked &&
		!slices.ContainsFunc(report.Sources, func(s Source) bool { return !s.Healthy }) &&
		!slices.ContainsFunc(report.Models, func(m Model) bool { return !m.Healthy })
	return report, nil
}

func sourceOf(live *catalog.Catalog, node *graph.Node) Source {
	source := Source{Name: node.Name, Kind: node.Kind, Relation: live.Label(node.Relation), State: catalog.Missing}
	if table := live.Relation(node.Relation); table != nil {
		source.State, source.Rows, source.Bytes = catalog.Live, table.Rows, table.Bytes
		// A consumer and its feed are of use only together.
		if node.Kind == graph.Managed && (live.Relation(node.Consumer) == nil) != (live.Relation(node.Feed) == nil) {
			source.State = catalog.Stalled
		}
	}
	source.Paused = slices.ContainsFunc(live.Relations, func(r warehouse.Relation) bool {
		return live.IsMetadata(&r) && r.Mark != nil && r.Mark.Role == warehouse.RolePause && r.Mark.Subject == node.Consumer.Name
	})
	source.Healthy = source.State == catalog.Live && !source.Paused
	return source
}

func modelOf(live *catalog.Catalog, node *graph.Node) Model {
	model := Model{
		Name: node.Name, Kind: node.Kind, Pipeline: node.Pipeline, Relation: live.Label(node.Relation),
		Healthy: !live.Changed(node), State: live.State(node), StartTime: live.StartTime(node), Drift: live.Drift(node),
	}
	if table := live.Relation(node.Relation); table != nil {
		model.Rows, model.Bytes = table.Rows, table.Bytes
	}
	return model
}
