// Package finding builds the diagnostics that the core reports, and names
// their codes. A code is stable: tools may act on it.
package finding

import (
	"errors"
	"fmt"
	"strings"

	"github.com/streambuild/stb/schema"
)

// Code identifies a kind of finding.
type Code string

// Mistakes in the project, known offline.
const (
	BadSQL        Code = "bad-sql"
	BadInput      Code = "bad-input"
	BadConfig     Code = "bad-config"
	BadSelector   Code = "bad-selector"
	Cycle         Code = "cycle"
	NameClash     Code = "name-clash"
	PartialQuery  Code = "partial-query"
	MissingPlugin Code = "missing-plugin"
)

// What the live warehouse or a source stands against, or warns of.
const (
	BadAdoptedTable   Code = "bad-adopted-table"
	BadStartTime      Code = "bad-start-time"
	BadTable          Code = "bad-table"
	DependantPipeline Code = "dependant-pipeline"
	DropLimit         Code = "drop-limit"
	ExpiredOnArrival  Code = "expired-on-arrival"
	ForeignDependant  Code = "foreign-dependant"
	ForeignRelation   Code = "foreign-relation"
	HistoryLoss       Code = "history-loss"
	HistoryUnknown    Code = "history-unknown"
	LandedTwice       Code = "landed-twice"
	Locked            Code = "locked"
	MutableSide       Code = "mutable-side"
	NewerFormat       Code = "newer-format"
	NoLineage         Code = "no-lineage"
	ReplayOnlySetting Code = "replay-only-setting"
	SharedGroup       Code = "shared-group"
	SourceDrift       Code = "source-drift"
	SourceFailed      Code = "source-failed"
	StaleReader       Code = "stale-reader"
	StuckConsumer     Code = "stuck-consumer"
	Unversioned       Code = "unversioned-engine"
	UpstreamNotLive   Code = "upstream-not-live"
	VirtualLayout     Code = "virtual-layout"
	BookkeepingFailed Code = "bookkeeping-failed"
)

// Finding is a diagnostic under construction.
type Finding schema.Diagnostic

// Error starts a finding that fails the command.
func Error(code Code, summary string, args ...any) Finding {
	return Finding{Severity: schema.SeverityError, Code: string(code), Summary: fmt.Sprintf(summary, args...)}
}

// Warning starts a finding that does not fail the command.
func Warning(code Code, summary string, args ...any) Finding {
	f := Error(code, summary, args...)
	f.Severity = schema.SeverityWarning
	return f
}

// At says where in the project the cause is.
func (f Finding) At(location schema.Location) Finding {
	f.Location = location
	return f
}

// Because says why, and what to do.
func (f Finding) Because(detail string, args ...any) Finding {
	f.Detail = strings.TrimSpace(fmt.Sprintf(detail, args...))
	return f
}

// Err returns the finding as an error.
func (f Finding) Err() error { return schema.Diagnostics{schema.Diagnostic(f)} }

// List collects findings.
type List struct{ schema.Diagnostics } //nolint:errname // a collector; Err gives its error

// Add appends findings.
func (l *List) Add(findings ...Finding) {
	for _, f := range findings {
		l.Diagnostics = append(l.Diagnostics, schema.Diagnostic(f))
	}
}

// Merge appends diagnostics from elsewhere.
func (l *List) Merge(diagnostics schema.Diagnostics) {
	l.Diagnostics = append(l.Diagnostics, diagnostics...)
}

// Err returns all findings, sorted, if one of them is an error.
func (l *List) Err() error {
	if l.HasErrors() {
		return l.Sorted()
	}
	return nil
}

// Join merges errors that are diagnostics into one sorted list. Any other error
// means that the check itself broke down, and the first such is returned instead.
func Join(errs ...error) error {
	var all List
	for _, err := range errs {
		diagnostics, ok := errors.AsType[schema.Diagnostics](err)
		if err != nil && !ok {
			return err
		}
		all.Merge(diagnostics)
	}
	return all.Err()
}
