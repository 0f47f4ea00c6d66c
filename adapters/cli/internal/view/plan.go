package view

import (
	"fmt"
	"strings"

	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/warehouse"
)

// Plan is what an apply will do.
type Plan struct{ plan core.Plan }

// NewPlan returns the view of a plan.
func NewPlan(plan *core.Plan, redact Redactor) Plan {
	v := Plan{*plan}
	v.plan.Warnings = plan.Warnings.Redacted(redact)
	return v
}

func (v Plan) document() any { return v.plan }

func (v Plan) write(p *page) {
	plan := v.plan
	p.line(strong("Plan for "+plan.Project), plain(fmt.Sprintf(", target %s, database %s", plan.Target, plan.Database)))
	if len(plan.Selection) > 0 {
		p.line(plain("Selected: " + strings.Join(plan.Selection, ", ") + ", and all that is downstream"))
	}
	if !plan.StartTime.IsZero() {
		p.line(caution("Start time: " + spellTime(plan.StartTime) + " (UTC). The rebuilt models will hold no older rows."))
	}
	c := collectChanges(plan.Steps)
	p.section("Rebuild", modelRows(plan.Models))
	p.section("Drop", c.drops)
	p.section("Create", c.creates)
	p.section("Replay", c.replays)
	p.section("Frontier", frontierRows(plan.Steps))
	p.section("Keep", relationRows(plan.Kept))
	p.section("Orphans (no longer declared; their rows stay)", relationRows(plan.Orphans))
	if len(plan.Audits) > 0 {
		p.heading("Audit")
		p.block("  ", plain, strings.Join(plan.Audits, "\n"))
	}
	for _, model := range plan.Models {
		p.diff(model)
	}
	p.statements(plan.Steps)
	p.diagnostics(plan.Warnings)
	p.gap()
	p.line(strong(c.summary()))
}

// changes is a plan's steps, sorted into what people ask about.
type changes struct {
	drops, creates, replays   [][]span
	droppedRows, droppedBytes int64
}

func collectChanges(steps []*core.Step) changes {
	var c changes
	for _, step := range steps {
		switch step.Action {
		case core.ActionDrop:
			c.drop(step)
		case core.ActionCreate:
			c.create(step.Relation, step.Kind)
		case core.ActionBoundary:
			for _, feed := range step.Feeds {
				c.create(feed, warehouse.KindMaterializedView)
			}
		case core.ActionReplay:
			c.replay(step)
		}
	}
	return c
}

func (c *changes) drop(step *core.Step) {
	c.droppedRows += step.Rows
	c.droppedBytes += step.Bytes
	c.drops = append(c.drops, []span{
		bad("- " + step.Relation), faint(words(step.Kind)), contents(step.Kind, step.Rows, step.Bytes), caution(step.Reason),
	})
}

func (c *changes) create(relation string, kind warehouse.Kind) {
	c.creates = append(c.creates, []span{good("+ " + relation), faint(words(kind))})
}

func (c *changes) replay(step *core.Step) {
	amount := "no rows yet"
	if step.Rows > 0 {
		amount = "about " + size(step.Rows, step.Bytes)
	}
	c.replays = append(c.replays, []span{accent("> " + step.Input), plain(amount), plain("into " + strings.Join(step.Fills, ", "))})
}

func (c *changes) summary() string {
	if len(c.drops)+len(c.creates)+len(c.replays) == 0 {
		return "Nothing to do."
	}
	lost := ""
	if len(c.drops) > 0 {
		lost = " (" + size(c.droppedRows, c.droppedBytes) + ")"
	}
	return fmt.Sprintf("%d to drop%s, %d to create, %d to replay.", len(c.drops), lost, len(c.creates), len(c.replays))
}

// frontierRows says where each input's replay begins.
func frontierRows(steps []*core.Step) (rows [][]span) {
	for _, step := range steps {
		switch frontier := step.Frontier; {
		case frontier == nil:
		case frontier.By == core.FrontierByTime:
			rows = append(rows, []span{plain(step.Relation), plain(frontier.Column + " from " + spellTime(frontier.Time))})
		case len(frontier.Positions) == 0:
			rows = append(rows, []span{plain(step.Relation), plain("no row is that recent yet")})
		case frontier.By == core.FrontierByCursor:
			rows = append(rows, []span{plain(step.Relation), plain(fmt.Sprint("from cursor ", frontier.Positions[0].Offset))})
		default:
			for _, position := range frontier.Positions {
				rows = append(rows, []span{plain(step.Relation), plain(fmt.Sprintf("partition %d from offset %d", position.Partition, position.Offset))})
			}
		}
	}
	return rows
}

func contents(kind warehouse.Kind, rows, bytes int64) span {
	if kind != warehouse.KindTable {
		return span{}
	}
	return plain(size(rows, bytes))
}

func modelRows(models []core.PlanModel) (rows [][]span) {
	for _, m := range models {
		t := faint
		switch m.Change {
		case core.ChangeNew:
			t = good
		case core.ChangeChanged:
			t = caution
		}
		rows = append(rows, []span{plain(m.Name), faint(words(m.Kind) + " in " + m.Pipeline), t(words(m.Change))})
	}
	return rows
}

func relationRows(relations []core.Relation) (rows [][]span) {
	for _, r := range relations {
		rows = append(rows, []span{plain(r.Name), faint(words(r.Kind)), contents(r.Kind, r.Rows, r.Bytes)})
	}
	return rows
}

func (p *page) diff(model core.PlanModel) {
	if model.Diff == "" {
		return
	}
	p.heading("SQL of " + model.Name)
	for line := range strings.Lines(model.Diff) {
		t := plain
		switch line[0] {
		case '+':
			t = good
		case '-':
			t = bad
		case '@':
			t = accent
		}
		p.block("  ", t, line)
	}
}

// statements lists the SQL of the steps, which they carry only if it was asked for.
func (p *page) statements(steps []*core.Step) {
	for _, step := range steps {
		if len(step.Statements) > 0 {
			p.gap()
			p.line(faint("-- " + words(step.Action) + " " + step.Relation))
		}
		for _, statement := range step.Statements {
			p.block("", plain, statement+";")
		}
	}
}
