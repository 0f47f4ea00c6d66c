// Package importer writes declarations for a database that exists. What cannot
// be a model stays as it is, and its table becomes an adopted source. It only reads.
package importer

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// Result is the declarations for one database.
type Result struct {
	Database string   `json:"database"`
	Sources  []string `json:"sources"`
	Models   []string `json:"models"`
	Views    []string `json:"views"`
	// Skipped lists what the declarations do not express.
	Skipped []Skipped `json:"skipped"`
	HCL     string    `json:"-"`
}

// Skipped is a relation, or a part of one, that is not expressed.
type Skipped struct {
	Relation string `json:"relation"`
	Reason   string `json:"reason"`
}

// Warehouse is what an import needs of the warehouse.
type Warehouse interface {
	warehouse.Catalog
	warehouse.Analyzer
	warehouse.Archivist
}

// importer is one import.
type importer struct {
	warehouse   Warehouse
	project     *graph.Graph // that the declarations are added to
	database    string
	relations   map[warehouse.Name]warehouse.Relation
	definitions []warehouse.Definition
	comments    map[warehouse.Name]string
	// candidates are the views, of either kind, that may yet become declarations.
	candidates []*candidate
	skipped    []Skipped
}

// Import declares the relations of a database that a project does not declare yet.
func Import(ctx context.Context, w Warehouse, project *graph.Graph, database string) (*Result, error) {
	im := &importer{warehouse: w, project: project, database: database}
	if err := im.read(ctx); err != nil {
		return nil, err
	}
	if err := im.findCandidates(ctx); err != nil {
		return nil, err
	}
	// Leaving one view out turns its table into a source, which may not be able to drive another.
	for {
		draft := im.draft()
		if !im.demoteFirstMistake(draft) {
			return im.result(draft), nil
		}
	}
}

func (im *importer) read(ctx context.Context) (err error) {
	if im.definitions, err = im.warehouse.Definitions(ctx, im.database); err != nil {
		return err
	}
	var elsewhere []warehouse.Name
	for _, d := range im.definitions {
		elsewhere = append(elsewhere, d.Query.Relations()...)
	}
	snapshot, err := im.warehouse.Snapshot(ctx, im.database, elsewhere)
	if err == nil && !snapshot.DatabaseExists {
		err = fault.New(fault.NotFound, "the database %q does not exist on this target's warehouse", im.database)
	}
	im.relations = make(map[warehouse.Name]warehouse.Relation)
	for _, r := range snapshot.Relations {
		im.relations[r.Name] = r
	}
	im.definitions = slices.DeleteFunc(im.definitions, func(d warehouse.Definition) bool {
		return strings.HasPrefix(d.Table.Name.Name, warehouse.MetadataPrefix) || im.project.Owner(d.Table.Name) != nil
	})
	im.comments = make(map[warehouse.Name]string)
	for _, d := range im.definitions {
		im.comments[d.Table.Name] = d.Comment
	}
	return err
}

func (im *importer) skip(relation warehouse.Name, reason string, args ...any) {
	im.skipped = append(im.skipped, Skipped{Relation: relation.Name, Reason: fmt.Sprintf(reason, args...)})
}

// draft is the declarations that the candidates give.
type draft struct {
	schema.Draft
	names map[warehouse.Name]string
	kinds map[string]string // by name
}

func (im *importer) draft() *draft {
	d := &draft{names: make(map[warehouse.Name]string), kinds: make(map[string]string)}
	d.Pipeline, d.KindOf = identifier(im.database), func(name string) string { return d.kinds[name] }
	for _, node := range im.project.Nodes {
		d.names[node.Relation], d.kinds[node.Name] = node.Name, strings.TrimPrefix(string(node.Kind), "adopted_")
	}
	for _, c := range im.candidates {
		c.model.Name = d.declare(c.relation, c.kind())
		c.model.Description = strings.TrimSpace(strings.Join(slices.Compact([]string{im.comments[c.relation], im.comments[c.view]}), "\n"))
	}
	adopt := func(table warehouse.Name) {
		if d.names[table] == "" {
			d.Sources = append(d.Sources, &schema.Source{Name: d.declare(table, "source"), Description: im.comments[table], Database: table.Database, Table: table.Name})
		}
	}
	for _, definition := range im.definitions {
		if im.relations[definition.Table.Name].Kind == warehouse.KindTable {
			adopt(definition.Table.Name)
		}
	}
	for _, c := range im.candidates {
		for _, input := range c.query.Relations() {
			adopt(input)
		}
		for _, source := range d.Sources {
			if source.Name == d.names[c.driver] {
				source.Replay = guessReplay(im.relations[c.driver])
			}
		}
		c.model.Pipeline, c.model.SQL = d.Pipeline, c.sql(d.names)
		d.Models = append(d.Models, c.model)
	}
	return d
}

var (
	ownPrefix  = regexp.MustCompile(`^(tbl|view|raw)__`)
	notInAName = regexp.MustCompile(`[^A-Za-z0-9_]+`)
	startsWell = regexp.MustCompile(`^[A-Za-z]`)
)

func identifier(text string) string {
	name := notInAName.ReplaceAllString(ownPrefix.ReplaceAllString(text, ""), "_")
	if !startsWell.MatchString(name) || name == graph.ChangedSelector {
		return "t_" + name
	}
	return name
}

// declare gives a relation a name that nothing else has.
func (d *draft) declare(relation warehouse.Name, kind string) string {
	name := identifier(relation.Name)
	for n := 2; d.kinds[name] != ""; n++ {
		name = fmt.Sprint(identifier(relation.Name), "_", n)
	}
	d.names[relation], d.kinds[name] = name, kind
	return name
}

// demoteFirstMistake compiles a draft, and gives up the first candidate that is at fault.
func (im *importer) demoteFirstMistake(d *draft) bool {
	project := *im.project.Project
	project.Sources, project.Models = slices.Concat(project.Sources, d.Sources), slices.Concat(project.Models, d.Models)
	g, diagnostics := graph.Compile(&project)
	for i, c := range im.candidates {
		reason := im.driverProblem(c, g)
		if n := slices.IndexFunc(diagnostics, func(found schema.Diagnostic) bool { return found.Location == c.location() }); n >= 0 {
			reason = cmp.Or(reason, diagnostics[n].Summary)
		}
		if reason != "" {
			im.skip(c.view, "%s", reason)
			im.candidates = slices.Delete(im.candidates, i, i+1)
			return true
		}
	}
	return false
}

func (im *importer) result(d *draft) *Result {
	r := &Result{Database: im.database, Sources: []string{}, Models: []string{}, Views: []string{}, HCL: string(d.HCL())}
	for _, source := range d.Sources {
		r.Sources = append(r.Sources, source.Name)
	}
	for _, c := range im.candidates {
		if c.model.IsView {
			r.Views = append(r.Views, c.model.Name)
		} else {
			r.Models = append(r.Models, c.model.Name)
		}
		for _, part := range c.omitted {
			im.skip(c.relation, "its model leaves out %s", part)
		}
	}
	r.Skipped = append([]Skipped{}, im.skipped...)
	slices.SortStableFunc(r.Skipped, func(a, b Skipped) int { return cmp.Compare(a.Relation, b.Relation) })
	return r
}
