// Command stb-store-sqlite is the plugin that keeps the control store in SQLite.
package main

import (
	"github.com/streambuild/stb/adapters/sqlite"
	"github.com/streambuild/stb/plugins/sdk"
)

func main() { sdk.ServeStore(sqlite.Plugin{}) }
