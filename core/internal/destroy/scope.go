package destroy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// estate is every name of a target that stb declares, has marked or once recorded.
type estate struct {
	graph *graph.Graph
	live  *catalog.Catalog
	names map[string]Relation
	// owned holds the generations that are recorded and not tombstoned.
	owned map[string]bool
}

func readEstate(ctx context.Context, w Warehouse, g *graph.Graph) (*estate, error) {
	live, err := catalog.Read(ctx, w, g)
	if err != nil {
		return nil, fmt.Errorf("the scan for dependants failed, so nothing may be dropped: %w", err)
	}
	ledger, err := w.Ownerships(ctx, g.Database())
	if err != nil {
		return nil, fmt.Errorf("read the record of ownership: %w", err)
	}
	e := &estate{graph: g, live: live, names: make(map[string]Relation), owned: make(map[string]bool)}
	// What the project declares overrides the marks, and they override the ledger.
	for _, entry := range ledger {
		if entry.Project != g.Project.Name {
			continue
		}
		e.owned[entry.Generation] = !entry.Dropped
		if _, known := e.names[entry.Relation]; !known || !entry.Dropped {
			e.names[entry.Relation] = Relation{Name: entry.Relation, Kind: entry.Kind, Role: entry.Role, Pipeline: entry.Pipeline, Subject: entry.Subject}
		}
	}
	for _, r := range live.Orphans() {
		e.names[r.Name.Name] = Relation{Name: r.Name.Name, Kind: r.Kind, Role: r.Mark.Role, Pipeline: r.Mark.Pipeline, Subject: r.Mark.Subject}
	}
	for _, node := range g.Nodes {
		e.declare(node)
	}
	return e, nil
}

func (e *estate) declare(node *graph.Node) {
	add := func(name warehouse.Name, kind warehouse.Kind, role warehouse.Role) {
		e.names[name.Name] = Relation{Name: name.Name, Kind: kind, Role: role, Pipeline: node.Pipeline, Subject: node.Name}
	}
	switch node.Kind {
	case graph.Adopted:
		if node.Relation.Database == e.graph.Database() {
			delete(e.names, node.Relation.Name) // even if stb once made it
		}
	case graph.Managed:
		add(node.Relation, warehouse.KindTable, warehouse.RoleLanding)
		if e.live.Relation(node.Consumer) != nil || e.live.Relation(node.Feed) != nil {
			add(node.Consumer, warehouse.KindConsumer, warehouse.RoleConsumer)
			add(node.Feed, warehouse.KindMaterializedView, warehouse.RoleLandingFeed)
		}
	case graph.Model:
		add(node.Relation, warehouse.KindTable, warehouse.RoleModel)
		add(node.Feed, warehouse.KindMaterializedView, warehouse.RoleModelFeed)
	case graph.View:
		add(node.Relation, warehouse.KindView, warehouse.RoleView)
	}
}

func (e *estate) name(relation string) warehouse.Name {
	return warehouse.Name{Database: e.graph.Database(), Name: relation}
}

