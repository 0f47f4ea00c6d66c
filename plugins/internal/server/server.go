// Package server is the plugin's side of the protocol: it serves a port's
// adapter over gRPC. It knows nothing of processes.
package server

import (
	"context"
	"sync"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"

	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// Server serves one plugin and all of its instances.
type Server[T plugin.Instance] struct {
	pb.UnimplementedPluginServiceServer
	plugin plugin.Plugin[T]
	port   Port[T]
	calls  *calls

	mu         sync.Mutex
	instances  map[uint64]T
	lastHandle uint64
}

// Port registers the service of one kind of plugin.
type Port[T plugin.Instance] func(grpc.ServiceRegistrar, *Server[T])

// New returns a server for p. Calls find logger in their context, and its
// errors name program.
func New[T plugin.Instance](program string, p plugin.Plugin[T], port Port[T], logger hclog.Logger) *Server[T] {
	return &Server[T]{plugin: p, port: port, calls: newCalls(program, logger), instances: make(map[uint64]T)}
}

// GRPC returns a gRPC server that has the plugin's services.
func (s *Server[T]) GRPC(options []grpc.ServerOption) *grpc.Server {
	server := grpc.NewServer(append(options,
		grpc.MaxRecvMsgSize(wire.MaxMessageBytes),
		grpc.UnaryInterceptor(s.calls.unary),
		grpc.StreamInterceptor(s.calls.stream),
	)...)
	pb.RegisterPluginServiceServer(server, s)
	s.port(server, s)
	return server
}

// Shutdown cancels every call, waits for them until ctx ends, and closes every
// instance.
func (s *Server[T]) Shutdown(ctx context.Context) {
	s.calls.drain(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, instance := range s.instances {
		if err := instance.Close(); err != nil {
			s.calls.logger.Warn("an instance did not close", "error", err)
		}
	}
	clear(s.instances)
}

// Identify implements the plugin service.
func (s *Server[T]) Identify(ctx context.Context, _ *pb.IdentifyRequest) (*pb.IdentifyResponse, error) {
	identity, err := s.plugin.Identify(ctx)
	return wire.EncodeIdentity(identity), err
}

// Describe implements the plugin service.
func (s *Server[T]) Describe(ctx context.Context, _ *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	schema, err := s.plugin.Describe(ctx)
	return &pb.DescribeResponse{Schema: wire.EncodeSchema(schema)}, err
}

// Configure implements the plugin service.
func (s *Server[T]) Configure(ctx context.Context, r *pb.ConfigureRequest) (*pb.ConfigureResponse, error) {
	instance, err := s.plugin.Configure(ctx, wire.DecodeConfig(r.GetConfig()))
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastHandle++
	s.instances[s.lastHandle] = instance
	return &pb.ConfigureResponse{Instance: s.lastHandle}, nil
}

// Close implements the plugin service.
func (s *Server[T]) Close(_ context.Context, r *pb.CloseRequest) (*pb.CloseResponse, error) {
	s.mu.Lock()
	instance, open := s.instances[r.GetInstance()]
	delete(s.instances, r.GetInstance())
	s.mu.Unlock()
	if !open {
		return &pb.CloseResponse{}, nil
	}
	return &pb.CloseResponse{}, instance.Close()
}

// Cancel implements the plugin service.
func (s *Server[T]) Cancel(_ context.Context, r *pb.CancelRequest) (*pb.CancelResponse, error) {
	return &pb.CancelResponse{Found: s.calls.cancel(r.GetCall())}, nil
}

// addressed is a request to one instance.
type addressed interface{ GetInstance() uint64 }

func (s *Server[T]) instance(r addressed) (T, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	instance, open := s.instances[r.GetInstance()]
	if !open {
		return instance, fault.New(fault.Invalid, "plugin %s was called on an instance that is closed", s.calls.program)
	}
	return instance, nil
}

// answer lets the instance that r names make the response.
func answer[T plugin.Instance, Response any](s *Server[T], r addressed, respond func(T) (*Response, error)) (*Response, error) {
	instance, err := s.instance(r)
	if err != nil {
		return nil, err
	}
	return respond(instance)
}
