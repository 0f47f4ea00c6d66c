// Package porttest holds one contract suite a port: [Warehouse], [Source] and
// [Audit]. An adapter that passes its suite, directly and across gRPC, can
// stand in for any other.
//
// A suite takes a harness, which does for it what the port cannot, such as
// writing rows. Every field of a harness is required. A harness reports its own
// failures to the *testing.T that it is given, and cleans up through it.
package porttest

import (
	"context"
	"reflect"
	"testing"
	"time"

	"github.com/streambuild/stb/ports/fault"
)

// patience bounds the wait for something that is bound to happen.
const patience = time.Minute

func must(t *testing.T, what string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", what, err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func wantFault(t *testing.T, what string, err error, code fault.Code) {
	t.Helper()
	if got := fault.CodeOf(err); got != code {
		t.Errorf("%s: got error %v with fault code %d, want code %d", what, err, got, code)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.After(patience)
	for !holds() {
		select {
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func canceled(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}
