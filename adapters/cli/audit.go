package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

func (a *app) auditCommand() *cobra.Command {
	var selectors []string
	command := a.command(&cobra.Command{
		Use:   "audit",
		Short: "Run audits against the live tables",
	}, func(ctx context.Context, _ []string) error {
		return a.withSession(func(session *core.Session) error {
			report, err := session.Audit(ctx, selectors)
			if err != nil {
				return err
			}
			return a.showCheck(view.NewAudits(report, a.redact), report.Passed)
		})
	})
	command.Flags().StringArrayVar(&selectors, "select", nil,
		"run only the audit named `SELECTOR`, or those that read what it reaches; repeatable")
	completeFlag(command, "select", a.completeFromProject(auditSelectors))
	return command
}
