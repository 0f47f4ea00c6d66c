package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

func (a *app) statusCommand() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "status",
		Short: "Show whether each source and model is live and as the project declares",
	}, func(ctx context.Context, _ []string) error {
		return a.withSession(func(session *core.Session) error {
			status, err := session.Status(ctx)
			if err != nil {
				return err
			}
			return a.showCheck(view.Status{Status: status}, status.Healthy)
		})
	})
}
