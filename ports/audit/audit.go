// Package audit is the port to checks on live data.
package audit

import (
	"context"

	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// SampleRows is the greatest number of rows in a Finding's sample.
const SampleRows = 5

// Audit is one configured audit block.
type Audit interface {
	plugin.Instance
	// Checks lists what Run looks at, so that a query which cannot run is known
	// before anything is dropped.
	Checks(ctx context.Context) ([]Check, error)
	// Run returns one finding for each check, in the same order.
	Run(ctx context.Context, reader Reader) ([]Finding, error)
}

// Reader is an audit's only way to the warehouse. It is valid during one Run.
type Reader interface {
	// Read runs a read-only query and returns its whole result.
	Read(ctx context.Context, query sqltext.Query) (warehouse.Rows, error)
}

// Check is one question that an audit asks.
type Check struct {
	Name  string        // such as "unique(order_id)"
	Query sqltext.Query // each row that it returns is a violation
}

// Finding is the answer to one check.
type Finding struct {
	Check      string
	Violations int64
	Sample     warehouse.Rows
}
