package server

import (
	"context"
	"runtime/debug"
	"sync"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/fault"
)

// calls gives every call of the protocol what they all need: a logger, a way to
// be cancelled, and errors that survive the crossing.
type calls struct {
	program string
	logger  hclog.Logger
	active  sync.WaitGroup

	mu       sync.Mutex
	running  map[string]context.CancelFunc
	draining bool
}

func newCalls(program string, logger hclog.Logger) *calls {
	return &calls{program: program, logger: logger, running: make(map[string]context.CancelFunc)}
}

func (c *calls) unary(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (response any, err error) {
	err = c.intercept(ctx, func(ctx context.Context) (err error) {
		response, err = handle(ctx, request)
		return err
	})
	return response, err
}

func (c *calls) stream(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	return c.intercept(stream.Context(), func(ctx context.Context) error {
		return handle(service, scopedStream{stream, ctx})
	})
}

// scopedStream stays open after its context is cancelled, for the final answer.
type scopedStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s scopedStream) Context() context.Context { return s.ctx }

func (c *calls) intercept(ctx context.Context, handle func(context.Context) error) error {
	ids := metadata.ValueFromIncomingContext(ctx, wire.CallKey)
	if len(ids) == 0 {
		return handle(ctx) // one of go-plugin's own services
	}
	if err := c.run(ctx, ids[0], handle); err != nil {
		return wire.Status(err)
	}
	return nil
}

func (c *calls) run(ctx context.Context, id string, handle func(context.Context) error) (err error) {
	ctx, cancel := context.WithCancel(hclog.WithContext(ctx, c.logger))
	defer cancel()
	if !c.begin(id, cancel) {
		return fault.New(fault.Unreachable, "plugin %s is shutting down", c.program)
	}
	defer c.end(id)
	defer func() {
		if cause := recover(); cause != nil {
			c.logger.Debug("a call panicked", "cause", cause, "stack", string(debug.Stack()))
			err = fault.New(fault.Unknown, "plugin %s panicked: %v", c.program, cause)
		}
	}()
	return handle(ctx)
}

func (c *calls) begin(id string, cancel context.CancelFunc) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.draining {
		return false
	}
	c.running[id] = cancel
	c.active.Add(1)
	return true
}

func (c *calls) end(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.running, id)
	c.active.Done()
}

func (c *calls) cancel(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	cancel, found := c.running[id]
	if found {
		cancel()
	}
	return found
}

// drain refuses new calls, cancels the others, and waits for them until ctx ends.
func (c *calls) drain(ctx context.Context) {
	c.mu.Lock()
	c.draining = true
	for _, cancel := range c.running {
		cancel()
	}
	c.mu.Unlock()

	idle := make(chan struct{})
	go func() {
		c.active.Wait()
		close(idle)
	}()
	select {
	case <-idle:
	case <-ctx.Done():
	}
}
