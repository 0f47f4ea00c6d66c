package wire_test

import (
	"reflect"
	"time"

	"pgregory.net/rapid"

	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/store"
	"github.com/streambuild/stb/ports/warehouse"
)

// filler sets every field of a value, so that one which a mapping forgets shows.
type filler struct {
	t    *rapid.T
	text *rapid.Generator[string]
}

func anyBytes() *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 6), func(b []byte) string { return string(b) })
}

func instants() *rapid.Generator[time.Time] {
	first, last := time.Time{}.Unix(), time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC).Unix()
	return rapid.OneOf(
		rapid.SampledFrom([]time.Time{{}, time.Unix(0, 0), time.Unix(-1, 1), time.Date(2299, 12, 31, 0, 0, 0, 1, time.UTC)}),
		rapid.Custom(func(t *rapid.T) time.Time {
			return time.Unix(rapid.Int64Range(first, last).Draw(t, "s"), rapid.Int64Range(0, 999_999_999).Draw(t, "ns"))
		}),
	)
}

func (f filler) make(of reflect.Type, depth int) reflect.Value {
	v := reflect.New(of).Elem()
	switch of {
	case reflect.TypeFor[time.Time]():
		return reflect.ValueOf(instants().Draw(f.t, "time"))
	case reflect.TypeFor[warehouse.Kind](), reflect.TypeFor[store.Role]():
		v.SetString(rapid.String().Draw(f.t, "kind"))
	case reflect.TypeFor[plugin.Type]():
		v.SetInt(int64(rapid.Int32().Draw(f.t, "type")))
	case reflect.TypeFor[plugin.Value]():
		v.Set(f.make(reflect.TypeOf(rapid.SampledFrom(allValues).Draw(f.t, "value")), depth))
	default:
		f.fill(v, depth)
	}
	return v
}

func (f filler) fill(v reflect.Value, depth int) {
	switch of := v.Type(); of.Kind() {
	case reflect.String:
		v.SetString(f.text.Draw(f.t, "text"))
	case reflect.Bool:
		v.SetBool(rapid.Bool().Draw(f.t, "bool"))
	case reflect.Int, reflect.Int32, reflect.Int64:
		v.SetInt(rapid.Int64().Draw(f.t, "int"))
	case reflect.Uint8:
		v.SetUint(uint64(rapid.Byte().Draw(f.t, "byte")))
	case reflect.Struct:
		for i := range of.NumField() {
			v.Field(i).Set(f.make(of.Field(i).Type, depth))
		}
	case reflect.Pointer:
		if rapid.Bool().Draw(f.t, "set") {
			v.Set(f.make(of.Elem(), depth).Addr())
		}
	case reflect.Slice:
		for range f.length(depth) {
			v.Set(reflect.Append(v, f.make(of.Elem(), depth+1)))
		}
	case reflect.Map:
		keys := f
		if of.Name() == "" { // keyed by the names of a schema, which are UTF-8
			keys.text = rapid.String()
		}
		v.Set(reflect.MakeMap(of))
		for range f.length(depth) {
			v.SetMapIndex(keys.make(of.Key(), depth), f.make(of.Elem(), depth+1))
		}
	default:
		f.t.Fatalf("no generator for %s", of)
	}
}

// length keeps recursive types finite.
func (f filler) length(depth int) int {
	if depth > 4 {
		return 0
	}
	return rapid.IntRange(0, 2).Draw(f.t, "length")
}
