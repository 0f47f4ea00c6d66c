// Package store is the port to the control store: the accounts, frozen plans,
// runs and tokens that several processes share. Nothing in it decides what an apply does.
//
// Every method is atomic, durable when it returns, and safe for concurrent use
// by any number of processes. The first call brings the schema up to date; a
// store written by a newer release is left untouched, and every call gives a
// fault.Unsupported. Times are kept to the microsecond, and come back in UTC.
package store

import (
	"context"
	"slices"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
)

// Store is the whole port.
type Store interface {
	plugin.Instance
	Accounts
	Plans
	Runs
	Tokens
}

// Accounts keeps who may do what. Names are compared exactly.
type Accounts interface {
	// Account gives a fault.NotFound for an unknown name.
	Account(ctx context.Context, name string) (Account, error)
	// Accounts returns all accounts, by name.
	Accounts(ctx context.Context) ([]Account, error)
	// AddAccount gives a fault.Conflict if the name is taken.
	AddAccount(ctx context.Context, account Account) error
	// ChangeAccount gives a fault.NotFound for an unknown name. It gives a
	// fault.Conflict, and changes nothing, if the last active admin would cease to be one.
	ChangeAccount(ctx context.Context, name string, change AccountChange) error
}

// Role says what an account may do.
type Role string

// The roles.
const (
	Admin  Role = "admin"
	Viewer Role = "viewer"
)

// Account is a person.
type Account struct {
	Name   string
	Role   Role
	Active bool
	// PasswordHash is empty for an account that cannot log in with a password.
	PasswordHash string
	CreatedAt    time.Time
}

// IsAdmin reports whether the account is an active admin's.
func (a Account) IsAdmin() bool { return a.Active && a.Role == Admin }

// AccountChange sets the fields that are not nil.
type AccountChange struct {
	Role         *Role
	Active       *bool
	PasswordHash *string
}

// ApplyTo returns the changed account, given all accounts as they are. It gives
// a fault.Conflict if the last active admin would cease to be one.
func (c AccountChange) ApplyTo(account Account, all []Account) (Account, error) {
	wasAdmin := account.IsAdmin()
	if c.Role != nil {
		account.Role = *c.Role
	}
	if c.Active != nil {
		account.Active = *c.Active
	}
	if c.PasswordHash != nil {
		account.PasswordHash = *c.PasswordHash
	}
	another := slices.ContainsFunc(all, func(a Account) bool { return a.IsAdmin() && a.Name != account.Name })
	if wasAdmin && !account.IsAdmin() && !another {
		return Account{}, fault.New(fault.Conflict, "%s is the last active admin", account.Name)
	}
	return account, nil
}

// Scope names one target of one project. A store may serve many, and each
// developer may give a target a database of their own.
type Scope struct {
	Project  string
	Target   string
	Database string
}

// Plans keeps frozen plans and their review state. An unknown id gives a fault.NotFound.
type Plans interface {
	// AddPlan gives a fault.Conflict if the id is taken. A plan's document never changes.
	AddPlan(ctx context.Context, plan Plan) error
	Plan(ctx context.Context, id string) (Plan, error)
	// ReviewPlan sets ReviewedAt. It gives a fault.Conflict if the plan is consumed.
	ReviewPlan(ctx context.Context, id string, at time.Time) error
	// ConsumePlan gives the plan to a run, and succeeds for one caller only. It gives
	// a fault.Conflict if the plan is consumed, unreviewed, or expired at that time.
	ConsumePlan(ctx context.Context, id, run string, at time.Time) error
}

// Plan is a frozen plan of a destructive operation.
type Plan struct {
	ID         string
	Scope      Scope
	Account    string
	ExpiresAt  time.Time // the first instant at which it is no longer good
	ReviewedAt time.Time // zero until then
	ConsumedBy string    // the run, or empty
	Document   []byte    // opaque to the store
}

// Runs keeps the history of commands. An unknown id gives a fault.NotFound.
type Runs interface {
	// SaveRun adds a run, or replaces the one with its id.
	SaveRun(ctx context.Context, run Run) error
	// TouchRun sets SeenAt alone.
	TouchRun(ctx context.Context, id string, at time.Time) error
	Run(ctx context.Context, id string) (Run, error)
	// Runs returns at most limit runs of a scope, newest first, without their Evidence.
	Runs(ctx context.Context, scope Scope, limit int) ([]Run, error)
}

// Run is one execution of a command.
type Run struct {
	ID        string
	Scope     Scope
	StartedAt time.Time
	SeenAt    time.Time // when its process last gave a sign of life
	// Summary and Evidence are opaque to the store. Evidence may be megabytes long.
	Summary  []byte
	Evidence []byte
}

// Tokens keeps small values for a time: sessions, attempts to log in, and claims
// on scheduled work. A token that has expired at now is as good as absent.
type Tokens interface {
	// AddToken gives a fault.Conflict if the key is taken, so that of several callers one wins.
	AddToken(ctx context.Context, token Token, now time.Time) error
	// Token gives a fault.NotFound for an absent key.
	Token(ctx context.Context, key string, now time.Time) (Token, error)
	// DeleteToken takes an absent key for no error.
	DeleteToken(ctx context.Context, key string) error
}

// Token is a value that expires.
type Token struct {
	Key       string
	Value     string
	ExpiresAt time.Time // the first instant at which it is gone
}
