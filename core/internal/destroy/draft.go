package destroy

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/warehouse"
)

// draft is a plan as the project and the warehouse give it now.
type draft struct {
	*estate
	plan     *Plan
	dropped  map[warehouse.Name]bool
	findings finding.List
}

// newDraft plans a request. It changes nothing.
func newDraft(ctx context.Context, w Warehouse, g *graph.Graph, request Request) (*draft, error) {
	e, err := readEstate(ctx, w, g)
	if err != nil {
		return nil, err
	}
	if err := plan.CheckLayout(e.live, g); err != nil {
		return nil, err
	}
	target := g.Project.Target
	p := &Plan{
		Format: planFormat, Operation: request.Operation, Project: g.Project.Name, Target: target.Name, Database: target.Database,
		Production: isProduction(target), Selection: append([]string{}, request.Select...),
		Downstream: []string{}, Drops: []Relation{}, Absent: []Relation{}, Spared: []Relation{}, Warnings: []string{},
	}
	if request.Operation == Pipelines {
		if p.Pipelines, p.Downstream, err = e.selected(request.Select); err != nil {
			return nil, err
		}
	}
	d := &draft{estate: e, plan: p, dropped: make(map[warehouse.Name]bool)}
	if err := d.sortOut(ctx, plan.NewMatcher(w, g, e.live), e.inScope(request, p.Pipelines)); err != nil {
		return nil, err
	}
	d.addBookmarkViews()
	d.findings.Add(plan.CheckStuck(d.live, slices.Collect(maps.Keys(d.dropped))...)...)
	d.findings.Merge(d.checkDependants(d.live).Diagnostics)
	if err := d.findings.Err(); err != nil {
		return nil, err
	}
	d.order()
	d.summarize()
	p.Challenges = challenges(p)
	d.fingerprint()
	return d, nil
}

// sortOut decides of each name whether it is dropped, absent or spared. A record
// of another generation is no reason to drop what has the name now.
func (d *draft) sortOut(ctx context.Context, matcher *plan.Matcher, scope []Relation) error {
	for _, r := range scope {
		live := d.live.Relation(d.name(r.Name))
		if live == nil {
			d.plan.Absent = append(d.plan.Absent, r)
			continue
		}
		r.Kind, r.Generation = live.Kind, live.Generation
		if live.Kind == warehouse.KindTable {
			r.Rows, r.Bytes, r.Parts = live.Rows, live.Bytes, live.Parts
		}
		if d.owned[live.Generation] {
			r.Basis = Recorded
		} else if matches, err := matcher.Matches(ctx, live); err != nil {
			return err
		} else if matches {
			r.Basis = Matching
		}
		if r.Basis == "" {
			d.plan.Spared = append(d.plan.Spared, r)
			continue
		}
		d.plan.Drops, d.dropped[live.Name] = append(d.plan.Drops, r), true
		d.findings.Add(plan.CheckDropLimit(d.live.Server, live)...)
	}
	return nil
}

// addBookmarkViews takes along the view that an ingest keeps on a dropped landing
// table. Left behind, it would attach to whatever gets that name next.
func (d *draft) addBookmarkViews() {
	for i := range d.live.Relations {
		if r := &d.live.Relations[i]; d.live.IsMetadata(r) && r.Mark != nil && r.Mark.Role == warehouse.RoleBookmarks && d.dropped[r.Trigger] {
			d.dropped[r.Name] = true
			d.plan.Drops = append(d.plan.Drops, Relation{
				Name: r.Name.Name, Kind: r.Kind, Role: r.Mark.Role, Subject: d.names[r.Trigger.Name].Subject, Generation: r.Generation, Basis: Matching,
			})
		}
	}
}

