package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/store"
)

func (a *app) adminCommand() *cobra.Command {
	return a.group("admin", "Manage the control store",
		a.group("user", "Manage accounts",
			a.addUserCommand(), a.listUsersCommand(),
			a.activateCommand("enable", "Give an account its rights back", true),
			a.activateCommand("disable", "Take all rights from an account", false),
			a.setRoleCommand(), a.setPasswordCommand()))
}

// accountChange is the work of a command on the account that its first argument names.
type accountChange func(ctx context.Context, accounts core.Accounts, args []string) (core.Account, error)

func (a *app) accountCommand(command *cobra.Command, change accountChange) *cobra.Command {
	if command.Args == nil {
		command.Args = cobra.ExactArgs(1)
	}
	return a.command(command, func(ctx context.Context, args []string) error {
		return a.withAccounts(ctx, func(accounts core.Accounts) error {
			account, err := change(ctx, accounts, args)
			if err != nil {
				return err
			}
			return a.output.Show(view.Account(account))
		})
	})
}

func (a *app) withAccounts(ctx context.Context, work func(core.Accounts) error) error {
	return a.withSession(func(session *core.Session) error {
		accounts, err := session.Accounts(ctx)
		if err != nil {
			return err
		}
		return work(accounts)
	})
}

func (a *app) addUserCommand() *cobra.Command {
	role := store.Viewer
	command := a.accountCommand(&cobra.Command{
		Use:   "add NAME",
		Short: "Add an account; its password is read from the terminal or standard input",
	}, func(ctx context.Context, accounts core.Accounts, args []string) (core.Account, error) {
		password, err := a.readPassword(ctx, accounts, "Password (the command line needs none): ")
		if err != nil {
			return core.Account{}, err
		}
		return accounts.Add(ctx, args[0], role, password)
	})
	addChoice(command, &role, "role", "what the account may do", store.Admin, store.Viewer)
	return command
}

func (a *app) listUsersCommand() *cobra.Command {
	return a.command(&cobra.Command{Use: "list", Short: "List the accounts"}, func(ctx context.Context, _ []string) error {
		return a.withAccounts(ctx, func(accounts core.Accounts) error {
			all, err := accounts.List(ctx)
			if err != nil {
				return err
			}
			return a.output.Show(view.Accounts(all))
		})
	})
}

func (a *app) activateCommand(verb, short string, active bool) *cobra.Command {
	return a.accountCommand(&cobra.Command{Use: verb + " NAME", Short: short},
		func(ctx context.Context, accounts core.Accounts, args []string) (core.Account, error) {
			return accounts.SetActive(ctx, args[0], active)
		})
}

func (a *app) setRoleCommand() *cobra.Command {
	var role store.Role
	command := a.accountCommand(&cobra.Command{Use: "set-role NAME admin|viewer", Short: "Change an account's role", Args: cobra.RangeArgs(1, 2)},
		func(ctx context.Context, accounts core.Accounts, args []string) (core.Account, error) {
			if (len(args) == 2) == (role != "") {
				return core.Account{}, usageError("name the role once: admin or viewer")
			}
			if len(args) == 2 {
				role = store.Role(args[1])
			}
			return accounts.SetRole(ctx, args[0], role)
		})
	addChoice(command, &role, "role", "the role, in place of the second argument", store.Admin, store.Viewer)
	return command
}

func (a *app) setPasswordCommand() *cobra.Command {
	return a.accountCommand(&cobra.Command{Use: "set-password NAME", Short: "Change an account's password, read from the terminal or standard input"},
		func(ctx context.Context, accounts core.Accounts, args []string) (core.Account, error) {
			password, err := a.readPassword(ctx, accounts, "New password: ")
			if err != nil {
				return core.Account{}, err
			}
			return accounts.SetPassword(ctx, args[0], password)
		})
}
