package importer

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

// candidate is a view that may become a view, or a materialized one that may become a model.
type candidate struct {
	view     warehouse.Name
	relation warehouse.Name // that others read: the view itself, or its target
	driver   warehouse.Name
	query    sqltext.Query
	model    *schema.Model
	omitted  []string
}

func (c *candidate) kind() string {
	if c.model.IsView {
		return string(graph.View)
	}
	return string(graph.Model)
}

// location stands for the candidate in the compiler's diagnostics.
func (c *candidate) location() schema.Location { return schema.Location{File: c.view.String()} }

func (c *candidate) sql(names map[warehouse.Name]string) schema.SQL {
	sql := schema.SQL{Location: c.location()}
	for _, part := range c.query {
		if part.Relation.IsZero() {
			sql.Parts = append(sql.Parts, schema.Part{Text: part.Text})
			continue
		}
		reference := &schema.Reference{Name: names[part.Relation], Location: c.location()}
		if !c.model.IsView && part.Relation != c.driver {
			reference.Use = schema.UseReference
		}
		sql.Parts = append(sql.Parts, schema.Part{Reference: reference})
	}
	return sql
}

func (im *importer) findCandidates(ctx context.Context) error {
	for _, d := range im.definitions {
		r := im.relations[d.Table.Name]
		c := &candidate{view: r.Name, relation: r.Name, query: d.Query, model: &schema.Model{IsView: r.Kind == warehouse.KindView}}
		c.model.Locations.Block = c.location()
		var problem string
		switch r.Kind {
		case warehouse.KindTable:
			continue
		case warehouse.KindConsumer:
			problem = fmt.Sprintf("a %s table has its own format and columns, and a managed source lands raw messages", r.Engine)
		case warehouse.KindDictionary:
			problem = "stb does not manage dictionaries"
		case warehouse.KindMaterializedView:
			problem = im.findTable(c, r, &d)
		}
		if problem == "" {
			result, err := im.warehouse.Describe(ctx, im.database, c.query, nil)
			switch {
			case fault.CodeOf(err) == fault.Rejected:
				problem = fmt.Sprintf("its query does not run: %v", err)
			case err != nil:
				return err
			case !c.model.IsView:
				c.store(d, result)
			}
		}
		if problem != "" {
			im.skip(r.Name, "%s", problem)
			continue
		}
		c.model.RelationName, im.candidates = c.relation.Name, append(im.candidates, c)
	}
	return nil
}

// findTable points d at the definition of the table that a materialized view fills, or says why that cannot be a model's.
func (im *importer) findTable(c *candidate, view warehouse.Relation, d *warehouse.Definition) (problem string) {
	if c.driver = view.Trigger; c.query == nil {
		return "it is refreshed on a schedule, and a model runs on each insert"
	}
	if from := im.relations[c.driver]; from.Kind == warehouse.KindConsumer {
		return fmt.Sprintf("it reads the %s table %s, so it goes on filling its target, which is adopted", from.Engine, from.Name.Name)
	}
	if d.Table.Engine != "" {
		return "" // it holds its own rows
	}
	target := slices.IndexFunc(im.definitions, func(other warehouse.Definition) bool { return other.Table.Name == view.Target })
	if target < 0 {
		return fmt.Sprintf("it writes to %s, which is outside this import", view.Target)
	}
	for _, other := range im.relations {
		if other.Target == view.Target && other.Name != view.Name {
			return fmt.Sprintf("%s is filled by several materialized views, and a model has one", view.Target.Name)
		}
	}
	*d, c.relation, c.model.FeedName = im.definitions[target], view.Target, view.Name.Name
	if !plan.HoldsOwnRows(im.relations[view.Target].Engine) && im.relations[view.Target].Engine != "Null" {
		return fmt.Sprintf("it writes to a %s table, which stb cannot refill", im.relations[view.Target].Engine)
	}
	return ""
}

