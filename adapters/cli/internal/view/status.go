package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/streambuild/stb/core"
)

// Status is the state of a target.
type Status struct{ *core.Status }

func (v Status) document() any { return v.Status }

func (v Status) write(p *page) {
	p.line(strong("Status of "+v.Project), plain(fmt.Sprintf(", target %s, database %s", v.Target, v.Database)))
	var sources, models [][]span
	for _, s := range v.Sources {
		row := []span{plain(s.Name), stateSpan(s.State), held(s.State, s.Rows, s.Bytes)}
		if s.Paused {
			row[1] = bad("paused")
		}
		sources = append(sources, row)
	}
	for _, m := range v.Models {
		row := []span{plain(m.Name), stateSpan(m.State), held(m.State, m.Rows, m.Bytes), caution(modelNotes(m))}
		if m.Kind == core.KindView {
			row[2] = faint("view")
		}
		models = append(models, row)
	}
	p.section("Sources", sources)
	p.section("Models", models)
	if len(v.Orphans) > 0 {
		p.heading("Orphans (no longer declared)")
		p.block("  ", plain, strings.Join(v.Orphans, "\n"))
	}
	p.gap()
	switch {
	case v.Lock.Locked:
		Lock(v.Lock).write(p)
	case v.Healthy:
		p.line(good("Healthy."))
	default:
		p.line(bad("Not healthy."), plain(" `stb apply --select changed` rebuilds the models that need it."))
	}
}

func stateSpan(state core.State) span {
	if state == core.StateLive {
		return good(state.Words())
	}
	return bad(state.Words())
}

func held(state core.State, rows, bytes int64) span {
	if state == core.StateMissing {
		return span{}
	}
	return plain(size(rows, bytes))
}

func modelNotes(m core.ModelStatus) string {
	var notes []string
	switch m.State {
	case core.StateStalled:
		notes = append(notes, "its materialized view is gone")
	case core.StateForeign:
		notes = append(notes, "this project did not make "+m.Relation)
	}
	if m.Drift != "" {
		notes = append(notes, "different: "+m.Drift)
	}
	if !m.StartTime.IsZero() {
		notes = append(notes, "bounded: starts at "+spellTime(m.StartTime))
	}
	return strings.Join(notes, "; ")
}

func spellTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
