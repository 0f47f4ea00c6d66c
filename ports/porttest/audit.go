package porttest

import (
	"context"
	"fmt"
	"testing"

	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// AuditHarness is what [Audit] needs.
type AuditHarness struct {
	Plugin plugin.Plugin[audit.Audit]
	// Invalid fits the schema and has a value that cannot work.
	Invalid plugin.Config
	// Seed makes a new table. It returns a reader that can read it, and an audit
	// whose first check finds so many violations there, and whose others find none.
	Seed func(t *testing.T, violations int) (plugin.Config, audit.Reader)
}

// Audit runs the contract of the audit port.
func Audit(t *testing.T, h AuditHarness) {
	valid, _ := h.Seed(t, 0)
	sharedCalls(t, plugin.KindAudit, h.Plugin, valid, h.Invalid)
	for _, violations := range []int{0, 2, audit.SampleRows + 3} {
		t.Run(fmt.Sprintf("%d violations", violations), func(t *testing.T) { h.findings(t, violations) })
	}
	t.Run("a reader's fault fails the run", func(t *testing.T) {
		_, err := configure(t, h.Plugin, valid).Run(t.Context(), deniedReader{})
		wantFault(t, "Run", err, fault.Denied)
	})
}

func (h AuditHarness) findings(t *testing.T, violations int) {
	config, reader := h.Seed(t, violations)
	instance := configure(t, h.Plugin, config)
	checks, err := instance.Checks(t.Context())
	must(t, "Checks", err)
	findings, err := instance.Run(t.Context(), reader)
	must(t, "Run", err)
	if len(checks) == 0 || len(findings) != len(checks) {
		t.Fatalf("%d checks gave %d findings", len(checks), len(findings))
	}
	want := make([]int, len(checks))
	want[0] = violations
	for i, check := range checks {
		if check.Name == "" || len(check.Query.Relations()) == 0 {
			t.Errorf("the check %+v has no name, or has lost its references", check)
		}
		finding := findings[i]
		equal(t, "the finding's check", finding.Check, check.Name)
		equal(t, "violations of "+check.Name, finding.Violations, int64(want[i]))
		equal(t, "sample rows of "+check.Name, len(finding.Sample.Values), min(want[i], audit.SampleRows))
		for _, row := range finding.Sample.Values {
			equal(t, "cells in a sample row", len(row), len(finding.Sample.Columns))
		}
	}
}

type deniedReader struct{}

func (deniedReader) Read(context.Context, sqltext.Query) (warehouse.Rows, error) {
	return warehouse.Rows{}, fault.New(fault.Denied, "this reader reads nothing")
}
