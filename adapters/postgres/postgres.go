// Package postgres keeps the control store in PostgreSQL, which a team and
// several server processes can share.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/streambuild/stb/adapters/internal/sqlstore"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/store"
)

// Plugin serves `store "postgres"` blocks.
type Plugin struct{}

// Identify implements plugin.Plugin.
func (Plugin) Identify(context.Context) (plugin.Identity, error) {
	return plugin.Identity{Kind: plugin.KindStore, Name: "postgres", Summary: "Accounts, plans and runs in PostgreSQL"}, nil
}

// Describe implements plugin.Plugin.
func (Plugin) Describe(context.Context) (plugin.Schema, error) {
	return plugin.Schema{Attributes: []plugin.Attribute{
		{Name: "url", Type: plugin.TypeString, Required: true, Secret: true, Description: "postgres://user:password@host:5432/database"},
	}}, nil
}

const connectTimeout = 5 * time.Second

// Configure implements plugin.Plugin.
func (Plugin) Configure(_ context.Context, config plugin.Config) (store.Store, error) {
	// The parser's own message would quote the URL.
	malformed := fault.New(fault.Invalid, "the url must look like postgres://user:password@host:5432/database, with special characters percent-encoded").At("url")
	url := config.String("url")
	if !strings.Contains(url, "://") && !strings.Contains(url, "=") {
		return nil, malformed
	}
	open := func() (*sql.DB, error) {
		connection, err := pgx.ParseConfig(url)
		if err != nil {
			return nil, malformed
		}
		if connection.ConnectTimeout == 0 {
			connection.ConnectTimeout = connectTimeout
		}
		return stdlib.OpenDB(*connection), nil
	}
	return sqlstore.New(sqlstore.Backend{
		Dialect: goose.DialectPostgres, Open: open, Exclusively: exclusively, Explain: explain,
		LockAccounts: "LOCK TABLE stb_accounts IN EXCLUSIVE MODE",
	}), nil
}

// exclusively holds an advisory lock, which ends with its transaction or its connection.
func exclusively(ctx context.Context, db *sql.DB, migrate func() error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if _, err = tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtext('stb migrations'))"); err == nil {
		err = migrate()
	}
	return errors.Join(err, tx.Rollback())
}

func explain(err error) error {
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	switch {
	case answered && strings.HasPrefix(refusal.Code, "28"): // invalid authorization
		return fault.New(fault.Denied, "the control store's PostgreSQL refused the login: %s", refusal.Message).At("url")
	case !answered && connecting:
		return fault.New(fault.Unreachable, "cannot reach the control store's PostgreSQL: %s", strings.Join(strings.Fields(err.Error()), " ")).At("url")
	default:
		return fmt.Errorf("the control store's PostgreSQL: %w", err)
	}
}
