// Package client is the host's side of the protocol: it implements each port by
// calling a plugin over gRPC. Starting and stopping processes is left to a
// Supervisor.
package client

import (
	"context"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"

	"github.com/streambuild/stb/plugins/internal/redact"
	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/plugin"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// Supervisor keeps one plugin available.
type Supervisor interface {
	// Conn returns the connection to the plugin. After a crash it is a new one.
	Conn(ctx context.Context) (*Conn, error)
	// Secrets returns the set that the plugin's configurations are added to.
	Secrets() *redact.Secrets
}

// DialOptions returns the options that a connection to a plugin needs.
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(wire.MaxMessageBytes)),
		// Left to itself, gRPC widens the window until it holds 16 MiB of a stream that is waiting.
		grpc.WithStaticStreamWindowSize(2 << 20),
		grpc.WithStaticConnWindowSize(4 << 20),
		grpc.WithMaxHeaderListSize(wire.MaxMessageBytes), // errors travel in trailers
		grpc.WithDisableRetry(),
	}
}

// remotePlugin makes instances of port T that call a gRPC client of type Service.
type remotePlugin[T plugin.Instance, Service any] struct {
	supervisor Supervisor
	service    func(grpc.ClientConnInterface) Service
	port       func(*instance[Service]) T
	schema     atomic.Pointer[plugin.Schema]
}

func newPlugin[T plugin.Instance, Service any](
	supervisor Supervisor, service func(grpc.ClientConnInterface) Service, port func(*instance[Service]) T,
) plugin.Plugin[T] {
	return &remotePlugin[T, Service]{supervisor: supervisor, service: service, port: port}
}

func (p *remotePlugin[T, Service]) Identify(ctx context.Context) (plugin.Identity, error) {
	conn, err := p.supervisor.Conn(ctx)
	if err != nil {
		return plugin.Identity{}, err
	}
	return conn.Identify(ctx)
}

func (p *remotePlugin[T, Service]) Describe(ctx context.Context) (plugin.Schema, error) {
	if schema := p.schema.Load(); schema != nil {
		return *schema, nil
	}
	conn, err := p.supervisor.Conn(ctx)
	if err != nil {
		return plugin.Schema{}, err
	}
	schema, err := conn.describe(ctx)
	if err == nil {
		p.schema.Store(&schema)
	}
	return schema, err
}

func (p *remotePlugin[T, Service]) Configure(ctx context.Context, config plugin.Config) (T, error) {
	var none T
	schema, err := p.Describe(ctx)
	if err != nil {
		return none, err
	}
	p.supervisor.Secrets().AddConfig(schema, config)
	i := &instance[Service]{supervisor: p.supervisor, service: p.service, config: wire.EncodeConfig(config)}
	if _, _, err := i.attach(ctx); err != nil {
		return none, err
	}
	return p.port(i), nil
}

// instance is a configured port. It keeps its configuration, so that it can
// carry on in a new process after a crash.
type instance[Service any] struct {
	supervisor Supervisor
	service    func(grpc.ClientConnInterface) Service
	config     *pb.Config

	mu     sync.Mutex
	conn   *Conn // on which handle is valid
	handle uint64
	closed bool
}

// attach returns the live connection and the instance's handle on it.
func (i *instance[Service]) attach(ctx context.Context) (*Conn, uint64, error) {
	conn, err := i.supervisor.Conn(ctx)
	if err != nil {
		return nil, 0, err
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.closed {
		return nil, 0, conn.closedInstance()
	}
	if conn != i.conn {
		handle, err := conn.configure(ctx, i.config)
		if err != nil {
			return nil, 0, err
		}
		i.conn, i.handle = conn, handle
	}
	return conn, i.handle, nil
}

// call runs one call of the port, and never repeats it.
func (i *instance[Service]) call(ctx context.Context, do func(context.Context, Service, uint64) error) error {
	conn, handle, err := i.attach(ctx)
	if err != nil {
		return err
	}
	return conn.call(ctx, func(ctx context.Context) error { return do(ctx, i.service(conn.GRPC), handle) })
}

// ask is call for a method with one response.
func ask[Service, Response any](
	ctx context.Context, i *instance[Service], do func(context.Context, Service, uint64) (*Response, error),
) (response *Response, err error) {
	err = i.call(ctx, func(ctx context.Context, service Service, handle uint64) (err error) {
		response, err = do(ctx, service, handle)
		return err
	})
	return response, err
}

// Close starts no process: an instance ends with the one that held it.
func (i *instance[Service]) Close() error {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.closed {
		return nil
	}
	i.closed = true
	if !i.conn.Process.Alive() {
		return nil
	}
	return i.conn.close(i.handle)
}