// checkDependants refuses to drop what anything that stays, in any database, reads or writes.
func (d *draft) checkDependants(live *catalog.Catalog) *finding.List {
	var findings finding.List
	for i := range live.Relations {
		r := &live.Relations[i]
		used := slices.IndexFunc(uses(r), func(name warehouse.Name) bool { return d.dropped[name] })
		switch {
		case used < 0 || d.dropped[r.Name] || live.IsMetadata(r):
		case live.IsOurs(r) && d.graph.Owner(r.Name) != nil:
			findings.Add(finding.Error(finding.StaleReader, "the live %s still depends on %s", d.graph.Owner(r.Name), uses(r)[used]).
				Because("Run `stb apply --select %s` first, so that it is as the project declares.", d.graph.Owner(r.Name).Name))
		default:
			findings.Add(finding.Error(finding.ForeignDependant, "%s, which this operation does not manage, depends on %s", r.Name, uses(r)[used]).
				Because("Drop or change that %s first.", r.Kind.Words()))
		}
	}
	return &findings
}

// order puts dependants first, and every view before any table, since an insert
// fails if a view's table is gone.
func (d *draft) order() {
	heights := make(map[warehouse.Name]int)
	var height func(warehouse.Name) int
	height = func(name warehouse.Name) int {
		if known, ok := heights[name]; ok || !d.dropped[name] {
			return known
		}
		heights[name] = 1
		for _, used := range uses(d.live.Relation(name)) {
			heights[name] = max(heights[name], height(used)+1)
		}
		return heights[name]
	}
	depth := func(r Relation) int {
		if node := d.graph.Owner(d.name(r.Name)); node != nil {
			return node.Depth
		}
		return len(d.graph.Nodes)
	}
	slices.SortStableFunc(d.plan.Drops, func(a, b Relation) int {
		if taller := height(d.name(b.Name)) - height(d.name(a.Name)); taller != 0 {
			return taller
		}
		return depth(b) - depth(a)
	})
}

func (d *draft) summarize() {
	p := d.plan
	var models, pipelines []string
	for _, r := range p.Drops {
		p.Bytes, p.Parts = p.Bytes+r.Bytes, p.Parts+r.Parts
		switch r.Role {
		case warehouse.RoleLanding:
			p.DropsSources, p.DropsReplayData = true, true
		case warehouse.RoleConsumer:
			p.DropsSources = true
			p.Warnings = append(p.Warnings, offsetsWarning(r.Subject, d.live.Relation(d.name(r.Name))))
		case warehouse.RoleModel, warehouse.RoleModelFeed, warehouse.RoleView:
			models, pipelines = append(models, r.Subject), append(pipelines, r.Pipeline)
		}
	}
	p.Models, p.Pipelines = sortedSet(models), sortedSet(append(pipelines, p.Pipelines...))
}

func offsetsWarning(source string, consumer *warehouse.Relation) string {
	setting := func(name string) string { return plan.ValueOf(consumer.Settings, name) }
	return fmt.Sprintf("The consumer group %s keeps its offsets, so a recreated source %q resumes from them and does not get the dropped rows back. "+
		"To read the topic again, give the source a new consumer_group before the next apply, or run: "+
		"kafka-consumer-groups.sh --bootstrap-server %s --group %[1]s --topic %[4]s --reset-offsets --to-earliest --execute",
		setting("kafka_group_name"), source, setting("kafka_broker_list"), setting("kafka_topic_list"))
}

func (d *draft) fingerprint() {
	p := d.plan
	manifest := []string{d.graph.Project.Fingerprint, p.Project, p.Target, p.Database, fmt.Sprint(p.Production)}
	for _, node := range d.graph.Nodes {
		manifest = append(manifest, node.Name, string(node.Kind), node.Pipeline, node.Relation.String(), node.Digest())
	}
	var relations []string
	for _, r := range slices.Concat(p.Drops, p.Spared) {
		live := d.live.Relation(d.name(r.Name))
		relations = append(relations, r.Name, r.Generation, string(r.Basis), r.Pipeline, r.Subject, live.Structure, fmt.Sprint(live.Mark))
	}
	f := &p.Fingerprints
	f.Manifest, f.Warehouse = graph.Digest(manifest...), graph.Digest(relations...)
	f.Plan = graph.Digest(f.Manifest, f.Warehouse, string(p.Operation), fmt.Sprintf("%q", [][]string{p.Selection, p.Pipelines, p.Challenges}))
}
