// Package accounts decides who may do what, and manages the accounts that say so.
package accounts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/store"
)

// Store is what accounts need of the control store.
type Store interface {
	store.Accounts
	store.Tokens
}

// Directory is the accounts of one store, as one actor sees them.
type Directory struct {
	Store  Store
	Actor  string
	Now    func() time.Time
	Random io.Reader
	// Flags are those that a printed command needs to reach the same store.
	Flags string
}

// Account is an account without its password.
type Account struct {
	Name        string     `json:"name"`
	Role        store.Role `json:"role"`
	Active      bool       `json:"active"`
	HasPassword bool       `json:"has_password"`
	CreatedAt   time.Time  `json:"created_at"`
}

func public(a store.Account) Account {
	return Account{Name: a.Name, Role: a.Role, Active: a.Active, HasPassword: a.PasswordHash != "", CreatedAt: a.CreatedAt}
}

// errNoAdmin marks the refusal that a store without an admin gives.
var errNoAdmin = fault.New(fault.Denied, "there is no admin account yet")

// RequireAdmin reads the actor's account afresh. Unless it is an active admin's,
// the error is a fault.Denied or says how to make the first admin.
func (d Directory) RequireAdmin(ctx context.Context) error {
	all, err := d.Store.Accounts(ctx)
	if err != nil {
		return fmt.Errorf("read the accounts: %w", err)
	}
	if !slices.ContainsFunc(all, store.Account.IsAdmin) {
		return fmt.Errorf("%w. Make the first with:\n\n  stb admin user add %s --role admin%s", errNoAdmin, d.Actor, d.Flags)
	}
	switch i := slices.IndexFunc(all, func(a store.Account) bool { return a.Name == d.Actor }); {
	case i < 0:
		return fault.New(fault.Denied, "%s has no account, and this needs an admin's. An admin can add one with `stb admin user add`", d.Actor)
	case !all[i].Active:
		return fault.New(fault.Denied, "the account %s is disabled. An admin can enable it with `stb admin user enable`", d.Actor)
	case all[i].Role != store.Admin:
		return fault.New(fault.Denied, "the account %s is a %s, and this needs the admin role", d.Actor, all[i].Role)
	default:
		return nil
	}
}

// RequireAny fails if the store has no admin, and says how to make the first.
func (d Directory) RequireAny(ctx context.Context) error {
	if err := d.RequireAdmin(ctx); errors.Is(err, errNoAdmin) || fault.CodeOf(err) != fault.Denied {
		return err
	}
	return nil
}

// MayManage admits an admin, and anyone while there is none.
func (d Directory) MayManage(ctx context.Context) error {
	if err := d.RequireAdmin(ctx); !errors.Is(err, errNoAdmin) {
		return err
	}
	return nil
}

// List returns every account.
func (d Directory) List(ctx context.Context) ([]Account, error) {
	all, err := d.Store.Accounts(ctx)
	listed := make([]Account, len(all))
	for i, account := range all {
		listed[i] = public(account)
	}
	return listed, err
}

// The length is not in the pattern, which would take milliseconds to compile at each start.
var namePattern = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@+\\$-]*$`)

func isValidName(name string) bool {
	return utf8.RuneCountInString(name) <= 128 && namePattern.MatchString(name)
}

// Add makes an active account. With an empty password it serves only the
// command line and a proxy.
func (d Directory) Add(ctx context.Context, name string, role store.Role, password string) (Account, error) {
	if !isValidName(name) {
		return Account{}, fault.New(fault.Invalid, "%q cannot name an account: use up to 128 letters, digits and _ . @ + -", name)
	}
	account := store.Account{Name: name, Role: role, Active: true, CreatedAt: d.Now().UTC()}
	err := errors.Join(checkRole(role), d.MayManage(ctx))
	if err == nil && password != "" {
		account.PasswordHash, err = hashPassword(password, d.Random)
	}
	if err == nil {
		err = d.Store.AddAccount(ctx, account)
	}
	if fault.CodeOf(err) == fault.Conflict {
		err = fault.New(fault.Conflict, "the account %s exists already", name)
	}
	return public(account), err
}

// SetActive enables or disables an account.
func (d Directory) SetActive(ctx context.Context, name string, active bool) (Account, error) {
	return d.change(ctx, name, store.AccountChange{Active: &active})
}

// SetRole changes an account's role.
func (d Directory) SetRole(ctx context.Context, name string, role store.Role) (Account, error) {
	if err := checkRole(role); err != nil {
		return Account{}, err
	}
	return d.change(ctx, name, store.AccountChange{Role: &role})
}

// SetPassword changes an account's password.
func (d Directory) SetPassword(ctx context.Context, name, password string) (Account, error) {
	if password == "" {
		return Account{}, fault.New(fault.Invalid, "the password is empty")
	}
	hash, err := hashPassword(password, d.Random)
	if err != nil {
		return Account{}, err
	}
	return d.change(ctx, name, store.AccountChange{PasswordHash: &hash})
}

func (d Directory) change(ctx context.Context, name string, change store.AccountChange) (Account, error) {
	if err := d.MayManage(ctx); err != nil {
		return Account{}, err
	}
	switch err := d.Store.ChangeAccount(ctx, name, change); {
	case fault.CodeOf(err) == fault.NotFound:
		return Account{}, fault.New(fault.NotFound, "there is no account %q; `stb admin user list` shows them", name)
	case fault.CodeOf(err) == fault.Conflict:
		return Account{}, fault.New(fault.Conflict, "%s is the last active admin; make another admin first", name)
	case err != nil:
		return Account{}, err
	}
	account, err := d.Store.Account(ctx, name)
	return public(account), err
}

func checkRole(role store.Role) error {
	if role != store.Admin && role != store.Viewer {
		return fault.New(fault.Invalid, "there is no role %q; the roles are admin and viewer", role)
	}
	return nil
}
