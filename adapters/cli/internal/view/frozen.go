package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/warehouse"
)

// Frozen is the whole of a frozen plan.
type Frozen struct {
	Plan *core.FrozenPlan
	// Command, if set, is how to run it later.
	Command string
}

func (v Frozen) document() any { return v.Plan }

func (v Frozen) write(p *page) {
	plan := v.Plan
	p.add(strong("Frozen plan "+plan.ID), plain(fmt.Sprintf(": %s in %s, target %s, database %s", plan.Operation, plan.Project, plan.Target, plan.Database)))
	if plan.Production {
		p.add(bad(" (production)"))
	}
	p.line()
	p.table("  ", [][]span{
		{faint("selection"), listed(plan.Selection)},
		{faint("pipelines"), listed(plan.Pipelines)},
		{faint("downstream, included"), listed(plan.Downstream)},
		{faint("models"), listed(plan.Models)},
		{faint("size"), plain("about " + humanize.IBytes(uint64(plan.Bytes)) + " in " + count(plan.Parts, "part"))},
		{faint("managed sources"), fate(plan.DropsSources)},
		{faint("replay data"), fate(plan.DropsReplayData)},
		{faint("manifest fingerprint"), plain(plan.Fingerprints.Manifest)},
		{faint("warehouse fingerprint"), plain(plan.Fingerprints.Warehouse)},
		{faint("plan fingerprint"), plain(plan.Fingerprints.Plan)},
		{faint("challenges"), listed(plan.Challenges)},
		{faint("belongs to"), plain(plan.Account)},
		{faint("expires"), plain(spellTime(plan.ExpiresAt))},
	})
	p.section("Drop, in this order", frozenRows(plan.Drops, bad))
	p.section("Keep, since nothing shows that stb made them", frozenRows(plan.Spared, plain))
	p.section("Absent already", frozenRows(plan.Absent, faint))
	if len(plan.Drops) == 0 {
		p.heading("There is nothing to drop.")
	}
	for _, warning := range plan.Warnings {
		p.gap()
		p.line(caution("Warning: "), plain(warning))
	}
	if v.Command != "" {
		p.gap()
		p.line(plain("To review and run it: "), strong(v.Command))
	}
}

func listed(names []string) span { return plain(cmp.Or(strings.Join(names, ", "), "none")) }

func fate(dropped bool) span {
	if dropped {
		return bad("dropped")
	}
	return plain("kept")
}

func frozenRows(relations []core.FrozenRelation, t tone) (rows [][]span) {
	for _, r := range relations {
		row := []span{t(r.Name), faint(r.Kind.Words()), faint(r.Subject)}
		if r.Kind == warehouse.KindTable && r.Generation != "" {
			row = append(row, plain(size(r.Rows, r.Bytes)+", "+count(r.Parts, "part")))
		}
		rows = append(rows, row)
	}
	return rows
}
