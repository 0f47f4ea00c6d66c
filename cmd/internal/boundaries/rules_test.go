package boundaries

import (
	"fmt"
	"go/ast"
	"path"
	"slices"
	"strings"
)

const module = "github.com/streambuild/stb"

var (
	topFolders = []string{"adapters", "cmd", "core", "examples", "plugins", "ports", "schema"}

	// drivingAdapters call the core. Every other adapter is driven by it.
	drivingAdapters = []string{"adapters/cli", "adapters/stbtest", "adapters/web"}

	// drivers belong in plugins, or in stb-engine.
	drivers = []string{
		"github.com/ClickHouse", "github.com/ebitengine/purego",
		"github.com/IBM/sarama", "github.com/twmb/franz-go",
		"github.com/jackc", "github.com/lib/pq", "github.com/mattn/go-sqlite3", "modernc.org/sqlite",
	}

	// impure packages reach the world, or a source of randomness.
	impure = slices.Concat(drivers, []string{
		"os", "net", "syscall", "io/ioutil", "database/sql", "golang.org/x/sys", "golang.org/x/net",
		"math/rand", "crypto/rand", "github.com/google/uuid",
		"google.golang.org/grpc", "github.com/hashicorp/go-plugin",
		module + "/adapters", module + "/plugins", module + "/cmd", module + "/schema/protocol",
	})

	clockReaders = []string{"Now", "Since", "Until"}
	timers       = []string{"After", "AfterFunc", "NewTicker", "NewTimer", "Sleep", "Tick"}
)

// A rule returns what is wrong with one file.
type rule func(source) []string

var rules = []rule{inTopFolder, pureImports, noClock, drivenAdapterImports, testbedOnlyInTests}

func inTopFolder(file source) []string {
	if under(file.path, topFolders...) {
		return nil
	}
	return []string{"is outside the folders that hold Go code: " + strings.Join(topFolders, ", ")}
}

func isPure(file source) bool { return under(file.path, "core", "ports") && !file.isTest() }

func pureImports(file source) []string {
	if !isPure(file) {
		return nil
	}
	return file.importsWhere("reach the world through a port", func(imported string) bool {
		return under(imported, impure...)
	})
}

func noClock(file source) (problems []string) {
	name, imported := file.localName("time")
	if !isPure(file) || !imported {
		return nil
	}
	if name == "." {
		return []string{"imports time with a dot, which hides its use of the clock"}
	}
	banned := clockReaders
	// The contract suites wait for real adapters, which takes timers.
	if !under(file.path, "ports/porttest") {
		banned = slices.Concat(clockReaders, timers)
	}
	for node := range ast.Preorder(file.syntax) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok || !slices.Contains(banned, selector.Sel.Name) {
			continue
		}
		if qualifier, ok := selector.X.(*ast.Ident); ok && qualifier.Name == name {
			problems = append(problems, fmt.Sprintf("uses time.%s: take the time from a port", selector.Sel.Name))
		}
	}
	return problems
}

func drivenAdapterImports(file source) []string {
	if !under(file.path, "adapters") || under(file.path, drivingAdapters...) || under(file.path, testbed) || file.isTest() {
		return nil
	}
	own := path.Join(strings.Split(file.path, "/")[:2]...)
	return file.importsWhere("a driven adapter knows neither the core nor another adapter", func(imported string) bool {
		local := strings.TrimPrefix(imported, module+"/")
		return under(local, "core", "adapters") && !under(local, own, "adapters/internal")
	})
}

const testbed = "adapters/internal/testbed"

// testbedOnlyInTests closes a way around the rule above: the test bed imports an adapter.
func testbedOnlyInTests(file source) []string {
	if file.isTest() {
		return nil
	}
	return file.importsWhere("it is for tests", func(imported string) bool {
		return under(imported, module+"/"+testbed)
	})
}

// linkedDrivers returns the drivers among a program's dependencies.
func linkedDrivers(dependencies []string) []string {
	return slices.DeleteFunc(slices.Clone(dependencies), func(name string) bool { return !under(name, drivers...) })
}

// under reports whether a slash-separated name is one of the parents, or lies beneath one.
func under(name string, parents ...string) bool {
	return slices.ContainsFunc(parents, func(parent string) bool { return strings.HasPrefix(name+"/", parent+"/") })
}
