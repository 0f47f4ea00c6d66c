package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Test says which rows some models must hold, given the rows of some inputs.
type Test struct {
	Name        string
	Description string
	Given       []Fixture
	Expect      []Fixture
	Location    Location
}

// Fixture is the rows of one source, model or view in a test.
type Fixture struct {
	Relation string
	Rows     []Row
	// Types gives columns their types, for an input of which the project does not know them.
	Types     map[string]string
	Locations Locations
}

// Row holds each column's value as JSON.
type Row map[string]json.RawMessage

// Columns returns the names that any row uses, sorted.
func (f Fixture) Columns() []string {
	var names []string
	for _, row := range f.Rows {
		names = slices.AppendSeq(names, maps.Keys(row))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// maxFixtureRows bounds a test, each of whose rows is also inserted on its own.
const maxFixtureRows = 1000

func (l *loader) readTest(b *body) *Test {
	test := &Test{Name: b.name(b.diags), Description: b.text("description"), Location: b.location()}
	for _, written := range distinct(b.blocks("given", "NAME"), b.diags) {
		given := b.open(written)
		fixture := l.readFixture(given)
		fixture.Types, _ = read(given, "columns", toMap(toWord))
		given.finish()
		if declared := l.program.relationsByName[fixture.Relation]; declared != nil && declared.kind == kindView {
			b.report(mistake(written.location(), "A view cannot be given rows", "It stores none. Give them to its inputs."))
		}
		test.Given = append(test.Given, fixture)
	}
	for _, written := range distinct(b.blocks("expect", "NAME"), b.diags) {
		expect := b.open(written)
		fixture := l.readFixture(expect)
		expect.finish()
		if i := slices.IndexFunc(fixture.Rows, func(row Row) bool { return len(row) == 0 || len(row) != len(fixture.Columns()) }); i >= 0 {
			b.report(mistake(fixture.Locations.Of("rows"), fmt.Sprintf("Expected row %d leaves out a column", i+1),
				"The named columns are compared, so every row names the same ones: "+strings.Join(fixture.Columns(), ", ")+"."))
		}
		test.Expect = append(test.Expect, fixture)
	}
	if len(test.Expect) == 0 {
		b.report(mistake(test.Location, "The test expects nothing", `Add expect "MODEL" { rows = [...] }.`))
	}
	b.finish()
	return test
}

func (l *loader) readFixture(b *body) Fixture {
	fixture := Fixture{Relation: b.label(0), Locations: b.locations()}
	if l.program.relationsByName[fixture.Relation] == nil {
		b.report(mistake(b.location(), fmt.Sprintf("Unknown source or model %q", fixture.Relation),
			Suggest(fixture.Relation, slices.Sorted(maps.Keys(l.program.relationsByName)))))
	}
	b.require("rows")
	if fixture.Rows, _ = read(b, "rows", toList(toRow)); len(fixture.Rows) > maxFixtureRows {
		b.report(mistake(fixture.Locations.Of("rows"), "Too many rows", fmt.Sprintf("A block of a test may have at most %d.", maxFixtureRows)))
	}
	return fixture
}

func toRow(value cty.Value) (Row, string) {
	if value.IsNull() {
		return nil, "Expected a map, such as { name = value }."
	}
	return toMap(toJSON)(value)
}

func toJSON(value cty.Value) (json.RawMessage, string) {
	encoded, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	switch {
	case err != nil:
		return nil, "Expected a string, a number, a list or a map."
	case strings.ContainsFunc(string(encoded), isMarkerRune):
		return nil, "A source, model or view can be referred to only in SQL."
	}
	return json.RawMessage(unshield(string(encoded))), ""
}
