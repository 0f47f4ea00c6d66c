package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "stb",
		Short: "Build streaming SQL models in ClickHouse",
		Long: `stb turns the sources, models and audits of a project into ClickHouse tables and
materialized views, and refills them while the stream flows.

Exit codes: 0 done; 1 failed or refused; 2 wrong usage; 3 a check failed;
130 interrupted.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetArgs(a.process.Args[1:])
	root.SetOut(a.process.Stdout)
	root.SetErr(a.process.Stderr)
	root.SetHelpFunc(func(command *cobra.Command, _ []string) {
		help := cmp.Or(command.Long, command.Short) + "\n\n" + command.UsageString()
		_ = a.output.Show(view.Text(help)) // Cobra takes no error from help.
	})
	a.addGlobalFlags(root)
	root.AddCommand(
		a.initCommand(), a.importCommand(), a.validateCommand(), a.fmtCommand(), a.graphCommand(),
		a.planCommand(), a.applyCommand(), a.queryCommand(), a.ingestCommand(), a.sourceCommand(),
		a.auditCommand(), a.testCommand(), a.statusCommand(), a.verifyCommand(),
		a.destroyCommand(), a.resetCommand(), a.runsCommand(), a.adminCommand(),
		a.devCommand(), a.engineCommand(), a.unlockCommand(),
		a.pluginsCommand(), a.versionCommand(), a.completionCommand(),
	)
	return root
}

// action is the work of a command, given its positional arguments.
type action func(ctx context.Context, args []string) error

// command completes a command's description with its work. Unless the
// description says otherwise, the command takes no arguments.
func (a *app) command(command *cobra.Command, work action) *cobra.Command {
	if command.Args == nil {
		command.Args = cobra.NoArgs
	}
	if command.ValidArgs == nil {
		command.ValidArgsFunction = cobra.NoFileCompletions
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := a.setLogLevel(); err != nil {
			return err
		}
		a.accepted = true
		return work(command.Context(), args)
	}
	return command
}

// group returns a command that only holds others. Naming none of them is wrong usage.
func (a *app) group(use, short string, members ...*cobra.Command) *cobra.Command {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.Name()
	}
	group := a.command(&cobra.Command{Use: use, Short: short}, func(context.Context, []string) error {
		return usageError(use + " needs one of: " + strings.Join(names, ", "))
	})
	group.AddCommand(members...)
	return group
}
