package host

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
)

const programPrefix = "stb-"

// Dirs returns the folders that hold plugins: that of executable, with symbolic
// links resolved, then those of pluginPath, the value of STB_PLUGIN_PATH. Empty
// and relative entries are left out, since they would let the working directory,
// and so any project, supply a program.
func Dirs(executable, pluginPath string) []string {
	if resolved, err := filepath.EvalSymlinks(executable); err == nil {
		executable = resolved
	}
	var dirs []string
	for _, dir := range append([]string{filepath.Dir(executable)}, filepath.SplitList(pluginPath)...) {
		if dir = filepath.Clean(dir); filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// program is a plugin's file.
type program struct {
	kind plugin.Kind
	name string
	path string
}

func (p program) String() string { return programPrefix + string(p.kind) + "-" + p.name }

// installed returns the first program of each name in dirs, sorted.
func installed(dirs []string) []program {
	var programs []program
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // as in PATH, a folder that cannot be read holds nothing
		for _, entry := range entries {
			if p, ok := programAt(filepath.Join(dir, entry.Name())); ok {
				programs = append(programs, p)
			}
		}
	}
	slices.SortStableFunc(programs, func(a, b program) int { return cmp.Compare(a.String(), b.String()) })
	return slices.CompactFunc(programs, func(a, b program) bool { return a.String() == b.String() })
}

func programAt(path string) (program, bool) {
	for _, kind := range []plugin.Kind{plugin.KindWarehouse, plugin.KindSource, plugin.KindAudit, plugin.KindStore} {
		if name, ok := strings.CutPrefix(filepath.Base(path), program{kind: kind}.String()); ok && name != "" {
			info, err := os.Stat(path)
			return program{kind, name, path}, err == nil && info.Mode().IsRegular()
		}
	}
	return program{}, false
}

// find picks from what is installed. It never makes a path of name, which comes
// from a project's files.
func find(dirs []string, kind plugin.Kind, name string) (program, error) {
	var hint string
	nearest := 3 // edits; a name this far away is another name
	for _, p := range installed(dirs) {
		if p.kind != kind {
			continue
		}
		if p.name == name {
			return p, nil
		}
		if distance := levenshtein.Distance(strings.ToLower(name), p.name, nil); distance < nearest {
			nearest, hint = distance, fmt.Sprintf("did you mean %q?", p.name)
		}
	}
	return program{}, fault.New(fault.NotFound, "there is no %s plugin %q: no program %q is in %s; %s",
		kind, name, program{kind: kind, name: name}, cmp.Or(strings.Join(dirs, ", "), "any folder"),
		cmp.Or(hint, "put it beside stb, or add its folder to STB_PLUGIN_PATH"))
}
