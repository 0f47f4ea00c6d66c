package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

// destruction is the command line of a destructive command.
type destruction struct {
	request  core.DestroyRequest // without an operation, the plan's own is meant
	planOnly bool
	planID   string
}

func (a *app) destroyCommand() *cobra.Command {
	var d destruction
	var orphans bool
	command := a.destructiveCommand(&d, &cobra.Command{
		Use:     "destroy",
		Short:   "Drop whole pipelines, or the orphans, after two confirmations; sources stay",
		Example: "  stb destroy --select pipeline:sales\n  stb destroy --orphans --plan-only\n  stb destroy --plan ID",
	})
	command.Flags().StringArrayVar(&d.request.Select, "select", nil, "drop the pipeline `pipeline:NAME`; repeatable")
	command.Flags().BoolVar(&orphans, "orphans", false, "drop what stb made and the project no longer declares")
	command.MarkFlagsMutuallyExclusive("select", "orphans")
	command.MarkFlagsOneRequired("select", "orphans", "plan")
	command.PreRun = func(*cobra.Command, []string) {
		if orphans {
			d.request.Operation = core.DestroyOrphans
		} else if len(d.request.Select) > 0 {
			d.request.Operation = core.DestroyPipelines
		}
	}
	return command
}

func (a *app) resetCommand() *cobra.Command {
	return a.destructiveCommand(&destruction{request: core.DestroyRequest{Operation: core.ResetTarget}}, &cobra.Command{
		Use:   "reset-target",
		Short: "Drop all that stb manages in the target, managed sources too, after two confirmations",
	})
}

func (a *app) destructiveCommand(d *destruction, command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&d.planOnly, "plan-only", false, "freeze and show a plan, and stop")
	command.Flags().StringVar(&d.planID, "plan", "", "review and run the frozen plan `ID`")
	command.MarkFlagsMutuallyExclusive("plan-only", "plan")
	return a.command(command, func(ctx context.Context, _ []string) error {
		return a.withSession(func(session *core.Session) error {
			plan, err := d.frozenPlan(ctx, session)
			if err != nil {
				return err
			}
			if d.planOnly {
				return a.output.Show(view.Frozen{Plan: plan, Command: a.commandFor(plan)})
			}
			return a.passGates(ctx, session, plan)
		})
	})
}

func (d *destruction) frozenPlan(ctx context.Context, session *core.Session) (*core.FrozenPlan, error) {
	if d.planID == "" {
		return session.Freeze(ctx, d.request)
	}
	plan, err := session.Frozen(ctx, d.planID)
	if err != nil {
		return nil, err
	}
	sorted := func(selection []string) []string { return slices.Sorted(slices.Values(selection)) }
	asAsked := plan.Operation == d.request.Operation && slices.Equal(sorted(plan.Selection), sorted(d.request.Select))
	if !asAsked && (d.request.Operation != "" || plan.Operation == core.ResetTarget) {
		return nil, fmt.Errorf("the plan %s is for another operation or selection (%s %v), so nothing was dropped", plan.ID, plan.Operation, plan.Selection)
	}
	return plan, nil
}

// commandFor returns the command line that runs a plan.
func (a *app) commandFor(plan *core.FrozenPlan) string {
	return "stb " + plan.Operation.Command() + " --plan " + plan.ID + a.targetFlags()
}

// passGates puts the core's two gates before a person.
func (a *app) passGates(ctx context.Context, session *core.Session, plan *core.FrozenPlan) error {
	a.output.Preview(view.Frozen{Plan: plan})
	if !view.IsTerminal(a.process.Stdin) {
		return errors.New("this needs a terminal for its two confirmations, and nothing skips them. Nothing was dropped. On a terminal, run: " + a.commandFor(plan))
	}
	if err := a.confirm(ctx, "Continue with exactly this plan?"); err != nil {
		return err
	}
	if err := session.Review(ctx, plan.ID, plan.Fingerprints.Plan); err != nil {
		return err
	}
	typed := make([]string, len(plan.Challenges))
	for i, challenge := range plan.Challenges {
		var err error
		if typed[i], err = a.ask(ctx, fmt.Sprintf("Type %s to confirm (%d of %d): ", challenge, i+1, len(typed))); err != nil {
			return err
		}
		if typed[i] != challenge {
			break // the core will refuse
		}
	}
	run, err := session.Destroy(ctx, plan.ID, typed, func(statement core.Statement) {
		if statement.State == core.StatementComplete {
			a.output.Notify("Dropped " + statement.Relation)
		}
	})
	if run == nil {
		return err
	}
	return errors.Join(err, a.output.Show(view.Run{Run: run}))
}
