package view

import (
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"github.com/streambuild/stb/core"
)

// Audits is what a run of audits found.
type Audits struct{ report core.AuditReport }

// NewAudits returns the view of a report.
func NewAudits(report *core.AuditReport, redact Redactor) Audits {
	v := Audits{*report}
	v.report.Audits = redact.audits(report.Audits)
	v.report.Warnings = report.Warnings.Redacted(redact)
	return v
}

func (redact Redactor) audits(results []core.AuditResult) []core.AuditResult {
	redacted := make([]core.AuditResult, len(results))
	for i, result := range results {
		result.Error = redact(result.Error)
		redacted[i] = result
	}
	return redacted
}

func (v Audits) document() any { return v.report }

func (v Audits) write(p *page) {
	defer p.diagnostics(v.report.Warnings)
	results := v.report.Audits
	if len(results) == 0 {
		p.line(plain("No audit to run."))
		return
	}
	p.audits(results)
	var passed, warned int
	for _, result := range results {
		switch result.Status {
		case core.AuditPassed:
			passed++
		case core.AuditWarned:
			warned++
		}
	}
	p.heading(fmt.Sprintf("%d passed, %d warned, %d failed.", passed, warned, len(results)-passed-warned))
}

func (p *page) audits(results []core.AuditResult) {
	for _, result := range results {
		if result.Status == core.AuditPassed {
			p.line(good("  passed  "), plain(result.Name))
			continue
		}
		t, found := bad, count(result.Violations, "violation")
		if result.Status == core.AuditWarned {
			t = caution
		}
		if result.Error != "" {
			found = "could not run"
		}
		p.line(t("  "+string(result.Status)+"  "), plain(result.Name+": "+found), faint(" ("+result.Location.String()+")"))
		p.block(auditIndent, plain, result.Error)
		for _, check := range result.Checks {
			p.check(check)
		}
	}
}

const auditIndent = "          "

func (p *page) check(check core.AuditCheck) {
	if check.Violations == 0 {
		return
	}
	p.line(plain(auditIndent + check.Name + ": " + count(check.Violations, "violation")))
	p.sample(auditIndent+"  ", check.Columns, check.Sample)
}

// sample writes a few rows under their columns' names.
func (p *page) sample(indent string, columns []string, sample [][]*string) {
	if len(sample) == 0 {
		return
	}
	rows := make([][]span, 1, 1+len(sample))
	for _, column := range columns {
		rows[0] = append(rows[0], strong(column))
	}
	for _, values := range sample {
		var row []span
		for _, value := range values {
			if value == nil {
				row = append(row, faint("NULL"))
			} else {
				row = append(row, plain(ansi.Truncate(printable(*value), maxColumnWidth, "…")))
			}
		}
		rows = append(rows, row)
	}
	p.table(indent, slices.Insert(rows, 1, rule(columnWidths(rows))))
}
