package client_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/streambuild/stb/plugins/internal/client"
	"github.com/streambuild/stb/plugins/internal/server"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// scripted is a warehouse whose calls all run one function. What that yields is
// progress to Execute and a batch to Query.
type scripted struct {
	warehouse.Warehouse
	run func(ctx context.Context, yield func() error) error
}

var huge = strings.Repeat("\xff", 5<<20)

func (s scripted) Halt(ctx context.Context, _ string) error {
	return s.run(ctx, func() error { return nil })
}

func (s scripted) Execute(ctx context.Context, _ string, _ warehouse.Op, progress func(warehouse.Progress)) (warehouse.Progress, error) {
	var total warehouse.Progress
	err := s.run(ctx, func() error {
		total.Rows++
		progress(total)
		return nil
	})
	return total, err
}

func (s scripted) Query(ctx context.Context, _ string, query sqltext.Query, emit func(warehouse.Rows) error) error {
	return s.run(ctx, func() error { return emit(warehouse.Rows{Values: [][]warehouse.Cell{{{Text: query.String()}}}}) })
}

func remote(t *testing.T, run func(context.Context, func() error) error) (warehouse.Warehouse, *client.Conn) {
	l := serve(t, fixed[warehouse.Warehouse]{scripted{run: run}}, server.Warehouse)
	return configure(t, client.Warehouse(l)), l.conn
}

func TestCancelledCallWaitsForCleanUp(t *testing.T) {
	for name, call := range map[string]func(context.Context, warehouse.Warehouse) error{
		"Halt": func(ctx context.Context, w warehouse.Warehouse) error { return w.Halt(ctx, "") },
		"Execute": func(ctx context.Context, w warehouse.Warehouse) error {
			_, err := w.Execute(ctx, "", warehouse.Drain{}, nil)
			return err
		},
		"Query": func(ctx context.Context, w warehouse.Warehouse) error {
			return w.Query(ctx, "", nil, func(warehouse.Rows) error { return nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			w, _ := remote(t, func(ctx context.Context, _ func() error) error {
				if _, ok := ctx.Deadline(); ok {
					t.Error("the deadline reached the plugin")
				}
				cancel()
				<-ctx.Done()
				return errors.Join(errors.New("cleaned up"), ctx.Err())
			})
			if err := call(ctx, w); !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "cleaned up") {
				t.Errorf("got %v, want the adapter's own answer to the cancellation", err)
			}
		})
	}
}

// Short deadlines end before, while and after the call arrives.
func TestDeadlineEndsACallWheneverItComes(t *testing.T) {
	w, _ := remote(t, func(ctx context.Context, _ func() error) error {
		<-ctx.Done()
		return ctx.Err()
	})
	for i := range 50 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i*i)*time.Microsecond)
		err := w.Halt(ctx, "")
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || fault.CodeOf(err) != fault.Unknown {
			t.Fatalf("got %v, want the deadline's error", err)
		}
	}
}

func TestCleanUpIsBounded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w, conn := remote(t, func(context.Context, func() error) error {
		cancel()
		<-t.Context().Done()
		return nil
	})
	conn.CancelTimeout = time.Millisecond
	err := w.Halt(ctx, "")
	if !errors.Is(err, context.Canceled) || fault.CodeOf(err) != fault.Unreachable || !strings.Contains(err.Error(), "stb-test") {
		t.Errorf("got %v, want a cancellation that names the plugin as unreachable", err)
	}
}

func TestSlowHostDoesNotBlockProgress(t *testing.T) {
	const reports = 200_000
	reported := make(chan struct{})
	w, _ := remote(t, func(_ context.Context, yield func() error) error {
		defer close(reported)
		for range reports {
			_ = yield()
		}
		return fault.New(fault.Rejected, "out of memory")
	})
	var last warehouse.Progress
	total, err := w.Execute(t.Context(), "", warehouse.Drain{}, func(p warehouse.Progress) {
		<-reported
		last = p
	})
	if fault.CodeOf(err) != fault.Rejected || total.Rows != reports || last != total {
		t.Errorf("got %v with total %v after progress %v, want a rejection after %d rows", err, total, last, reports)
	}
}

func TestErrorFromEmitStopsTheQuery(t *testing.T) {
	var ended atomic.Bool
	w, _ := remote(t, func(_ context.Context, yield func() error) (err error) {
		defer ended.Store(true)
		for err == nil {
			err = yield()
		}
		return err
	})
	enough, batches := errors.New("enough"), 0
	err := w.Query(t.Context(), "", nil, func(warehouse.Rows) error {
		batches++
		return enough
	})
	if !errors.Is(err, enough) || batches != 1 || !ended.Load() {
		t.Errorf("got %v after %d batches; the query has ended: %t", err, batches, ended.Load())
	}
}

func TestRequestsResponsesAndErrorsMayExceedFourMiB(t *testing.T) {
	w, _ := remote(t, func(_ context.Context, yield func() error) error {
		return errors.Join(yield(), fault.New(fault.Rejected, "%s", huge))
	})
	var echo string
	err := w.Query(t.Context(), "", sqltext.Text(huge), func(rows warehouse.Rows) error {
		echo = rows.Values[0][0].Text
		return nil
	})
	if echo != huge || fault.CodeOf(err) != fault.Rejected || err.Error() != huge {
		t.Errorf("got %d bytes and the error %.200v", len(echo), err)
	}
}

func TestPanicIsThePluginsError(t *testing.T) {
	w, _ := remote(t, func(context.Context, func() error) error { panic("oops") })
	_, streamed := w.Execute(t.Context(), "", warehouse.Drain{}, nil)
	for _, err := range []error{streamed, w.Halt(t.Context(), "")} {
		if err == nil || err.Error() != "plugin stb-test panicked: oops" {
			t.Errorf("got %v", err)
		}
	}
}
