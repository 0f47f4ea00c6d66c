package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

func (a *app) planCommand() *cobra.Command {
	var request core.Request
	command := a.command(&cobra.Command{
		Use:     "plan",
		Short:   "Show what apply would drop, create and replay, and change nothing",
		Example: "  stb plan\n  stb plan --select changed --sql",
	}, func(ctx context.Context, _ []string) error {
		return a.withSession(func(session *core.Session) error {
			plan, err := session.Plan(ctx, request)
			if err != nil {
				return err
			}
			return a.output.Show(view.NewPlan(plan, a.redact))
		})
	})
	a.addRequestFlags(command, &request)
	return command
}

// addRequestFlags gives command the flags that plan and apply share.
func (a *app) addRequestFlags(command *cobra.Command, request *core.Request) {
	flags := command.Flags()
	flags.StringArrayVar(&request.Select, "select", nil,
		"rebuild only `SELECTOR` (NAME, pipeline:NAME or changed) and all downstream of it; repeatable")
	flags.Func("start-time", "leave out the history before `TIME` (UTC unless it has an offset); needs --select", func(text string) (err error) {
		request.StartTime, err = core.ParseStartTime(text)
		return err
	})
	flags.BoolVar(&request.AllowHistoryLoss, "allow-history-loss", false, "rebuild models that hold rows which their input no longer has")
	flags.BoolVar(&request.Strict, "strict", false, "refuse if a lint finds anything")
	flags.BoolVar(&request.ShowSQL, "sql", false, "show each statement")
	flags.StringArrayVar(&request.TakeOver, "take-over", nil, "replace `RELATION` though stb did not make it; repeatable")
	flags.IntVar(&request.Parallelism, "parallelism", 0, "run up to `N` things at once (default: the server's cores)")
	fullRefresh := flags.Bool("full-refresh", false, "")
	flags.Lookup("full-refresh").Hidden = true // It is known only in order to be refused with a reason.
	completeFlag(command, "select", a.completeFromProject(modelSelectors))

	command.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case *fullRefresh:
			return usageError("--full-refresh is not needed: an ordinary apply already replays everything retained")
		case flags.Changed("parallelism") && request.Parallelism < 1:
			return usageError("--parallelism must be at least 1")
		default:
			return nil
		}
	}
}
