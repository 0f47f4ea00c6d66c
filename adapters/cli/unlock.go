package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

func (a *app) unlockCommand() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "unlock [OWNER]",
		Short: "Show who holds the target's lock, or recover it after a crash",
		Long: `Without OWNER, unlock shows who holds the target's lock. With it, unlock stops
that owner's queries, resumes the sources that it paused, removes its temporary
relations and releases the lock. Make sure first that the owner's process is gone.`,
		Args: cobra.MaximumNArgs(1),
	}, func(ctx context.Context, args []string) error {
		return a.withSession(func(session *core.Session) error {
			if len(args) == 0 {
				return a.showLock(ctx, session)
			}
			return a.unlock(ctx, session, args[0])
		})
	})
}

func (a *app) showLock(ctx context.Context, session *core.Session) error {
	lock, err := session.Lock(ctx)
	if err != nil {
		return err
	}
	return a.output.Show(view.Lock(lock))
}

func (a *app) unlock(ctx context.Context, session *core.Session, owner string) error {
	recovery, err := session.Unlock(ctx, owner)
	if err == nil {
		return a.output.Show(view.Unlocked{Owner: owner, Recovery: recovery})
	}
	// A refusal still says who holds the lock, if the warehouse answers.
	if lock, unknown := session.Lock(ctx); unknown == nil {
		return errors.Join(err, a.output.Show(view.UnlockRefused{Lock: lock, Failure: view.NewFailure(err, a.redact)}))
	}
	return err
}
