// Command stb-warehouse-clickhouse is the warehouse plugin for ClickHouse.
package main

import (
	"github.com/streambuild/stb/adapters/clickhouse"
	"github.com/streambuild/stb/plugins/sdk"
)

func main() { sdk.ServeWarehouse(clickhouse.Plugin{}) }
