package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
)

// globalFlags are the flags of every command.
type globalFlags struct {
	projectDir string
	target     string
	variables  variables
	logLevel   string
}

var logLevels = []string{"trace", "debug", "info", "warn", "error", "off"}

func (a *app) addGlobalFlags(root *cobra.Command) {
	a.flags.variables = variables{}
	flags := root.PersistentFlags()
	flags.StringVar(&a.flags.projectDir, "project-dir", "", "look for stb.hcl in `DIR` and above, not from the working directory")
	flags.StringVar(&a.flags.target, "target", "", "use the target `NAME`, not the default one")
	flags.Var(a.flags.variables, "var", "set a variable; repeatable (also STB_VAR_NAME)")
	flags.Bool("json", false, "write one JSON document to standard output") // read by asksForJSON
	flags.StringVar(&a.flags.logLevel, "log-level", "", "log at `LEVEL`: "+strings.Join(logLevels, ", ")+" (also STB_LOG; default warn)")

	completeFlag(root, "project-dir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	completeFlag(root, "target", a.completeFromProject(targetNames))
	completeFlag(root, "log-level", cobra.FixedCompletions(logLevels, cobra.ShellCompDirectiveNoFileComp))
}

// asksForJSON reads --json ahead of the parser, which stops at the first
// mistake, so that wrong usage is reported in JSON too.
func asksForJSON(args []string) (asked bool) {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		if name, value, explicit := strings.Cut(arg, "="); name == "--json" {
			on, _ := strconv.ParseBool(value)
			asked = on || !explicit
		}
	}
	return asked
}

func (a *app) setLogLevel() error {
	name, origin := a.flags.logLevel, "--log-level"
	if name == "" {
		origin = "STB_LOG"
		if name, _ = a.process.LookupEnv(origin); name == "" {
			return nil
		}
	}
	level := hclog.LevelFromString(name)
	if level == hclog.NoLevel {
		return fmt.Errorf("%s is %q; use one of: %s", origin, name, strings.Join(logLevels, ", "))
	}
	a.logger.SetLevel(level)
	return nil
}

// variables is the value of --var. Commas are part of a variable's value.
type variables map[string]string

func (variables) String() string { return "" }
func (variables) Type() string   { return "NAME=VALUE" }

func (v variables) Set(assignment string) error {
	name, value, ok := strings.Cut(assignment, "=")
	if !ok || name == "" {
		return errors.New("write NAME=VALUE")
	}
	v[name] = value
	return nil
}

// choice is the value of a flag that takes one of a few words.
type choice[Word ~string] struct {
	chosen *Word
	words  []string
}

func addChoice[Word ~string](command *cobra.Command, chosen *Word, name, usage string, allowed ...Word) {
	c := choice[Word]{chosen: chosen}
	for _, word := range allowed {
		c.words = append(c.words, string(word))
	}
	command.Flags().Var(c, name, usage)
	completeFlag(command, name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp))
}

func (c choice[Word]) String() string { return string(*c.chosen) }
func (c choice[Word]) Type() string   { return strings.Join(c.words, "|") }

func (c choice[Word]) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return errors.New("use one of: " + strings.Join(c.words, ", "))
	}
	*c.chosen = Word(word)
	return nil
}