// store gives the model a table's definition. A model's columns are those of its
// query, so one that gives other columns than the table has is wrapped.
func (c *candidate) store(d warehouse.Definition, result []warehouse.Column) {
	m, table := c.model, d.Table
	m.Engine, m.OrderBy, m.PartitionBy, m.TTL, c.omitted = table.Engine, table.OrderBy, table.PartitionBy, table.TTL, d.Omitted
	for _, setting := range table.Settings {
		m.Settings = append(m.Settings, schema.Setting{Name: setting.Name, Value: setting.Value})
	}
	for _, index := range table.Indexes {
		m.Indexes = append(m.Indexes, schema.Index(index))
	}
	var selected []string
	for _, column := range table.Columns {
		declared, name := schema.Column{Name: column.Name, Codec: column.Codec, Comment: column.Comment}, sqltext.QuoteIdentifier(column.Name)
		given := warehouse.TypeOf(result, column.Name)
		if given != column.Type {
			declared.Type = column.Type
		}
		if declared != (schema.Column{Name: column.Name}) {
			m.Columns = append(m.Columns, declared)
		}
		if i := slices.IndexFunc(d.Defaults, func(d warehouse.Default) bool { return d.Column == column.Name }); given == "" && i >= 0 {
			name = d.Defaults[i].Expression + " AS " + name
		} else if given == "" {
			name = "defaultValueOfTypeName(" + sqltext.QuoteString(column.Type) + ") AS " + name
		}
		selected = append(selected, name)
	}
	if !slices.Equal(warehouse.ColumnNames(result), warehouse.ColumnNames(table.Columns)) {
		c.query = slices.Concat(sqltext.Text("SELECT\n    "+strings.Join(selected, ",\n    ")+"\nFROM (\n"), c.query, sqltext.Text("\n)"))
	}
}

// driverProblem says why a candidate's input could not be replayed, or is "".
func (im *importer) driverProblem(c *candidate, g *graph.Graph) string {
	driver := g.Owner(c.driver)
	switch engine := im.relations[c.driver].Engine; {
	case driver == nil || driver.Kind != graph.Adopted:
		return ""
	case !plan.HoldsOwnRows(engine):
		return fmt.Sprintf("its input %s is a %s, which keeps no history to replay", c.driver.Name, engine)
	case driver.Source.Replay == nil:
		return fmt.Sprintf("its input %s has no time column, which a replay needs", c.driver.Name)
	default:
		return ""
	}
}

var (
	partitionName = regexp.MustCompile(`(?i)^(.*_)?part(ition)?$`)
	offsetName    = regexp.MustCompile(`(?i)^(.*_)?(offset|seq)$`)
)

// guessReplay goes by offsets only where the names leave little doubt, since
// timestamp mode assumes nothing about the rows. It returns nil if there is no time.
func guessReplay(table warehouse.Relation) *schema.Replay {
	find := func(fits func(warehouse.Column) bool) string {
		if i := slices.IndexFunc(table.Columns, fits); i >= 0 {
			return table.Columns[i].Name
		}
		return ""
	}
	integer := func(name *regexp.Regexp) string {
		return find(func(c warehouse.Column) bool { return plan.IsInteger(c.Type) && name.MatchString(c.Name) })
	}
	timestamp := find(func(c warehouse.Column) bool { return plan.IsTime(c.Type) && strings.Contains(c.Type, "DateTime") })
	if timestamp == "" {
		timestamp = find(func(c warehouse.Column) bool { return plan.IsTime(c.Type) })
	}
	switch partition, offset := integer(partitionName), integer(offsetName); {
	case timestamp == "":
		return nil
	case partition != "" && offset != "":
		return &schema.Replay{Mode: schema.ReplayOffsets, Partition: partition, Offset: offset, Timestamp: timestamp}
	default:
		return &schema.Replay{Mode: schema.ReplayTimestamp, Timestamp: timestamp}
	}
}
