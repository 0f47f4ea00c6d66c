// Package sqlite keeps the control store in one SQLite file, which the
// processes of one machine can share.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver

	"github.com/streambuild/stb/adapters/internal/sqlstore"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/store"
)

// Plugin serves `store "sqlite"` blocks, and targets without a store block.
type Plugin struct{}

// Identify implements plugin.Plugin.
func (Plugin) Identify(context.Context) (plugin.Identity, error) {
	return plugin.Identity{Kind: plugin.KindStore, Name: "sqlite", Summary: "Accounts, plans and runs in a SQLite file"}, nil
}

// Describe implements plugin.Plugin.
func (Plugin) Describe(context.Context) (plugin.Schema, error) {
	return plugin.Schema{Attributes: []plugin.Attribute{
		{Name: "path", Type: plugin.TypeString, Required: true, Description: "the file, relative to the project's folder"},
	}}, nil
}

// Configure implements plugin.Plugin.
func (Plugin) Configure(_ context.Context, config plugin.Config) (store.Store, error) {
	path := config.String("path")
	if path == "" {
		return nil, fault.New(fault.Invalid, "the path is empty").At("path")
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(config.Dir, path)
	}
	return sqlstore.New(sqlstore.Backend{
		Dialect: goose.DialectSQLite3,
		Open:    func() (*sql.DB, error) { return open(path) },
		Exclusively: func(ctx context.Context, _ *sql.DB, migrate func() error) error {
			lock := flock.New(path + ".lock")
			if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
				return err
			}
			return errors.Join(migrate(), lock.Unlock())
		},
		Explain: func(err error) error { return fmt.Errorf("the control store %s: %w", path, err) },
	}), nil
}

func open(path string) (*sql.DB, error) {
	// SQLite would let everyone read a new file, and it holds password hashes.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	// A transaction that takes its write lock at once waits for others, and never deadlocks with them.
	address := url.URL{Scheme: "file", Path: path, RawQuery: "_txlock=immediate&_pragma=busy_timeout(20000)"}
	return sql.Open("sqlite", address.String())
}
