// Command stb-source-sqlite is a source plugin that polls an SQLite table by a
// rising id. It serves blocks like this one:
//
//	source "sqlite" "outbox" {
//	  path    = "app.db"
//	  table   = "outbox"
//	  id      = "id"
//	  message = "payload"
//	}
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite"

	"github.com/streambuild/stb/plugins/sdk"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
)

func main() { sdk.ServeSource(sqlitePlugin{}) }

type sqlitePlugin struct{}

func (sqlitePlugin) Identify(context.Context) (plugin.Identity, error) {
	return plugin.Identity{Kind: plugin.KindSource, Name: "sqlite", Summary: "Polls an SQLite table by a rising id"}, nil
}

func (sqlitePlugin) Describe(context.Context) (plugin.Schema, error) {
	return plugin.Schema{Attributes: []plugin.Attribute{
		{Name: "path", Type: plugin.TypeString, Required: true, Description: "the database file"},
		{Name: "table", Type: plugin.TypeString, Required: true},
		{Name: "id", Type: plugin.TypeString, Required: true, Description: "a column of integers that rise and are never used again"},
		{Name: "message", Type: plugin.TypeString, Required: true, Description: "the column that holds each message"},
	}}, nil
}

// Configure opens nothing: sql.Open connects on first use.
func (sqlitePlugin) Configure(_ context.Context, config plugin.Config) (source.Source, error) {
	path := config.String("path")
	if !filepath.IsAbs(path) {
		path = filepath.Join(config.Dir, path)
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_pragma=busy_timeout(5000)"}).String())
	quoted := func(attribute string) string {
		return "`" + strings.ReplaceAll(config.String(attribute), "`", "``") + "`"
	}
	return &table{db: db, name: quoted("table"), id: quoted("id"), message: quoted("message")}, err
}

type table struct {
	source.Unimplemented
	db                *sql.DB
	name, id, message string
}

func (t *table) Close() error { return t.db.Close() }

// Landing names the stream, so that stb refuses to resume another table from this one's ids.
func (t *table) Landing(context.Context, source.Scope) (source.Landing, error) {
	return source.Landing{Stream: t.name + " by " + t.id}, nil
}

func (t *table) Check(ctx context.Context) error {
	if _, err := t.fetch(ctx, 0, 0); err != nil {
		return fault.New(fault.NotFound, "cannot read the table: %v", err).At("table")
	}
	return nil
}

func (t *table) Read(ctx context.Context, request source.ReadRequest, emit func(source.Batch) error) error {
	next, last := request.Next(0), int64(math.MaxInt64)
	if request.Once {
		if err := t.db.QueryRowContext(ctx, fmt.Sprintf("SELECT coalesce(max(%s), -1) FROM %s", t.id, t.name)).Scan(&last); err != nil {
			return err
		}
	}
	for {
		records, err := t.fetch(ctx, next, last)
		if err == nil && len(records) > 0 {
			next = records[len(records)-1].Offset + 1
			err = emit(source.Batch{Records: records})
		} else if err == nil && !request.Once {
			select {
			case <-ctx.Done():
				err = ctx.Err()
			case <-time.After(250 * time.Millisecond):
			}
		}
		if err != nil || request.Once && len(records) == 0 {
			return err
		}
	}
}

// fetch returns the first rows with ids from first to last. A row's id is its offset.
func (t *table) fetch(ctx context.Context, first, last int64) (records []source.Record, err error) {
	rows, err := t.db.QueryContext(ctx,
		fmt.Sprintf("SELECT %[1]s, %[2]s FROM %[3]s WHERE %[1]s BETWEEN ? AND ? ORDER BY 1 LIMIT 1000", t.id, t.message, t.name), first, last)
	if err != nil {
		return nil, err
	}
	for rows.Next() && err == nil {
		var record source.Record
		err = rows.Scan(&record.Offset, &record.Value)
		records = append(records, record)
	}
	return records, errors.Join(err, rows.Err(), rows.Close())
}
