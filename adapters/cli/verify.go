package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

func (a *app) verifyCommand() *cobra.Command {
	var selectors []string
	command := a.command(&cobra.Command{
		Use:   "verify",
		Short: "Compare live models with their queries run afresh, while the stream flows",
	}, func(ctx context.Context, _ []string) error {
		return a.withSession(func(session *core.Session) error {
			report, err := session.Verify(ctx, selectors)
			if err != nil {
				return err
			}
			return a.showCheck(view.Verification{Verification: report}, report.Passed)
		})
	})
	command.Flags().StringArrayVar(&selectors, "select", nil, "verify only `SELECTOR` and all downstream of it; repeatable")
	completeFlag(command, "select", a.completeFromProject(modelSelectors))
	return command
}
