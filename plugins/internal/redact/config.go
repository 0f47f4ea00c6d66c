package redact

import (
	"maps"
	"slices"
	"strconv"

	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// AddConfig adds the value of each attribute that schema marks as secret, at
// any depth. Of a map it adds the values, not the keys.
func (s *Secrets) AddConfig(schema plugin.Schema, config plugin.Config) {
	for _, attribute := range schema.Attributes {
		if attribute.Secret {
			s.Add(texts(config.Values[attribute.Name])...)
		}
	}
	for _, block := range schema.Blocks {
		for _, nested := range config.Blocks[block.Name] {
			s.AddConfig(block.Schema, nested)
		}
	}
}

// AddSettings adds the value of each secret setting.
func (s *Secrets) AddSettings(settings []warehouse.Setting) {
	for _, setting := range settings {
		if setting.Secret {
			s.Add(setting.Value)
		}
	}
}

func texts(value plugin.Value) []string {
	switch v := value.(type) {
	case plugin.String:
		return []string{string(v)}
	case plugin.Int:
		return []string{strconv.FormatInt(int64(v), 10)}
	case plugin.Strings:
		return v
	case plugin.StringMap:
		return slices.Collect(maps.Values(v))
	case plugin.StringLists:
		return slices.Concat(slices.Collect(maps.Values(v))...)
	case plugin.Query:
		return []string{sqltext.Query(v).String()}
	default:
		return nil // not set, or a bool, which removing would give away
	}
}
