package memory

import (
	"context"
	"slices"

	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/warehouse"
)

// Call is a call to any method but Close of a warehouse, source, audit or store.
type Call struct {
	Port   plugin.Kind
	Method string       // such as "Snapshot" or "Execute"
	Op     warehouse.Op // of Execute
}

// Failure makes a call return Err. The zero Failure lets the call be.
type Failure struct {
	Err  error
	When Moment
}

// Moment says how much of a failing call takes effect.
type Moment int

const (
	// Before fails a call that has done nothing.
	Before Moment = iota
	// Midway fails a Replay that has written the first half of its rows,
	// rounded up. For any other call it is the same as After.
	Midway
	// After fails a call that has done everything, as when its answer is lost.
	After
)

// Intercept has interceptor run before every [Call], in place of any earlier
// one; nil removes it. It runs on the caller's goroutine with no lock held, so
// it may use the world, block, or cancel the call's context.
func (w *World) Intercept(interceptor func(Call) Failure) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.interceptor = interceptor
}

// Calls returns the calls made so far, failed ones included, in order.
func (w *World) Calls() []Call {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.calls)
}

// intercept logs a call and decides whether it is to fail.
func (w *World) intercept(ctx context.Context, call Call) Failure {
	w.mu.Lock()
	w.calls = append(w.calls, call)
	interceptor := w.interceptor
	w.mu.Unlock()

	if interceptor != nil {
		if failure := interceptor(call); failure.Err != nil {
			return failure
		}
	}
	return Failure{Err: ctx.Err()}
}

// perform runs effect as one atomic step, unless failure comes before it.
func (w *World) perform(failure Failure, effect func() error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tick()
	if failure.Err != nil && failure.When == Before {
		return failure.Err
	}
	if err := effect(); failure.Err == nil {
		return err
	}
	return failure.Err
}

// port serves the calls of one kind of instance.
type port struct {
	world *World
	kind  plugin.Kind
}

// Close does nothing: all state belongs to the world.
func (port) Close() error { return nil }

func (p port) do(ctx context.Context, method string, effect func() error) error {
	return p.world.perform(p.world.intercept(ctx, Call{Port: p.kind, Method: method}), effect)
}

// ask is do for a method with a result, which is zero if the call fails.
func ask[T any](ctx context.Context, p port, method string, answer func() (T, error)) (T, error) {
	var result, zero T
	err := p.do(ctx, method, func() (err error) {
		result, err = answer()
		return err
	})
	if err != nil {
		return zero, err
	}
	return result, nil
}
