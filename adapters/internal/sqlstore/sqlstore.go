// Package sqlstore is the control store over database/sql, which the SQLite and
// PostgreSQL adapters share. It holds the schema, its migrations and every query.
package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/pressly/goose/v3"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/store"
)

// Backend is what differs between databases.
type Backend struct {
	Dialect goose.Dialect
	Open    func() (*sql.DB, error)
	// Exclusively runs migrate while no other process does.
	Exclusively func(ctx context.Context, db *sql.DB, migrate func() error) error
	// LockAccounts, if a transaction alone does not, keeps other writers from the accounts.
	LockAccounts string
	// Explain turns the driver's error into one for people.
	Explain func(error) error
}

//go:embed migrations/*.sql
var migrations embed.FS

const (
	versionTable = "stb_schema_versions"
	// version is that of the last migration.
	version = 1
)

// New returns a store that opens its database when it is first used.
func New(backend Backend) store.Store { return &sqlStore{backend: backend} }

type sqlStore struct {
	backend Backend

	mu sync.Mutex
	db *sql.DB
}

func (s *sqlStore) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil
	}
	defer func() { s.db = nil }()
	return s.db.Close()
}

// with runs work on the database, once its schema is current.
func (s *sqlStore) with(ctx context.Context, work func(*sql.DB) error) error {
	db, err := s.open(ctx)
	if err == nil {
		err = work(db)
	}
	if err == nil || fault.CodeOf(err) != fault.Unknown {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return s.backend.Explain(err)
}

func (s *sqlStore) open(ctx context.Context) (*sql.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db != nil {
		return s.db, nil
	}
	db, err := s.backend.Open()
	if err != nil {
		return nil, err
	}
	if err = db.PingContext(ctx); err == nil {
		err = s.migrate(ctx, db)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.db = db
	return db, nil
}

func (s *sqlStore) migrate(ctx context.Context, db *sql.DB) error {
	if current, err := isCurrent(ctx, db); current || err != nil {
		return err
	}
	return s.backend.Exclusively(ctx, db, func() error {
		if current, err := isCurrent(ctx, db); current || err != nil {
			return err
		}
		files, err := fs.Sub(migrations, "migrations")
		if err != nil {
			return err
		}
		provider, err := goose.NewProvider(s.backend.Dialect, db, files, goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
		if err == nil {
			_, err = provider.Up(ctx)
		}
		if err != nil {
			return fmt.Errorf("bring the schema up to date: %w", err)
		}
		return nil
	})
}

// isCurrent fails only for a newer schema. A version that cannot be read is
// that of a new store, or the migration will say what is wrong.
func isCurrent(ctx context.Context, db *sql.DB) (bool, error) {
	var found int64
	_ = db.QueryRowContext(ctx, "SELECT max(version_id) FROM "+versionTable).Scan(&found)
	if found > version {
		return false, fault.New(fault.Unsupported,
			"the control store was written by a newer release of stb (schema %d; this release knows %d), and is left as it is. Upgrade stb", found, version)
	}
	return found == version, nil
}

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// collect runs a query and reads each of its rows.
func collect[T any](ctx context.Context, from querier, read func(*sql.Rows) (T, error), query string, args ...any) (all []T, err error) {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		value, err := read(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, rows.Err()
}

// one returns the row with that key.
func one[T any](ctx context.Context, s *sqlStore, what, key string, read func(*sql.Rows) (T, error), query string) (found T, err error) {
	err = s.with(ctx, func(db *sql.DB) error {
		all, err := collect(ctx, db, read, query, key)
		if err == nil && len(all) == 0 {
			return notFound(what, key)
		}
		if err == nil {
			found = all[0]
		}
		return err
	})
	return found, err
}

func notFound(what, key string) error {
	return fault.New(fault.NotFound, "there is no %s %q", what, key)
}

// change runs a statement, and gives otherwise if it changed no row.
func (s *sqlStore) change(ctx context.Context, otherwise error, statement string, args ...any) error {
	return s.with(ctx, func(db *sql.DB) error {
		result, err := db.ExecContext(ctx, statement, args...)
		if err != nil {
			return err
		}
		changed, err := result.RowsAffected()
		if err == nil && changed == 0 {
			return otherwise
		}
		return err
	})
}
