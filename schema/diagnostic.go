package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Location is a place in a project file. Lines and columns count from 1.
type Location struct {
	File      string `json:"file"` // relative to the project's folder, with slashes
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndColumn int    `json:"end_column"` // just past the marked text on this line
	Source    string `json:"source"`     // the text of the line
}

func (l Location) String() string { return fmt.Sprintf("%s:%d", l.File, l.Line) }

// Locations says where a block and its attributes are.
type Locations struct {
	Block      Location
	Attributes map[string]Location
}

// Of returns the place of an attribute, or of the block if it is not written.
func (l Locations) Of(attribute string) Location {
	if location, ok := l.Attributes[attribute]; ok {
		return location
	}
	return l.Block
}

// Diagnostic is one mistake or warning.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Code     string   `json:"code,omitempty"` // stable, for findings that tools may act on
	Summary  string   `json:"summary"`
	Detail   string   `json:"detail,omitempty"` // why, and what to do
	Location Location `json:"location,omitzero"`
}

// Diagnostics is a list of findings. It serves as an error when it has one.
type Diagnostics []Diagnostic //nolint:errname // a list of findings first, and an error only at times

// HasErrors reports whether any finding is more than a warning.
func (d Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(d, func(d Diagnostic) bool { return d.Severity == SeverityError })
}

// Sorted returns the findings by file and line, each once.
func (d Diagnostics) Sorted() Diagnostics {
	return slices.Compact(slices.SortedStableFunc(slices.Values(d), func(a, b Diagnostic) int {
		return cmp.Or(
			cmp.Compare(a.Location.File, b.Location.File),
			cmp.Compare(a.Location.Line, b.Location.Line),
			cmp.Compare(a.Location.Column, b.Location.Column),
			cmp.Compare(a.Summary, b.Summary),
		)
	}))
}

// Redacted returns a copy in which every text has been through redact. It is never nil.
func (d Diagnostics) Redacted(redact func(string) string) Diagnostics {
	redacted := make(Diagnostics, len(d))
	for i, found := range d {
		found.Summary, found.Detail, found.Location.Source = redact(found.Summary), redact(found.Detail), redact(found.Location.Source)
		redacted[i] = found
	}
	return redacted
}

func (d Diagnostics) Error() string {
	lines := make([]string, len(d))
	for i, finding := range d {
		lines[i] = finding.Summary
		if finding.Location.File != "" {
			lines[i] = finding.Location.String() + ": " + lines[i]
		}
		if finding.Detail != "" {
			lines[i] += ": " + finding.Detail
		}
	}
	return strings.Join(lines, "\n")
}
