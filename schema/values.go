package schema

import (
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// attribute is an attribute as written.
type attribute struct {
	*hclsyntax.Attribute
	doc *document
}

func (a *attribute) location() Location { return a.doc.locate(a.SrcRange) }

func (a *attribute) evaluate(s *scope) *result { return s.evaluate(a.doc, a.Expr) }

func (a *attribute) invalid(detail string) Diagnostics {
	return mistake(a.location(), fmt.Sprintf("Invalid value for %s", a.Name), detail)
}

// converter makes a Go value of a known one. Otherwise it says what is wrong,
// and never quotes the value, which may be a secret.
type converter[T any] func(cty.Value) (value T, problem string)

// read returns an attribute's value, and whether it has a usable one. Null is
// the same as not written.
func read[T any](b *body, name string, to converter[T]) (T, bool) {
	var zero T
	written, r := b.evaluate(name)
	if r == nil {
		return zero, false
	}
	value, problem := to(r.value)
	if problem != "" {
		b.report(written.invalid(problem))
		return zero, false
	}
	return value, true
}

// evaluate returns a nil result unless the attribute has a known value.
func (b *body) evaluate(name string) (*attribute, *result) {
	written := b.attribute(name)
	if written == nil {
		return nil, nil
	}
	r := written.evaluate(b.scope)
	b.report(r.diags)
	switch {
	case !r.value.IsWhollyKnown():
		b.hasUnknown = true
	case !r.value.IsNull():
		return written, r
	case slices.Contains(b.required, name):
		b.report(written.invalid("It is required, so it cannot be null."))
	}
	return written, nil
}

// text returns a string attribute, or "".
func (b *body) text(name string) string {
	text, _ := read(b, name, toText)
	return text
}

// word returns a string attribute that is not empty if written.
func (b *body) word(name string) string {
	word, _ := read(b, name, toWord)
	return word
}

func (b *body) requiredWord(name string) string {
	b.require(name)
	return b.word(name)
}

func toText(value cty.Value) (text, problem string) {
	value, err := convert.Convert(value, cty.String)
	switch {
	case err != nil || value.IsNull():
		return "", "Expected a string."
	case strings.ContainsFunc(value.AsString(), isMarkerRune):
		return "", "A source, model or view can be referred to only in SQL."
	}
	return unshield(value.AsString()), ""
}

func toWord(value cty.Value) (word, problem string) {
	if word, problem = toText(value); problem == "" && strings.TrimSpace(word) == "" {
		return "", "It cannot be empty."
	}
	return word, problem
}

func toInt(value cty.Value) (n int64, problem string) {
	if value, err := convert.Convert(value, cty.Number); err == nil {
		if n, accuracy := value.AsBigFloat().Int64(); accuracy == big.Exact {
			return n, ""
		}
	}
	return 0, "Expected a whole number."
}

func toBool(value cty.Value) (truth bool, problem string) {
	value, err := convert.Convert(value, cty.Bool)
	if err != nil {
		return false, "Expected true or false."
	}
	return value.True(), ""
}

func toOneOf[T ~string](allowed ...T) converter[T] {
	return func(value cty.Value) (T, string) {
		text, problem := toText(value)
		if problem != "" || slices.Contains(allowed, T(text)) {
			return T(text), problem
		}
		names := make([]string, len(allowed))
		for i, name := range allowed {
			names[i] = string(name)
		}
		return "", choices(text, names)
	}
}

func toList[T any](toElement converter[T]) converter[[]T] {
	return func(value cty.Value) ([]T, string) {
		if t := value.Type(); value.IsNull() || !t.IsTupleType() && !t.IsListType() && !t.IsSetType() {
			return nil, "Expected a list, in square brackets."
		}
		list := make([]T, 0, value.LengthInt())
		for _, element := range value.Elements() {
			converted, problem := toElement(element)
			if problem != "" {
				return nil, fmt.Sprintf("Element %d: %s", len(list)+1, problem)
			}
			list = append(list, converted)
		}
		return list, ""
	}
}

func toMap[T any](toElement converter[T]) converter[map[string]T] {
	return func(value cty.Value) (map[string]T, string) {
		if t := value.Type(); !t.IsObjectType() && !t.IsMapType() {
			return nil, "Expected a map, such as { name = value }."
		}
		entries := make(map[string]T, value.LengthInt())
		for key, element := range value.Elements() {
			name, problem := toText(key)
			if problem != "" {
				return nil, problem
			}
			if entries[name], problem = toElement(element); problem != "" {
				return nil, fmt.Sprintf("Entry %q: %s", name, problem)
			}
		}
		return entries, ""
	}
}

// toKey accepts a list of expressions, or one alone.
func toKey(value cty.Value) (key []string, problem string) {
	if value.Type() == cty.String {
		value = cty.TupleVal([]cty.Value{value})
	}
	return toList(toWord)(value)
}

var settingName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func toSettings(value cty.Value) (settings []Setting, problem string) {
	entries, problem := toMap(toSettingValue)(value)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if !settingName.MatchString(name) {
			return nil, fmt.Sprintf("%q is not the name of a setting, which has only letters, digits and underscores.", name)
		}
		settings = append(settings, Setting{Name: name, Value: entries[name]})
	}
	return settings, problem
}

func toSettingValue(value cty.Value) (text, problem string) {
	switch {
	case value.RawEquals(cty.True):
		return "1", ""
	case value.RawEquals(cty.False):
		return "0", ""
	}
	return toText(value)
}

func toPeriod(value cty.Value) (time.Duration, string) {
	text, _ := toText(value)
	period, err := time.ParseDuration(text)
	if err != nil || period < time.Second {
		return 0, `Expected a duration of at least a second, in hours, minutes or seconds, such as "5m".`
	}
	return period, ""
}
