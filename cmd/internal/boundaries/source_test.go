package boundaries

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"strings"
	"testing"
)

// source is one Go file, whatever its build constraints.
type source struct {
	path   string
	syntax *ast.File
}

func (s source) isTest() bool { return strings.HasSuffix(s.path, "_test.go") }

// importsWhere describes each import that is banned, giving the reason.
func (s source) importsWhere(reason string, banned func(imported string) bool) (problems []string) {
	for _, spec := range s.syntax.Imports {
		if imported := importPath(spec); banned(imported) {
			problems = append(problems, fmt.Sprintf("imports %s: %s", imported, reason))
		}
	}
	return problems
}

// localName returns the name under which the file knows a standard package.
func (s source) localName(imported string) (string, bool) {
	for _, spec := range s.syntax.Imports {
		if importPath(spec) != imported {
			continue
		}
		if spec.Name != nil {
			return spec.Name.Name, true
		}
		return path.Base(imported), true
	}
	return "", false
}

func importPath(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, "\"`") }

// violations applies every rule to every Go file of a repository.
func violations(t *testing.T, repository fs.FS) (found []string) {
	t.Helper()
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata"):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".go":
			return nil
		}
		file := parse(t, repository, name)
		for _, check := range rules {
			for _, problem := range check(file) {
				found = append(found, name+" "+problem)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func parse(t *testing.T, repository fs.FS, name string) source {
	t.Helper()
	text, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	syntax, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return source{path: name, syntax: syntax}
}
