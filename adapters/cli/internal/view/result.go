package view

import (
	"slices"
	"strings"

	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/schema"
)

// Result is what an apply did.
type Result struct {
	core.Result
	// Diagnostics and Rerun, the command that converges, are set after a failure.
	Diagnostics schema.Diagnostics `json:"diagnostics,omitzero"`
	Rerun       string             `json:"rerun,omitempty"`
}

// NewResult returns the view of a result, of the error that came with it, if
// any, and of the command line that led to both.
func NewResult(result *core.Result, err error, commandLine []string, redact Redactor) Result {
	v := Result{Result: *result}
	v.Error, v.Warnings, v.Audits = redact(v.Error), v.Warnings.Redacted(redact), redact.audits(v.Audits)
	v.Steps = slices.Clone(v.Steps)
	for i, step := range v.Steps {
		redacted := *step
		redacted.Error = redact(step.Error)
		v.Steps[i] = &redacted
	}
	if err != nil {
		v.Diagnostics, v.Rerun = NewFailure(err, redact).Diagnostics, redact(shellLine(commandLine))
	}
	return v
}

func (v Result) document() any { return v }

func (v Result) write(p *page) {
	p.line()
	p.line(v.verdict()...)
	var rows [][]span
	for _, model := range v.Models {
		rows = append(rows, outcomeRow(model))
	}
	p.table("  ", rows)
	if len(v.Audits) > 0 {
		p.heading("Audits")
		p.audits(v.Audits)
	}
	// The plan has shown its own warnings.
	shown := func(d schema.Diagnostic) bool {
		return slices.ContainsFunc(v.Plan.Warnings, func(w schema.Diagnostic) bool { return w.Summary == d.Summary })
	}
	p.diagnostics(slices.DeleteFunc(slices.Clone(v.Warnings), shown))
	hasRows := slices.ContainsFunc(v.Models, func(m core.ModelResult) bool { return m.ReplayedRows > 0 })
	if v.Rerun == "" && len(v.Plan.Ingested) > 0 && !hasRows {
		p.gap()
		p.line(plain("Next, land the records of "+strings.Join(v.Plan.Ingested, ", ")+": "), strong("stb ingest --once"))
	}
	if v.Rerun != "" {
		p.gap()
		p.line(plain("Nothing is rolled back. To finish, run again:"))
		p.line(plain("  "), strong(v.Rerun))
	}
}

func (v Result) verdict() []span {
	took := duration(v.Seconds)
	switch v.Status {
	case core.Failed:
		return []span{bad("Apply failed after " + took + ".")}
	case core.Interrupted:
		return []span{bad("Apply was interrupted after " + took + ".")}
	}
	verdict := []span{good("Applied in " + took + ".")}
	if v.PausedSeconds > 0 {
		verdict = append(verdict, plain(" Ingestion paused for "+duration(v.PausedSeconds)+"."))
	}
	if v.Status == core.AuditFailed {
		verdict = append(verdict, bad(" An audit failed; the models stay as they were built."))
	}
	return verdict
}

func outcomeRow(model core.ModelResult) []span {
	row := []span{plain(model.Name), faint(words(model.Kind)), stateSpan(model.State)}
	if model.State == core.StateLive {
		row = append(row, faint("unavailable for "+duration(model.UnavailableSeconds)))
	}
	replayed := plain(count(model.ReplayedRows, "row") + " replayed")
	switch model.Delivery {
	case core.Exact:
		row = append(row, replayed, good(string(model.Delivery)))
	case core.AtLeastOnce:
		row = append(row, replayed, caution(string(model.Delivery)+": "+model.Reason))
	}
	return row
}
