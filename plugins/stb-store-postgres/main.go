// Command stb-store-postgres is the plugin that keeps the control store in PostgreSQL.
package main

import (
	"github.com/streambuild/stb/adapters/postgres"
	"github.com/streambuild/stb/plugins/sdk"
)

func main() { sdk.ServeStore(postgres.Plugin{}) }
