package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

func (a *app) runsCommand() *cobra.Command {
	var limit int
	command := a.command(&cobra.Command{
		Use:   "runs [ID]",
		Short: "List the target's runs, newest first, or show one with its evidence",
		Args:  cobra.MaximumNArgs(1),
	}, func(ctx context.Context, args []string) error {
		if limit < 1 {
			return usageError("--limit must be at least 1")
		}
		return a.withSession(func(session *core.Session) error {
			if len(args) == 1 {
				run, err := session.Run(ctx, args[0])
				if err != nil {
					return err
				}
				return a.output.Show(view.Run{Run: run})
			}
			runs, err := session.Runs(ctx, limit)
			if err != nil {
				return err
			}
			return a.output.Show(view.Runs(runs))
		})
	})
	command.Flags().IntVar(&limit, "limit", 100, "list at most `N` runs")
	return command
}
