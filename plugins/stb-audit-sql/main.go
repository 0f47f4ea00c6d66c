// Command stb-audit-sql is the audit plugin for checks written in SQL.
package main

import (
	"github.com/streambuild/stb/adapters/sqlaudit"
	"github.com/streambuild/stb/plugins/sdk"
)

func main() { sdk.ServeAudit(sqlaudit.Plugin{}) }
