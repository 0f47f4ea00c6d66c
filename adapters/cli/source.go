package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

func (a *app) sourceCommand() *cobra.Command {
	var autoApprove bool
	update := a.command(&cobra.Command{
		Use:   "update SOURCE",
		Short: "Change a managed source's brokers, credentials, group, settings or TTL, and keep its rows",
		Args:  cobra.ExactArgs(1),
	}, func(ctx context.Context, args []string) error {
		return a.withSession(func(session *core.Session) error {
			done, err := session.UpdateSource(ctx, args[0], func(plan *core.SourceUpdate) error {
				if a.output.Preview(view.NewSourceUpdate(plan, a.redact)); autoApprove {
					return nil
				}
				return a.confirmPlan(ctx)
			})
			if err != nil {
				return err
			}
			return a.output.Show(view.NewSourceUpdate(done, a.redact))
		})
	})
	update.Flags().BoolVar(&autoApprove, "auto-approve", false, "do not ask for confirmation")
	return a.group("source", "Change a managed source", update)
}
