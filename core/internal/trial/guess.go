package trial

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/warehouse"
	"github.com/streambuild/stb/schema"
)

const instantType = "DateTime64(3, 'UTC')"

// guessColumns types an input from its given block: as stated there, else by its
// part in the lineage, else by its values.
func guessColumns(node *graph.Node, given schema.Fixture) (columns []warehouse.Column) {
	types := make(map[string]string)
	if node.Kind == graph.Adopted && node.Source.Replay != nil {
		replay := node.Source.Replay
		types = map[string]string{replay.Partition: "Int64", replay.Offset: "Int64", replay.Cursor: "Int64", replay.Timestamp: instantType}
		delete(types, "")
	}
	maps.Copy(types, given.Types)
	for _, name := range given.Columns() {
		var values []json.RawMessage
		for _, row := range given.Rows {
			if value, ok := row[name]; ok {
				values = append(values, value)
			}
		}
		types[name] = cmp.Or(types[name], guessType(values))
	}
	for _, name := range slices.Sorted(maps.Keys(types)) {
		columns = append(columns, warehouse.Column{Name: name, Type: types[name]})
	}
	return columns
}

// guesses are tried in order.
var guesses = []struct {
	typ  string
	fits *regexp.Regexp
}{
	{"Bool", regexp.MustCompile(`^(true|false)$`)},
	{"Int64", regexp.MustCompile(`^-?\d{1,18}$`)},
	{"Float64", regexp.MustCompile(`^-?\d`)},
	{"Date", regexp.MustCompile(`^"\d{4}-\d\d-\d\d"$`)},
	{instantType, regexp.MustCompile(`^"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?"$`)},
}

func guessType(values []json.RawMessage) string {
	known := slices.DeleteFunc(slices.Clone(values), func(v json.RawMessage) bool { return string(v) == "null" })
	if len(known) > 0 && known[0][0] == '[' {
		var all []json.RawMessage
		for _, value := range known {
			var elements []json.RawMessage
			_ = json.Unmarshal(value, &elements) // the warehouse will refuse what is no list
			all = append(all, elements...)
		}
		return "Array(" + guessType(all) + ")"
	}
	typ := "String"
	for _, guess := range guesses {
		if len(known) > 0 && !slices.ContainsFunc(known, func(v json.RawMessage) bool { return !guess.fits.Match(v) }) {
			typ = guess.typ
			break
		}
	}
	if len(known) < len(values) {
		return "Nullable(" + typ + ")"
	}
	return typ
}
