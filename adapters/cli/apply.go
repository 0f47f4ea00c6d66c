package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

func (a *app) applyCommand() *cobra.Command {
	var request core.Request
	var autoApprove bool
	command := a.command(&cobra.Command{
		Use:     "apply",
		Aliases: []string{"build"},
		Short:   "Rebuild models, and refill them from the history that their sources keep",
		Example: "  stb apply\n  stb apply --select pipeline:sales --auto-approve",
	}, func(ctx context.Context, _ []string) error {
		return a.withSession(func(session *core.Session) error { return a.apply(ctx, session, request, autoApprove) })
	})
	a.addRequestFlags(command, &request)
	command.Flags().BoolVar(&autoApprove, "auto-approve", false, "do not ask for confirmation")
	return command
}

func (a *app) apply(ctx context.Context, session *core.Session, request core.Request, autoApprove bool) error {
	progress := a.output.Progress()
	approve := func(plan *core.Plan) error {
		a.output.Preview(view.NewPlan(plan, a.redact))
		if len(plan.Steps) == 0 {
			return nil
		}
		if !autoApprove {
			if err := a.confirmPlan(ctx); err != nil {
				return err
			}
		}
		progress.Start(plan)
		return nil
	}
	result, err := session.Apply(ctx, request, approve, progress.Observe)
	progress.Stop()
	if result == nil {
		return err
	}
	outcome := view.NewResult(result, err, a.process.Args, a.redact)
	if err != nil {
		return errors.Join(err, a.output.Show(outcome))
	}
	return a.showCheck(outcome, result.Status != core.AuditFailed)
}

func (a *app) confirmPlan(ctx context.Context) error {
	if !view.IsTerminal(a.process.Stdin) {
		return errors.New("there is no terminal to confirm the plan on, so nothing was changed; pass --auto-approve to apply without being asked")
	}
	return a.confirm(ctx, "Apply this plan?")
}
