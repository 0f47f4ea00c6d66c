package schema

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const (
	maxSourceLine   = 1000 // bytes of a line that a Location keeps
	maxSyntaxErrors = 50   // in one file; later ones mostly follow from earlier ones
)

// document is the text of one file as the parser sees it: cleaned and shielded.
type document struct {
	path       string
	text       string
	lineStarts []int
}

func newDocument(path, content string) *document {
	d := &document{path: path, text: shield(clean(content))}
	offset := 0
	for line := range strings.Lines(d.text) {
		d.lineStarts = append(d.lineStarts, offset)
		offset += len(line)
	}
	return d
}

func (d *document) parseConfig() (*hclsyntax.Body, Diagnostics) {
	if diags := d.checkLimits(hclsyntax.LexConfig); diags != nil {
		return nil, diags
	}
	file, problems := hclsyntax.ParseConfig([]byte(d.text), d.path, hcl.InitialPos)
	return file.Body.(*hclsyntax.Body), d.explain(problems)
}

func (d *document) parseTemplate() (hclsyntax.Expression, Diagnostics) {
	return d.parseWith(hclsyntax.LexTemplate, hclsyntax.ParseTemplate)
}

func (d *document) parseExpression() (hclsyntax.Expression, Diagnostics) {
	// An expression alone may span lines, as it may within brackets.
	d.text = "(" + d.text + ")"
	return d.parseWith(hclsyntax.LexExpression, hclsyntax.ParseExpression)
}

type hclPass[T any] func(source []byte, path string, start hcl.Pos) (T, hcl.Diagnostics)

func (d *document) parseWith(lex hclPass[hclsyntax.Tokens], parse hclPass[hclsyntax.Expression]) (hclsyntax.Expression, Diagnostics) {
	if diags := d.checkLimits(lex); diags != nil {
		return nil, diags
	}
	expression, problems := parse([]byte(d.text), d.path, hcl.InitialPos)
	return expression, d.explain(problems)
}

// locate returns the place of a range, with any secret on its line masked.
func (d *document) locate(r hcl.Range) Location {
	return maskLikelySecret(d.locateSQL(r.Start.Byte, r.End.Byte))
}

// locateSQL masks nothing: in a query, `url = 'x'` is a comparison.
func (d *document) locateSQL(start, end int) Location {
	if len(d.lineStarts) == 0 {
		return startOf(d.path)
	}
	number, _ := slices.BinarySearch(d.lineStarts, start+1)
	lineStart := d.lineStarts[number-1]
	line, _, _ := strings.Cut(d.text[lineStart:min(len(d.text), lineStart+maxSourceLine)], "\n")
	line = strings.ToValidUTF8(line, "")
	column := func(offset int) int {
		return 1 + utf8.RuneCountInString(unshield(line[:min(max(offset, start)-lineStart, len(line))]))
	}
	return Location{File: d.path, Line: number, Column: column(start), EndColumn: column(end), Source: unshield(line)}
}

// explain turns HCL's diagnostics into ours.
func (d *document) explain(problems hcl.Diagnostics) Diagnostics {
	var diags Diagnostics
	for _, problem := range problems[:min(len(problems), maxSyntaxErrors)] {
		location, detail := startOf(d.path), problem.Detail
		if problem.Subject != nil {
			location = d.locate(*problem.Subject)
		}
		if isMasked(location) {
			detail = maskQuoted(detail)
		}
		diags = append(diags, mistake(location, problem.Summary, sentences(detail, syntaxHint(problem, location)))...)
		if isPaddedHeredoc(problem, location) {
			// The rest comes of reading its SQL as HCL, and the lexer has had its say already.
			return slices.DeleteFunc(diags, func(other Diagnostic) bool { return other.Location.Line > location.Line })
		}
	}
	return diags
}

var (
	templateSequence = regexp.MustCompile(`[$%]\{`)
	paddedHeredoc    = regexp.MustCompile(`<<-?\w+[ \t]`)
)

func isPaddedHeredoc(problem *hcl.Diagnostic, location Location) bool {
	return problem.Summary == "Invalid expression" && paddedHeredoc.MatchString(location.Source)
}

// syntaxHint names the causes that HCL's own messages leave to be guessed.
func syntaxHint(problem *hcl.Diagnostic, location Location) string {
	couldBeText := problem.Expression == nil || problem.Summary == "Unknown variable"
	switch {
	case problem.Summary == "Invalid escape sequence":
		return `In quotes, write a backslash as \\. A heredoc needs no such escape.`
	case isPaddedHeredoc(problem, location):
		return "Nothing may follow the opening mark of a heredoc on its line, not even a blank."
	case couldBeText && templateSequence.MatchString(location.Source):
		return "${ and %{ start a template sequence, even in a SQL string or comment. To keep them as text, write $${ and %%{."
	}
	return ""
}

// mistake returns one error.
func mistake(at Location, summary, detail string) Diagnostics {
	return Diagnostics{{Severity: SeverityError, Summary: unshield(summary), Detail: unshield(detail), Location: at}}
}

// sentences joins those that are not empty.
func sentences(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), " ")
}
