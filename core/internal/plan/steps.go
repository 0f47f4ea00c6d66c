package plan

import (
	"cmp"
	"slices"

	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/warehouse"
)

// addSteps writes the plan's steps, once every check has passed.
func (d *draft) addSteps() {
	d.addRehearsals()
	d.addSources()
	d.addTeardown()
	d.addRelations()
	for _, wave := range d.waves {
		d.addWave(wave)
	}
}

// addStage appends steps that may run side by side, after all earlier ones.
func (d *draft) addStage(steps ...*Step) {
	d.stage++
	for _, step := range steps {
		step.Stage = d.stage
	}
	d.steps = append(d.steps, steps...)
}

func (d *draft) step(action Action, node *graph.Node, name warehouse.Name, kind warehouse.Kind, op warehouse.Op) *Step {
	return &Step{Action: action, Subject: node.Name, Relation: d.live.Label(name), Kind: kind, Op: op, Node: node}
}

// MarkOf returns the mark of the relation that has a role for a node.
func MarkOf(g *graph.Graph, node *graph.Node, role warehouse.Role) warehouse.Mark {
	mark := warehouse.Mark{
		Format: warehouse.MarkFormat, Project: g.Project.Name, Pipeline: node.Pipeline,
		Subject: node.Name, Role: role, Declared: node.Digest(),
	}
	switch role {
	case warehouse.RoleLanding:
		mark.Description = node.Source.Description
	case warehouse.RoleModel, warehouse.RoleView:
		mark.Description = node.Model.Description
	}
	return mark
}

func (d *draft) createFeed(model *graph.Node) warehouse.CreateFeed {
	return warehouse.CreateFeed{Name: model.Feed, Target: model.Relation, Query: model.Query, Mark: MarkOf(d.Graph, model, warehouse.RoleModelFeed)}
}

// tableMark returns the mark of a model's table. A model inherits the start
// time of a bounded input, since it cannot have more history than that has.
func (d *draft) tableMark(model *graph.Node, filling bool) warehouse.Mark {
	mark := MarkOf(d.Graph, model, warehouse.RoleModel)
	mark.Filling, mark.StartTime = filling, d.request.StartTime
	if inherited := d.live.StartTime(d.firstCutover(model).From); inherited.After(mark.StartTime) {
		mark.StartTime = inherited
	}
	return mark
}

// addRehearsals tries each table definition that the warehouse has not been
// seen to accept. The executor names the scratch tables.
func (d *draft) addRehearsals() {
	var steps []*Step
	tried := make(map[string]bool)
	for _, model := range d.rebuiltModels() {
		table, live := d.shapes[model].table, d.live.Relation(model.Relation)
		proven := live != nil && !d.live.Changed(model) && spellColumns(live.Columns) == spellColumns(table.Columns)
		if key := anonymous(table); !proven && !tried[key] {
			tried[key] = true
			steps = append(steps, d.step(Rehearse, model, table.Name, warehouse.KindTable, warehouse.Rehearse{Table: table}))
		}
	}
	d.addStage(steps...)
}

// addSources creates what is missing of the managed sources.
func (d *draft) addSources() {
	var tables, feeds []*Step
	for _, node := range d.closure.Sources {
		missing := func(name warehouse.Name) bool { return node.Kind == graph.Managed && d.live.Relation(name) == nil }
		if missing(node.Relation) {
			op := warehouse.CreateLanding{Name: node.Relation, TTL: node.Source.TTL, Mark: MarkOf(d.Graph, node, warehouse.RoleLanding)}
			op.Mark.Stream = StreamOf(node, d.landings[node])
			tables = append(tables, d.step(Create, node, op.Name, warehouse.KindTable, op))
		}
		consumer := d.landings[node].Consumer
		if consumer != nil && missing(node.Consumer) {
			op := warehouse.CreateConsumer{Name: node.Consumer, Consumer: *consumer, Mark: MarkOf(d.Graph, node, warehouse.RoleConsumer)}
			tables = append(tables, d.step(Create, node, op.Name, warehouse.KindConsumer, op))
		}
		if consumer != nil && missing(node.Feed) {
			op := warehouse.CreateLandingFeed{Name: node.Feed, Consumer: node.Consumer, Landing: node.Relation, Mark: MarkOf(d.Graph, node, warehouse.RoleLandingFeed)}
			feeds = append(feeds, d.step(Create, node, op.Name, warehouse.KindMaterializedView, op))
		}
	}
	d.addStage(tables...)
	d.addStage(feeds...)
}

// addTeardown drops every view, dependants first, and only when the inserts
// that still use them have ended, the tables.
func (d *draft) addTeardown() {
	var stranded, tables []*Step
	var feeds []*warehouse.Relation
	for _, r := range d.strandedFeeds() {
		step := d.dropStep(r.Mark.Subject, r)
		step.Reason = "it is an orphan, and " + d.rebuiltDependency(r).Name + " is rebuilt; its table stays"
		stranded, feeds = append(stranded, step), append(feeds, r)
	}
	d.addStage(stranded...)
	for _, level := range slices.Backward(byDepth(d.closure.Nodes)) {
		var views []*Step
		for _, node := range level {
			for _, r := range d.replaced(node) {
				switch step := d.dropStep(node.Name, r); r.Kind {
				case warehouse.KindMaterializedView:
					views, feeds = append(views, step), append(feeds, r)
				case warehouse.KindView:
					views = append(views, step)
				default:
					tables = append(tables, step)
				}
			}
		}
		d.addStage(views...)
	}
	d.addDrain(feeds)
	d.addStage(tables...)
}

