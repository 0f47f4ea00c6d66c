package view

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/streambuild/stb/schema"
)

// Redactor removes secrets from text.
type Redactor func(string) string

// Failure is why a command failed.
type Failure struct {
	Error       string             `json:"error"`
	Diagnostics schema.Diagnostics `json:"diagnostics"`

	messages []string // the parts of Error that are no diagnostic
}

// NewFailure takes err apart into findings, which have a place, and other messages.
func NewFailure(err error, redact Redactor) Failure {
	f := Failure{Error: redact(err.Error())}
	for _, part := range unjoin(err) {
		if findings, ok := errors.AsType[schema.Diagnostics](part); ok && findings.Error() == part.Error() {
			f.Diagnostics = append(f.Diagnostics, findings...)
		} else {
			f.messages = append(f.messages, redact(part.Error()))
		}
	}
	f.Diagnostics = f.Diagnostics.Redacted(redact)
	return f
}

// unjoin undoes errors.Join, and leaves whole an error that adds words of its own.
func unjoin(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || errors.Join(joined.Unwrap()...).Error() != err.Error() {
		return []error{err}
	}
	var parts []error
	for _, part := range joined.Unwrap() {
		parts = append(parts, unjoin(part)...)
	}
	return parts
}

func (f Failure) document() any { return f }

func (f Failure) write(p *page) {
	p.diagnostics(f.Diagnostics)
	for _, message := range slices.Compact(f.messages) {
		first, rest, _ := strings.Cut(message, "\n")
		p.gap()
		p.line(bad("Error: "), plain(first))
		p.block("", plain, rest)
	}
}

func (p *page) diagnostics(findings schema.Diagnostics) {
	for _, d := range findings {
		label, t := "Error: ", bad
		if d.Severity == schema.SeverityWarning {
			label, t = "Warning: ", caution
		}
		p.gap()
		p.add(t(label), strong(d.Summary))
		if d.Code != "" {
			p.add(faint(" [" + d.Code + "]"))
		}
		p.line()
		if d.Location.File != "" {
			p.line(plain("  "), accent(d.Location.String()))
			p.excerpt(d.Location, t)
		}
		p.block("  ", plain, d.Detail)
	}
}

// excerptReach is how many characters of a long line are shown either side of a mark's start.
const excerptReach = 120

// excerpt shows a source line with a marker under the place.
func (p *page) excerpt(at schema.Location, t tone) {
	if at.Source == "" {
		return
	}
	source := []rune(at.Source)
	start := min(max(0, at.Column-1), len(source))
	from, to := max(0, start-excerptReach), min(len(source), start+excerptReach)
	end := min(max(start, at.EndColumn-1), to)
	part := func(i, j int) span { return plain(expandTabs(string(source[i:j]))) }
	before, marked, after := part(from, start), part(start, end), part(end, to)
	if from > 0 {
		before.text = "…" + before.text
	}
	if to < len(source) {
		after.text += "…"
	}
	number := strconv.Itoa(at.Line)
	p.line(faint("  "+number+" │ "), before, marked, after)
	p.line(faint("  "+strings.Repeat(" ", len(number))+" │ "),
		plain(strings.Repeat(" ", before.width())), t(strings.Repeat("^", max(1, marked.width()))))
}
