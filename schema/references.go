package schema

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
)

// The kinds of relation: the types of their blocks, and the roots of references.
const (
	kindSource = "source"
	kindModel  = "model"
	kindView   = "view"
)

// relation is a declared source, model or view.
type relation struct {
	kind     string
	name     string
	index    int
	location Location
}

// marker is the value of a reference. It is a string, so that it passes through
// templates and functions, and is spelt in Unicode noncharacters, which
// shielding keeps out of authors' text: its use, then its relation's index.
type marker struct {
	use      Use
	relation int
}

const (
	markerFirstUse  = '\uFDD0'
	markerZero      = '\uFDE0'
	markerLastDigit = '\uFDEF'
	markerDigits    = 6 // hexadecimal
)

func isMarkerRune(r rune) bool { return markerFirstUse <= r && r <= markerLastDigit }

func (m marker) value() cty.Value {
	runes := []rune{markerFirstUse + rune(m.use)}
	for digit := markerDigits - 1; digit >= 0; digit-- {
		runes = append(runes, markerZero+rune(m.relation>>(4*digit)&0xf))
	}
	return cty.StringVal(string(runes))
}

// cutMarker reads the marker at the start of text.
func cutMarker(text string) (m marker, rest string, ok bool) {
	r, width := utf8.DecodeRuneInString(text)
	if m.use = Use(r - markerFirstUse); m.use < UseBare || m.use > UseMutable {
		return marker{}, "", false
	}
	for range markerDigits {
		text = text[width:]
		if r, width = utf8.DecodeRuneInString(text); r < markerZero || r > markerLastDigit {
			return marker{}, "", false
		}
		m.relation = m.relation<<4 | int(r-markerZero)
	}
	return m, text[width:], true
}

// site is a place where a reference is written.
type site struct {
	name     string // empty if computed, as in model[name]
	location Location
}

// sitesByName returns where the references behind a result are written, those in
// the locals that it uses last.
func (r *result) sitesByName() map[string][]Location {
	sites := make(map[string][]Location)
	seen := make(map[*result]bool)
	for queue := []*result{r}; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] {
			seen[next] = true
			for _, s := range next.sites {
				sites[s.name] = append(sites[s.name], s.location)
			}
			queue = append(queue, next.inputs...)
		}
	}
	return sites
}

// cutAtReferences turns evaluated text into parts. It fails if a function has
// taken a marker apart.
func (p *program) cutAtReferences(text string, sites map[string][]Location, fallback Location) ([]Part, bool) {
	var parts []Part
	used := make(map[string]int)
	for text != "" {
		start := strings.IndexFunc(text, isMarkerRune)
		if start < 0 {
			return append(parts, Part{Text: unshield(text)}), true
		}
		if start > 0 {
			parts = append(parts, Part{Text: unshield(text[:start])})
		}
		m, rest, ok := cutMarker(text[start:])
		if !ok || m.relation >= len(p.relations) {
			return nil, false
		}
		reference := &Reference{Name: p.relations[m.relation].name, Use: m.use, Location: fallback}
		if places := sites[reference.Name]; len(places) > 0 {
			reference.Location = places[min(used[reference.Name], len(places)-1)]
			used[reference.Name]++
		} else if computed := sites[""]; len(computed) > 0 {
			reference.Location = computed[0]
		}
		parts, text = append(parts, Part{Reference: reference}), rest
	}
	return parts, true
}

// reference returns the value of kind.name.
func (s *scope) reference(kind, name string, at Location) *result {
	declared, ok := s.program.relationsByName[name]
	switch {
	case !ok:
		return failed(mistake(at, fmt.Sprintf("Unknown %s %q", kind, name), s.suggestRelation(kind, name)))
	case declared.kind != kind:
		return failed(mistake(at, fmt.Sprintf("%q is a %s, not a %s", name, declared.kind, kind),
			fmt.Sprintf("Did you mean %q?", declared.kind+"."+name)))
	}
	return &result{value: marker{relation: declared.index}.value()}
}

func (s *scope) suggestRelation(kind, name string) string {
	if !s.maySuggest() {
		return ""
	}
	names := make([]string, len(s.program.relations))
	for i, declared := range s.program.relations {
		names[i] = declared.name
	}
	match := nearest(name, names)
	if match == "" {
		return "The project declares no source, model or view of that name."
	}
	if other := s.program.relationsByName[match].kind; other != kind {
		match = other + "." + match
	}
	return fmt.Sprintf("Did you mean %q?", match)
}

// allOfKind returns the object that a computed reference, model[name], looks into.
func (s *scope) allOfKind(kind string) cty.Value {
	if _, ok := s.kinds[kind]; !ok {
		markers := make(map[string]cty.Value)
		for _, declared := range s.program.relations {
			if declared.kind == kind {
				markers[declared.name] = marker{relation: declared.index}.value()
			}
		}
		s.kinds[kind] = cty.ObjectVal(markers)
	}
	return s.kinds[kind]
}
