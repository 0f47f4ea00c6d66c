package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

func (a *app) statusCommand() *cobra.Command {
	var watch bool
	var interval time.Duration
	command := a.command(&cobra.Command{
		Use:   "status",
		Short: "Show how each source and model is doing, and whether it is as the project declares",
	}, func(ctx context.Context, _ []string) error {
		switch {
		case watch && a.output.JSON:
			return usageError("--watch never ends, so it has no one JSON document; leave out --json")
		case interval <= 0:
			return usageError("--interval must be positive")
		case watch:
			return a.watchStatus(ctx, interval)
		}
		status, err := a.status(ctx)
		if err != nil {
			return err
		}
		return a.showCheck(status, status.Healthy)
	})
	command.Flags().BoolVar(&watch, "watch", false, "show it again and again, until interrupted")
	command.Flags().DurationVar(&interval, "interval", 2*time.Second, "with --watch, wait `DURATION` between reports")
	return command
}

func (a *app) status(ctx context.Context) (shown view.Status, err error) {
	err = a.withSession(func(session *core.Session) error {
		status, err := session.Status(ctx)
		if err == nil {
			shown = view.NewStatus(status, a.redact)
		}
		return err
	})
	return shown, err
}

// watchStatus loads the project afresh each time, and outlasts a report that fails.
func (a *app) watchStatus(ctx context.Context, interval time.Duration) error {
	for {
		status, err := a.status(ctx)
		var shown view.View = status
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			shown = view.NewFailure(err, a.redact)
		}
		if err := a.output.Refresh(shown); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(interval):
		}
	}
}
