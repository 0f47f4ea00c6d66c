package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

const (
	reservedName   = "changed" // a selector
	metadataPrefix = "_streambuild_"
	defaultEngine  = "MergeTree"
)

// pipelinePart is one pipeline block, of the several that may share a name.
type pipelinePart struct {
	body   *body
	models []block
}

// declareRelations learns every name that SQL may refer to. It drops the blocks
// whose name is taken.
func (l *loader) declareRelations(o *outline) []pipelinePart {
	o.sources = slices.DeleteFunc(o.sources, func(b block) bool { return !l.declare(b) })
	parts := make([]pipelinePart, len(o.pipelines))
	for i, written := range o.pipelines {
		b := l.open(written, nil)
		models := slices.Concat(b.blocks(kindModel, "NAME"), b.blocks(kindView, "NAME"))
		slices.SortFunc(models, func(a, b block) int { return cmp.Compare(a.TypeRange.Start.Byte, b.TypeRange.Start.Byte) })
		parts[i] = pipelinePart{body: b, models: slices.DeleteFunc(models, func(b block) bool { return !l.declare(b) })}
	}
	return parts
}

func (l *loader) declare(b block) bool {
	p := l.program
	declared := &relation{kind: b.Type, name: b.name(&l.diags), index: len(p.relations), location: b.location()}
	if first, taken := p.relationsByName[declared.name]; taken {
		l.report(mistake(declared.location, fmt.Sprintf("Duplicate name %q", declared.name),
			fmt.Sprintf("The %s at %s has it. Sources, models and views share one namespace.", first.kind, first.location)))
		return false
	}
	if declared.name == reservedName {
		l.report(mistake(declared.location, fmt.Sprintf("The name %q is reserved", reservedName), "It is a selector. Choose another name."))
	}
	p.relations, p.relationsByName[declared.name] = append(p.relations, declared), declared
	return true
}

func (l *loader) readPipelines(parts []pipelinePart, s *scope, project *Project) {
	pipelines := make(map[string]*Pipeline)
	for _, part := range parts {
		b := part.body
		b.scope = s
		pipeline, exists := pipelines[b.label(0)]
		if !exists {
			pipeline = &Pipeline{Name: b.name(b.diags), Location: b.location()}
			project.Pipelines, pipelines[pipeline.Name] = append(project.Pipelines, pipeline), pipeline
		}
		description := b.text("description")
		if pipeline.Description = cmp.Or(pipeline.Description, description); description != "" && description != pipeline.Description {
			l.report(mistake(b.locations().Of("description"), fmt.Sprintf("Pipeline %q has two descriptions", pipeline.Name),
				"Describe it in only one of its blocks."))
		}
		b.checkMode()
		b.finish()
		for _, model := range part.models {
			project.Models = append(project.Models, l.readModel(b.open(model), pipeline.Name))
		}
	}
}

func (l *loader) readModel(b *body, pipeline string) *Model {
	model := &Model{
		Name:        b.label(0),
		Pipeline:    pipeline,
		IsView:      b.Type == kindView,
		Description: b.text("description"),
		SQL:         l.readModelSQL(b),
		Locations:   b.locations(),
	}
	model.RelationName, _ = read(b, "relation_name", toRelationName)
	model.IgnoreLints, _ = read(b, "ignore_lints", toList(toWord))
	if !model.IsView {
		model.FeedName, _ = read(b, "mv_name", toRelationName)
		readStorage(b, model)
	}
	b.finish()
	return model
}

func (l *loader) readModelSQL(b *body) SQL {
	if b.attribute("sql_file") == nil {
		b.require("sql")
		return b.query("sql")
	}
	b.require("sql_file")
	b.refuse("sql", "Write either sql or sql_file.")
	return b.queryFile("sql_file", l.files)
}

func toRelationName(value cty.Value) (name, problem string) {
	if name, problem = toWord(value); strings.HasPrefix(name, metadataPrefix) {
		return "", fmt.Sprintf("Names that start with %s are kept for stb's own tables.", metadataPrefix)
	}
	return name, problem
}

func readStorage(b *body, model *Model) {
	model.Engine = cmp.Or(b.word("engine"), defaultEngine)
	model.OrderBy, _ = read(b, "order_by", toKey)
	model.PartitionBy = b.text("partition_by")
	model.TTL = b.text("ttl")
	model.Settings, _ = read(b, "settings", toSettings)
	model.ReplaySettings, _ = read(b, "replay_settings", toSettings)
	for _, column := range distinct(b.blocks("column", "NAME"), b.diags) {
		model.Columns = append(model.Columns, readColumn(b.open(column)))
	}
	for _, index := range distinct(b.blocks("index", "NAME"), b.diags) {
		model.Indexes = append(model.Indexes, readIndex(b.open(index)))
	}
}

func readColumn(b *body) Column {
	defer b.finish()
	return Column{Name: b.label(0), Type: b.word("type"), Codec: b.word("codec"), Comment: b.text("comment"), Location: b.location()}
}

func readIndex(b *body) Index {
	defer b.finish()
	granularity, _ := read(b, "granularity", toPositive)
	return Index{Name: b.label(0), Expression: b.requiredWord("expression"), Type: b.requiredWord("type"), Granularity: cmp.Or(granularity, 1)}
}

func toPositive(value cty.Value) (n int64, problem string) {
	if n, problem = toInt(value); problem == "" && n < 1 {
		return 0, "Expected 1 or more."
	}
	return n, problem
}
