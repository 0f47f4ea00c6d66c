package view

import (
	"cmp"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/streambuild/stb/core"
)

// SourceUpdate is a change of a managed source, before or after it is made.
type SourceUpdate struct{ plan core.SourceUpdate }

// NewSourceUpdate returns the view of an update.
func NewSourceUpdate(plan *core.SourceUpdate, redact Redactor) SourceUpdate {
	v := SourceUpdate{*plan}
	v.plan.Warnings = plan.Warnings.Redacted(redact)
	return v
}

func (v SourceUpdate) document() any { return v.plan }

func (v SourceUpdate) write(p *page) {
	switch plan := v.plan; {
	case len(plan.Changes) == 0:
		p.line(plain("The source " + plan.Source + " is as the project declares. Nothing to do."))
	case plan.Applied:
		p.line()
		p.line(good("Updated the source " + plan.Source + "."))
	default:
		p.sourceChanges(&plan)
	}
	p.diagnostics(v.plan.Warnings)
}

func (p *page) sourceChanges(plan *core.SourceUpdate) {
	var rows [][]span
	for _, change := range plan.Changes {
		rows = append(rows, []span{plain(change.What), bad(cmp.Or(change.Live, "none")), faint("→"), good(cmp.Or(change.Declared, "none"))})
	}
	p.section("Update of the source "+plan.Source+" in "+plan.Database, rows)
	p.gap()
	if plan.ExpiringRows > 0 {
		p.line(bad(fmt.Sprintf("The new TTL expires %s of the %s that it has, for good.", count(plan.ExpiringRows, "row"), humanize.Comma(plan.Rows))))
	} else {
		p.line(plain("It keeps its " + count(plan.Rows, "row") + "; none expires now."))
	}
	if plan.CarriesOffsets {
		p.line(plain("The consumer is made anew, and its group is told how far each partition has landed."))
	} else if plan.RestartsConsumer {
		p.line(plain("The consumer is made anew, and goes on where it stopped."))
	}
}

// Imported is what `stb import` wrote.
type Imported struct {
	*core.Import
	Files []string `json:"files"`
}

func (v Imported) document() any { return v }

func (v Imported) write(p *page) {
	for _, file := range v.Files {
		p.line(good("+ " + file))
	}
	p.line(plain(fmt.Sprintf("Declared %s, %s and %s of %s.", count(len(v.Sources), "source"), count(len(v.Models), "model"), count(len(v.Views), "view"), v.Database)))
	var skipped [][]span
	for _, s := range v.Skipped {
		skipped = append(skipped, []span{plain(s.Relation), caution(s.Reason)})
	}
	p.section("Not expressed", skipped)
	if len(v.Models) > 0 {
		p.gap()
		p.line(plain("Each source's replay block is a guess from its columns; check it. Then "), strong("stb plan"), plain(" shows what an apply would take over."))
	}
}
