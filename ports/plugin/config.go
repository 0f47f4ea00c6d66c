package plugin

import "github.com/streambuild/stb/ports/sqltext"

// Config is the decoded body of a block. Its getters return the zero value for
// an attribute that is not set.
type Config struct {
	Values map[string]Value
	Blocks map[string][]Config
	// Dir is the project's folder, against which relative paths are resolved.
	Dir string
}

// Value is one of String, Int, Bool, Strings, StringMap, StringLists and Query.
type Value interface {
	Type() Type
}

// The values of attributes.
type (
	// String is the value of a TypeString attribute.
	String string
	// Int is the value of a TypeInt attribute.
	Int int64
	// Bool is the value of a TypeBool attribute.
	Bool bool
	// Strings is the value of a TypeStrings attribute.
	Strings []string
	// StringMap is the value of a TypeStringMap attribute.
	StringMap map[string]string
	// StringLists is the value of a TypeStringLists attribute.
	StringLists map[string][]string
	// Query is the value of a TypeQuery attribute.
	Query sqltext.Query
)

// Type returns TypeString.
func (String) Type() Type { return TypeString }

// Type returns TypeInt.
func (Int) Type() Type { return TypeInt }

// Type returns TypeBool.
func (Bool) Type() Type { return TypeBool }

// Type returns TypeStrings.
func (Strings) Type() Type { return TypeStrings }

// Type returns TypeStringMap.
func (StringMap) Type() Type { return TypeStringMap }

// Type returns TypeStringLists.
func (StringLists) Type() Type { return TypeStringLists }

// Type returns TypeQuery.
func (Query) Type() Type { return TypeQuery }

// Has reports whether the attribute is set.
func (c Config) Has(name string) bool { return c.Values[name] != nil }

// String returns a TypeString attribute.
func (c Config) String(name string) string { return string(value[String](c, name)) }

// Int returns a TypeInt attribute.
func (c Config) Int(name string) int64 { return int64(value[Int](c, name)) }

// Bool returns a TypeBool attribute.
func (c Config) Bool(name string) bool { return bool(value[Bool](c, name)) }

// Strings returns a TypeStrings attribute.
func (c Config) Strings(name string) []string { return value[Strings](c, name) }

// StringMap returns a TypeStringMap attribute.
func (c Config) StringMap(name string) map[string]string { return value[StringMap](c, name) }

// StringLists returns a TypeStringLists attribute.
func (c Config) StringLists(name string) map[string][]string { return value[StringLists](c, name) }

// Query returns a TypeQuery attribute.
func (c Config) Query(name string) sqltext.Query { return sqltext.Query(value[Query](c, name)) }

// Block returns the first nested block of that name, and whether there is one.
func (c Config) Block(name string) (Config, bool) {
	if blocks := c.Blocks[name]; len(blocks) > 0 {
		return blocks[0], true
	}
	return Config{}, false
}

func value[T Value](c Config, name string) T {
	v, _ := c.Values[name].(T)
	return v
}
