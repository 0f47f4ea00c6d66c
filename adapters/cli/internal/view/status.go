package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/streambuild/stb/core"
)

// Status is the state of a target.
type Status struct{ *core.Status }

// NewStatus returns the view of a report, whose errors it redacts in place.
func NewStatus(status *core.Status, redact Redactor) Status {
	status.Redact(redact)
	return Status{status}
}

func (v Status) document() any { return v.Status }

func (v Status) write(p *page) {
	p.line(strong("Status of "+v.Project), plain(fmt.Sprintf(", target %s, database %s", v.Target, v.Database)))
	if len(v.Sources) > 0 {
		p.heading("Sources")
	}
	for _, s := range v.Sources {
		v.writeSource(p, s)
	}
	var models [][]span
	for _, m := range v.Models {
		row := []span{plain(m.Name), stateSpan(m.State), held(m.State, m.Rows, m.Bytes), faint(v.ago("written", m.LastWrite)), caution(modelNotes(m))}
		if m.Kind == core.KindView {
			row[2] = faint("view")
		}
		models = append(models, row)
	}
	p.section("Models", models)
	if len(v.Orphans) > 0 {
		p.heading("Orphans (no longer declared)")
		p.block("  ", plain, strings.Join(v.Orphans, "\n"))
	}

	p.gap()
	p.block("", caution, strings.Join(v.Notes, "\n"))
	switch {
	case v.Lock.Locked:
		Lock(v.Lock).write(p)
	case v.Healthy:
		p.line(good("Healthy."))
	case slices.ContainsFunc(v.Models, func(m core.ModelStatus) bool { return m.State != core.StateLive || m.Drift != "" }):
		p.line(bad("Not healthy."), plain(" `stb apply --select changed` rebuilds the models that need it."))
	default:
		p.line(bad("Not healthy."))
	}
}

func (v Status) ago(what string, at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return what + " " + humanize.RelTime(at, v.At, "ago", "from now")
}

// shownPartitions keeps a source of many files from filling the screen.
const shownPartitions = 32

func (v Status) writeSource(p *page, s core.SourceStatus) {
	const indent = "    "
	row := []span{plain(s.Name), stateSpan(s.State), held(s.State, s.Rows, s.Bytes), plain(lag(s.Lag)), faint(v.ago("last arrival", s.LastArrival))}
	if s.Paused {
		row[1] = bad("paused")
	}
	p.table("  ", [][]span{slices.DeleteFunc(row, func(cell span) bool { return cell.text == "" })})
	if !s.RetainedFrom.IsZero() {
		p.line(faint(indent + "retained from " + moment(s.RetainedFrom) + " to " + moment(s.RetainedTo)))
	}
	var partitions [][]span
	for _, part := range s.Partitions[:min(len(s.Partitions), shownPartitions)] {
		offsets := "no rows"
		if part.Rows > 0 {
			offsets = fmt.Sprintf("offsets %d to %d", part.Lowest, part.Highest)
		}
		partitions = append(partitions, []span{faint(fmt.Sprint("partition ", part.Partition)), faint(offsets), faint(lag(part.Lag))})
	}
	p.table(indent, partitions)
	if more := len(s.Partitions) - shownPartitions; more > 0 {
		p.line(faint(fmt.Sprintf("%sand %d more, which --json lists", indent, more)))
	}
	if s.LandedTwice > 0 {
		p.line(caution(indent + count(s.LandedTwice, "row") + " landed twice; an apply counts each message once"))
	}
	if s.Drift != "" {
		p.line(caution(indent + "different: " + s.Drift + "; see `stb source update " + s.Name + "`"))
	}
	p.block(indent, caution, strings.Join(s.Notes, "\n"))
	if by := s.StalledBy; by != nil && by.Model != "" {
		p.line(bad(indent+"stalled by the model "+by.Model+": "), plain(by.Message))
		p.line(plain(indent+"Mend the model, and run "), strong("stb apply --select "+s.Name))
	} else if by != nil {
		p.line(bad(indent+"stalled by the view "+by.View+": "), plain(by.Message))
		if slices.Contains(v.Orphans, by.View) {
			p.line(plain(indent+"It is an orphan. Run "), strong("stb destroy --orphans"), plain(", and then "), strong("stb apply --select "+s.Name))
		}
	}
	if s.StalledBy == nil && len(s.ConsumerErrors) > 0 {
		e := s.ConsumerErrors[0]
		p.add(caution(indent+"last error of "+cmp.Or(e.Model, e.View, "its consumer")+v.ago(",", e.At)+": "), plain(e.Message))
		if more := len(s.ConsumerErrors) - 1; more > 0 {
			p.add(faint(fmt.Sprintf(" (--json has %d more)", more)))
		}
		p.line()
	}
}

func lag(messages *int64) string {
	if messages == nil {
		return ""
	}
	return "lag " + humanize.Comma(*messages)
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

func modelNotes(m core.ModelStatus) string { return strings.Join(m.Remarks(), "; ") }

func spellTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
