package view

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/streambuild/stb/core"
)

// Runs is a target's history.
type Runs []core.RunSummary

func (v Runs) document() any { return []core.RunSummary(v) }

func (v Runs) write(p *page) {
	if len(v) == 0 {
		p.line(plain("There is no run yet."))
	}
	var rows [][]span
	for _, run := range v {
		rows = append(rows, []span{strong(run.ID), plain(run.Command), runStatus(run), plain(moment(run.StartedAt)), plain(took(run)), plain(run.Actor)})
	}
	p.table("", rows)
}

func moment(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func took(run core.RunSummary) string {
	if run.EndedAt.IsZero() {
		return ""
	}
	return duration(run.EndedAt.Sub(run.StartedAt).Seconds())
}

func runStatus(run core.RunSummary) span {
	switch run.Status {
	case core.RunSucceeded:
		return good(words(run.Status))
	case core.RunRunning:
		return caution(words(run.Status))
	default:
		return bad(words(run.Status))
	}
}

// Run is one run with its evidence.
type Run struct{ *core.Run }

func (v Run) document() any { return v.Run }

func (v Run) write(p *page) {
	p.line(strong("Run "+v.ID), plain(": "+v.Command+" "), runStatus(v.RunSummary))
	p.table("  ", [][]span{
		{faint("target"), plain(v.Target + ", database " + v.Database)},
		{faint("actor"), plain(fmt.Sprintf("%s on %s, process %d", v.Actor, v.Host, v.PID))},
		{faint("started"), plain(moment(v.StartedAt) + " " + took(v.RunSummary))},
	})
	p.block("  ", bad, v.Error)
	if v.Status == core.RunDied {
		p.line(plain("  Its process ended without finishing. `stb status` shows what is live, and whether it left the lock."))
	}
	switch {
	case v.Destruction != nil:
		p.evidence(v.Destruction)
	case v.Apply != nil:
		p.applied(v.Apply)
	case v.SourceUpdate != nil:
		p.sourceChanges(v.SourceUpdate)
	case v.Audit != nil:
		p.heading("Audits")
		p.audits(v.Audit.Audits)
	}
}

func milliseconds(seconds float64) span {
	return span{text: fmt.Sprintf("%.0f ms", 1000*seconds), alignRight: true}
}

func (p *page) applied(result *core.Result) {
	var models, steps [][]span
	for _, model := range result.Models {
		models = append(models, outcomeRow(model))
	}
	for _, step := range result.Steps {
		steps = append(steps, []span{plain(words(step.State)), milliseconds(step.Seconds), plain(words(step.Action) + " " + step.Relation), bad(step.Error)})
	}
	p.section("Models", models)
	p.section("Steps", steps)
	if len(result.Audits) > 0 {
		p.heading("Audits")
		p.audits(result.Audits)
	}
}

func (p *page) evidence(e *core.Evidence) {
	fingerprints := e.Plan.Fingerprints
	p.section("Confirmation", [][]span{
		{faint("plan"), plain(e.Plan.ID + ", about " + humanize.IBytes(uint64(e.Plan.Bytes)))},
		{faint("reviewed"), plain(moment(e.ReviewedAt))},
		{faint("confirmed"), plain(moment(e.ConfirmedAt))},
		{faint("challenges expected"), listed(e.ExpectedChallenges)},
		{faint("challenges submitted"), listed(e.SubmittedChallenges)},
		{faint("fingerprints"), plain(fmt.Sprintf("manifest %s, warehouse %s, plan %s", fingerprints.Manifest, fingerprints.Warehouse, fingerprints.Plan))},
	})
	var statements [][]span
	for _, statement := range e.Statements {
		state := caution
		if statement.State == core.StatementComplete {
			state = good
		}
		statements = append(statements, []span{state(words(statement.State)), milliseconds(statement.Seconds), plain(statement.SQL), bad(statement.Error)})
	}
	p.section("Statements", statements)
	p.gap()
	switch {
	case !e.RemainingKnown:
		p.line(bad("What remains is unavailable: "), plain("the catalog was not read at the end. A new plan shows what is there."))
	case len(e.Remaining) > 0:
		p.line(bad("The result is partial. These remain: "), listed(e.Remaining))
		p.line(plain("Nothing is retried. To go on, make a new plan."))
	default:
		p.line(good("Nothing of the plan remains."))
	}
}
