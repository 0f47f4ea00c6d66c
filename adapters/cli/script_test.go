package cli_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/streambuild/stb/adapters/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// shopEnv points testdata/shop at a database of the shared server.
func shopEnv(server *testbed.Server, database string) []string {
	return []string{
		"STB_VAR_database=" + database,
		"CH_ADDRESS=" + server.Address, "CH_HTTP_ADDRESS=" + server.HTTPAddress,
		"CH_USERNAME=" + server.Username, "CH_PASSWORD=" + server.Password,
	}
}

// seed returns the statements that make the table which testdata/shop adopts.
func seed(database string) []string {
	return []string{
		"CREATE DATABASE " + database,
		"CREATE TABLE " + database + `.orders_raw ENGINE = MergeTree ORDER BY id AS
			SELECT number + 1 AS id, if(number % 2, 'us', 'eu') AS region, 10 AS cents, now() AS at FROM numbers(1000)`,
	}
}

// TestScripts runs testdata/script. Each script starts in a copy of testdata/shop,
// whose folder has a space in its name, and has the name of a fresh database in $DB.
func TestScripts(t *testing.T) {
	bin, library, server := testbed.Bin(t), testbed.Library(t), testbed.ClickHouse(t)
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	run := func(ts *testscript.TestScript, statements ...string) {
		for _, statement := range statements {
			ts.Check(server.Conn().Exec(t.Context(), statement))
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			database := server.Database(t)
			env.Vars = append(env.Vars, shopEnv(server, database)...)
			env.Setenv("DB", database)
			env.Setenv("OTHER_DB", server.Database(t))
			env.Setenv("BIN", bin)
			env.Setenv("ME", me.Username)
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("STB_ENGINE_LIB", library)
			env.Setenv("TMPDIR", os.TempDir()) // short enough for the plugins' sockets
			env.Cd = filepath.Join(env.WorkDir, "my shop")
			return os.CopyFS(env.Cd, os.DirFS(filepath.Join("testdata", "shop")))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   exits,
			"json":    checkJSON,
			"replace": replace,
			"seed":    func(ts *testscript.TestScript, _ bool, _ []string) { run(ts, seed(ts.Getenv("DB"))...) },
			"sql":     func(ts *testscript.TestScript, _ bool, args []string) { run(ts, strings.Join(args, " ")) },
		},
	})
}

// exits CODE PROGRAM ARG... runs a program that must end with that code, and without a stack trace.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit code %s, got %v", args[0], err)
	}
	if text := ts.ReadFile("stderr"); strings.Contains(text, "goroutine ") || strings.Contains(text, "Stack trace") {
		ts.Fatalf("stderr has a stack trace")
	}
}

// json checks that standard output is exactly one JSON document.
func checkJSON(ts *testscript.TestScript, _ bool, _ []string) {
	if !json.Valid([]byte(ts.ReadFile("stdout"))) {
		ts.Fatalf("stdout is not one JSON document")
	}
}

// replace FILE OLD NEW edits a file.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not contain %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}
