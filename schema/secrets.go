package schema

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const mask = `"***"`

// secretWords mark an attribute as secret when no schema is at hand to say so.
var secretWords = []string{"password", "secret", "token", "url"}

var (
	secretAssignment = regexp.MustCompile(`(?i)(?:^|[{,(])\s*"?[\w.-]*(?:` + strings.Join(secretWords, "|") +
		`)(?:[_.-][\w.-]*)?(?:"?\s*[=:]\s*|\s+(?:["'$]))`)
	// indirectValue says where a secret comes from, and so may be shown.
	indirectValue = regexp.MustCompile(`^(?:env\("\w+"\)|(?:var|local)\.[\w-]+)[\s}]*$`)
	quotedText    = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

func soundsSecret(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(text, word) })
}

// maskLikelySecret hides what a line assigns to a name that sounds secret.
func maskLikelySecret(at Location) Location {
	if !soundsSecret(at.Source) {
		return at
	}
	if match := secretAssignment.FindStringIndex(at.Source); match != nil {
		return maskFrom(at, len(strings.TrimRight(at.Source[:match[1]], `"'$`)))
	}
	return at
}

// maskValue hides all that follows the first = of the line, or else the whole line.
func maskValue(at Location, name string) Location {
	before, value, found := strings.Cut(at.Source, "=")
	if !found || !strings.Contains(before, name) {
		return maskFrom(at, 0)
	}
	return maskFrom(at, len(at.Source)-len(strings.TrimLeft(value, " \t")))
}

func maskFrom(at Location, offset int) Location {
	if indirectValue.MatchString(at.Source[offset:]) {
		return at
	}
	start := 1 + utf8.RuneCountInString(at.Source[:offset])
	at.Source = at.Source[:offset] + mask
	at.Column = min(at.Column, start)
	if at.EndColumn > start {
		at.EndColumn = start + len(mask)
	}
	return at
}

func isMasked(at Location) bool { return strings.HasSuffix(at.Source, mask) }

// maskQuoted hides the values that HCL's messages quote.
func maskQuoted(message string) string { return quotedText.ReplaceAllLiteralString(message, mask) }

// conceal masks the findings that show a line of a secret attribute.
func (a *attribute) conceal(diags Diagnostics) Diagnostics {
	diags = slices.Clone(diags)
	for i, finding := range diags {
		at := finding.Location
		if at.File != a.doc.path || at.Line < a.SrcRange.Start.Line || at.Line > a.SrcRange.End.Line || isMasked(at) {
			continue
		}
		if diags[i].Location = maskValue(at, a.Name); isMasked(diags[i].Location) {
			diags[i].Detail = maskQuoted(finding.Detail)
		}
	}
	return diags
}
