package client_test

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	"github.com/streambuild/stb/plugins/internal/client"
	"github.com/streambuild/stb/plugins/internal/redact"
	"github.com/streambuild/stb/plugins/internal/server"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
)

// loopback supervises a plugin that is served over gRPC in this process.
type loopback struct{ conn *client.Conn }

func (l loopback) Conn(context.Context) (*client.Conn, error) { return l.conn, nil }
func (l loopback) Secrets() *redact.Secrets                   { return l.conn.Secrets }
func (loopback) Alive() bool                                  { return true }
func (loopback) Lost() error                                  { return fault.New(fault.Unreachable, "the loopback broke") }

func serve[T plugin.Instance](t *testing.T, p plugin.Plugin[T], port server.Port[T]) loopback {
	t.Helper()
	listener := bufconn.Listen(1 << 16)
	s := server.New("stb-test", p, port, hclog.NewNullLogger()).GRPC(nil)
	go func() { _ = s.Serve(listener) }()
	t.Cleanup(s.Stop)

	conn, err := grpc.NewClient("passthrough:plugin", append(client.DialOptions(),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }),
	)...)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return loopback{&client.Conn{
		Program: "stb-test", GRPC: conn, Process: loopback{}, Secrets: new(redact.Secrets), CancelTimeout: time.Minute,
	}}
}

// fixed is a plugin whose every instance is the same.
type fixed[T plugin.Instance] struct{ instance T }

func (fixed[T]) Identify(context.Context) (plugin.Identity, error)     { return plugin.Identity{}, nil }
func (fixed[T]) Describe(context.Context) (plugin.Schema, error)       { return plugin.Schema{}, nil }
func (f fixed[T]) Configure(context.Context, plugin.Config) (T, error) { return f.instance, nil }

func configure[T plugin.Instance](t *testing.T, p plugin.Plugin[T]) T {
	t.Helper()
	instance, err := p.Configure(t.Context(), plugin.Config{})
	must(t, err)
	return instance
}