// inScope returns the names that a request is about, sorted.
func (e *estate) inScope(request Request, pipelines []string) []Relation {
	all := slices.SortedFunc(maps.Values(e.names), func(a, b Relation) int { return cmp.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(all, func(r Relation) bool {
		name := e.name(r.Name)
		switch live := e.live.Relation(name); request.Operation {
		case Pipelines:
			// A model may have taken the name of a removed source's view, and the source's rows stay.
			return !slices.Contains(pipelines, r.Pipeline) || live != nil && catalog.IsSourcePart(live.Mark)
		case Orphans:
			return e.graph.Owner(name) != nil || live == nil
		default:
			return false
		}
	})
}

// pipelines returns every pipeline that is declared, or that a relation belongs or belonged to.
func (e *estate) pipelines() []string {
	var names []string
	for _, pipeline := range e.graph.Project.Pipelines {
		names = append(names, pipeline.Name)
	}
	for _, r := range e.names {
		names = append(names, r.Pipeline)
	}
	return sortedSet(names)
}

// heirOf returns a pipeline that now declares what was built under another's name, or "".
func (e *estate) heirOf(pipeline string) string {
	for _, node := range e.graph.Nodes {
		if r := e.live.Relation(node.Relation); r != nil && e.live.IsOurs(r) && r.Mark.Pipeline == pipeline {
			return node.Pipeline
		}
	}
	return ""
}

// selected resolves the selectors of a destroy, and refuses a selection that
// others depend on. It also says which selected pipelines depend on selected ones.
func (e *estate) selected(selectors []string) (pipelines, downstream []string, err error) {
	var findings finding.List
	known := e.pipelines()
	for _, selector := range selectors {
		name, isPipeline := strings.CutPrefix(selector, graph.PipelinePrefix)
		if !isPipeline {
			findings.Add(finding.Error(finding.BadSelector, "destroy takes whole pipelines, and %q is not written as one", selector).
				Because("Write --select pipeline:NAME. To remove one model, delete it from the project and run `stb destroy --orphans`."))
		} else if heir := e.heirOf(name); heir != "" && !slices.Contains(known, name) {
			findings.Add(finding.Error(finding.BadSelector, "what was built as the pipeline %q is now declared in %q", name, heir).
				Because("Write --select pipeline:%s.", heir))
		} else if !slices.Contains(known, name) {
			findings.Add(finding.Error(finding.BadSelector, "there is no pipeline %q, in the project or in the warehouse", name).
				Because("%s", schema.Suggest(name, known)))
		}
		pipelines = append(pipelines, name)
	}
	if len(selectors) == 0 {
		findings.Add(finding.Error(finding.BadSelector, "destroy needs --select pipeline:NAME or --orphans"))
	}
	if err := findings.Err(); err != nil {
		return nil, nil, err
	}

	pipelines = sortedSet(pipelines)
	dependants := e.dependantPipelines()
	closure := slices.Clone(pipelines)
	for i := 0; i < len(closure); i++ {
		for _, dependant := range dependants[closure[i]] {
			downstream = append(downstream, dependant)
			if !slices.Contains(closure, dependant) {
				closure = append(closure, dependant)
			}
		}
	}
	if outside := closure[len(pipelines):]; len(outside) > 0 {
		return nil, nil, finding.Error(finding.DependantPipeline, "other pipelines depend on the selection: %s", strings.Join(sortedSet(outside), ", ")).
			Because("They are never added for you. To destroy them all, use --select pipeline:%s", strings.Join(sortedSet(closure), " --select pipeline:")).Err()
	}
	return pipelines, sortedSet(downstream), nil
}

// dependantPipelines maps each pipeline to the others that read it, as declared or live.
func (e *estate) dependantPipelines() map[string][]string {
	dependants := make(map[string][]string)
	add := func(from, to string) {
		if from != to && to != "" && !slices.Contains(dependants[from], to) {
			dependants[from] = append(dependants[from], to)
		}
	}
	for _, node := range e.graph.Nodes {
		for _, output := range node.Outputs {
			add(node.Pipeline, output.Pipeline)
		}
	}
	for i := range e.live.Relations {
		r := &e.live.Relations[i]
		for _, used := range uses(r) {
			if e.live.IsOurs(r) && used.Database == e.graph.Database() {
				add(e.names[used.Name].Pipeline, e.names[r.Name.Name].Pipeline)
			}
		}
	}
	return dependants
}

// uses returns the relations that r reads or writes.
func uses(r *warehouse.Relation) []warehouse.Name {
	return append([]warehouse.Name{r.Trigger, r.Target}, r.Reads...)
}

// sortedSet returns the names sorted, each once, and never nil.
func sortedSet(names []string) []string {
	set := append([]string{}, slices.Compact(slices.Sorted(slices.Values(names)))...)
	return slices.DeleteFunc(set, func(name string) bool { return name == "" })
}
