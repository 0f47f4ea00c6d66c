// Package file is the source plugin "file": each line of a file is a message.
//
// Each file is a partition. A file is known by its content, not its name, so
// one that is renamed or compressed is continued, and one that is truncated or
// replaced is a new partition.
package file

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
)

// Plugin serves `source "file"` blocks.
type Plugin struct{}

// Identify implements plugin.Plugin.
func (Plugin) Identify(context.Context) (plugin.Identity, error) {
	return plugin.Identity{Kind: plugin.KindSource, Name: "file", Summary: "Lands the lines of text files through stb ingest"}, nil
}

// Describe implements plugin.Plugin.
func (Plugin) Describe(context.Context) (plugin.Schema, error) {
	return plugin.Schema{Attributes: []plugin.Attribute{
		{Name: "paths", Type: plugin.TypeStrings, Required: true, Description: "files or patterns, relative to the project's folder"},
	}}, nil
}

var patternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// Configure implements plugin.Plugin.
func (Plugin) Configure(_ context.Context, config plugin.Config) (source.Source, error) {
	f := &files{}
	for _, pattern := range config.Strings("paths") {
		if _, err := filepath.Match(pattern, ""); err != nil || pattern == "" || strings.Contains(pattern, "**") {
			return nil, fault.New(fault.Invalid, "%q is no path or pattern; a pattern may hold *, ? and [a-z], each within one folder", pattern).At("paths")
		}
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(patternEscaper.Replace(config.Dir), pattern)
		}
		f.patterns = append(f.patterns, pattern)
	}
	if len(f.patterns) == 0 {
		return nil, fault.New(fault.Invalid, "paths is empty; list at least one file or pattern").At("paths")
	}
	return f, nil
}

type files struct {
	source.Unimplemented
	patterns []string
}
