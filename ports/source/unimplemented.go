package source

import (
	"context"

	"github.com/streambuild/stb/ports/fault"
)

// Unimplemented gives every optional method of Source a default. A source that
// embeds it still compiles when a later release adds a method.
type Unimplemented struct{}

// Close does nothing.
func (Unimplemented) Close() error { return nil }

// Landing asks for no consumer in the warehouse.
func (Unimplemented) Landing(context.Context, Scope) (Landing, error) { return Landing{}, nil }

// Check finds nothing wrong.
func (Unimplemented) Check(context.Context) error { return nil }

// Offsets gives a fault.Unsupported.
func (Unimplemented) Offsets(context.Context, Scope) ([]Offsets, error) {
	return nil, fault.New(fault.Unsupported, "this source does not report offsets")
}

// Read gives a fault.Unsupported.
func (Unimplemented) Read(context.Context, ReadRequest, func(Batch) error) error {
	return fault.New(fault.Unsupported, "this source cannot be read by stb")
}

// Commit does nothing.
func (Unimplemented) Commit(context.Context, Scope, []Bookmark) error { return nil }
