package schema

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// Suggest returns `Did you mean "x"?` for the known name nearest to name, or ""
// if none is near. Of equally near names it takes the first in the alphabet.
func Suggest(name string, known []string) string {
	if match := nearest(name, known); match != "" {
		return fmt.Sprintf("Did you mean %q?", match)
	}
	return ""
}

func nearest(name string, known []string) string {
	// Two swapped letters count as two edits.
	best, limit := "", min(max(2, len(name)/3), len(name)-1, 4)
	for _, candidate := range known {
		if candidate == name || max(len(name)-len(candidate), len(candidate)-len(name)) > limit {
			continue
		}
		distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil)
		if distance < limit || distance == limit && (best == "" || candidate < best) {
			best, limit = candidate, distance
		}
	}
	return best
}

// choices suggests one of a few known names, or else lists them all.
func choices(name string, known []string) string {
	if suggestion := Suggest(name, known); suggestion != "" || len(known) == 0 {
		return suggestion
	}
	return "Expected one of: " + strings.Join(known, ", ") + "."
}