func (d *draft) dropStep(subject string, r *warehouse.Relation) *Step {
	step := &Step{
		Action: Drop, Subject: subject, Relation: d.live.Label(r.Name), Kind: r.Kind,
		Op: warehouse.Drop{Name: r.Name, Kind: r.Kind},
	}
	if r.Kind == warehouse.KindTable {
		step.Rows, step.Bytes = r.Rows, r.Bytes
	}
	if !d.live.IsOurs(r) {
		step.Reason = "taken over: this project did not make it"
	}
	return step
}

// addDrain waits at the tables through which inserts reached the dropped feeds.
// The drivers count too: after a crash, their feeds may be gone already.
func (d *draft) addDrain(feeds []*warehouse.Relation) {
	var drain warehouse.Drain
	step := &Step{Action: Drain, Kind: warehouse.KindTable, Reason: "inserts that are running still write to the old tables"}
	wait := func(table warehouse.Name) {
		node := d.Graph.Owner(table)
		if d.closure.Has(node) || d.live.Relation(table) == nil || slices.Contains(drain.Tables, table) {
			return
		}
		drain.Tables = append(drain.Tables, table)
		step.Relation = cmp.Or(step.Relation, d.live.Label(table))
		if node == nil {
			return
		}
		step.Subject = cmp.Or(step.Subject, node.Name)
		if consumer, ok := d.pausable(node); ok && !slices.Contains(step.Consumers, consumer) {
			step.Consumers = append(step.Consumers, consumer)
		}
	}
	for _, feed := range feeds {
		wait(feed.Trigger)
	}
	for _, model := range d.rebuiltModels() {
		if len(d.replaced(model)) > 0 {
			wait(model.Driver.Relation)
		}
	}
	if step.Op = drain; len(drain.Tables) > 0 {
		d.addStage(step)
	}
}

// addRelations creates the tables, then the plain views, inputs first.
func (d *draft) addRelations() {
	var tables []*Step
	for _, model := range d.rebuiltModels() {
		op := warehouse.CreateTable{Table: d.shapes[model].table, Mark: d.tableMark(model, true)}
		tables = append(tables, d.step(Create, model, model.Relation, warehouse.KindTable, op))
	}
	d.addStage(tables...)
	for _, level := range byDepth(d.closure.Nodes) {
		var views []*Step
		for _, view := range level {
			if view.Kind == graph.View {
				op := warehouse.CreateView{Name: view.Relation, Query: view.Query, Mark: MarkOf(d.Graph, view, warehouse.RoleView)}
				views = append(views, d.step(Create, view, view.Relation, warehouse.KindView, op))
			}
		}
		d.addStage(views...)
	}
}

// addWave fills the models of one wave. The feeds beneath the roots come first:
// nothing flows through them until a boundary has attached the roots.
func (d *draft) addWave(wave []*Cutover) {
	var feeds []*Step
	for _, c := range wave {
		for _, root := range c.Roots {
			for _, model := range root.Fills[1:] {
				feeds = append(feeds, d.step(Create, model, model.Feed, warehouse.KindMaterializedView, d.createFeed(model)))
			}
		}
	}
	d.addStage(feeds...)
	var boundaries, replays, completions []*Step
	for _, c := range wave {
		boundary := d.step(Boundary, c.From, c.Input.Table, warehouse.KindTable, nil)
		boundary.Cutover, boundary.Frontier = c, plannedFrontier(c)
		boundaries = append(boundaries, boundary)
		for _, root := range c.Roots {
			boundary.Feeds = append(boundary.Feeds, root.Feed.Name.Name)
			replays = append(replays, d.replayStep(c, root))
			for _, model := range root.Fills {
				op := warehouse.SetMark{Name: model.Relation, Mark: d.tableMark(model, false)}
				completions = append(completions, d.step(Complete, model, model.Relation, warehouse.KindTable, op))
			}
		}
	}
	d.addStage(boundaries...)
	d.addStage(replays...)
	d.addStage(completions...)
}

func (d *draft) replayStep(c *Cutover, root *Root) *Step {
	step := d.step(Replay, root.Node, root.Node.Relation, warehouse.KindTable, nil)
	step.Cutover, step.Input = c, d.live.Label(c.Input.Table)
	for _, model := range root.Fills {
		step.Fills = append(step.Fills, model.Name)
	}
	// An input that is itself rebuilt will be about as large as it is now.
	if live := d.live.Relation(c.Input.Table); live != nil && live.Rows > 0 {
		if step.Rows = live.Rows; c.Survey != nil {
			step.Rows = c.Rows(*c.Survey)
		}
		step.Bytes = int64(float64(live.Bytes) * float64(step.Rows) / float64(live.Rows))
	}
	return step
}

func plannedFrontier(c *Cutover) *Frontier {
	if c.StartTime.IsZero() {
		return nil
	}
	frontier := &Frontier{By: ByTime, Column: c.Input.Lineage.Time, Time: c.StartTime.UTC(), Positions: []Position{}}
	if c.ByOffset && c.Input.Lineage.Partition == "" {
		frontier.By = ByCursor
	} else if c.ByOffset {
		frontier.By = ByOffset
	}
	for _, position := range c.Frontier(*c.Survey).Offsets {
		frontier.Positions = append(frontier.Positions, Position(position))
	}
	return frontier
}
