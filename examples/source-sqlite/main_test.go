package main

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/streambuild/stb/plugins/sdk/sdktest"
	"github.com/streambuild/stb/ports/plugin"
)

func TestAcceptance(t *testing.T) {
	sdktest.Source(t, sqlitePlugin{}, func(t *testing.T) (plugin.Config, func(message string)) {
		path := filepath.Join(t.TempDir(), "app.db")
		db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(5000)")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = db.Close() })
		exec := func(statement string, args ...any) {
			if _, err := db.Exec(statement, args...); err != nil {
				t.Error(err)
			}
		}
		exec("CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, payload TEXT)")
		config := plugin.Config{Values: map[string]plugin.Value{
			"path": plugin.String(path), "table": plugin.String("outbox"), "id": plugin.String("id"), "message": plugin.String("payload"),
		}}
		return config, func(message string) { exec("INSERT INTO outbox (payload) VALUES (?)", message) }
	})
}
