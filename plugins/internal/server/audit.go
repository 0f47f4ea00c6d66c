package server

import (
	"context"
	"sync"

	"google.golang.org/grpc"

	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// Audit is the Port of audit plugins.
func Audit(registrar grpc.ServiceRegistrar, s *Server[audit.Audit]) {
	pb.RegisterAuditServiceServer(registrar, auditService{server: s})
}

type auditService struct {
	pb.UnimplementedAuditServiceServer
	server *Server[audit.Audit]
}

func (s auditService) Checks(ctx context.Context, r *pb.ChecksRequest) (*pb.ChecksResponse, error) {
	return answer(s.server, r, func(a audit.Audit) (*pb.ChecksResponse, error) {
		checks, err := a.Checks(ctx)
		return &pb.ChecksResponse{Checks: wire.Each(checks, wire.EncodeCheck)}, err
	})
}

func (s auditService) Run(stream pb.AuditService_RunServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	a, err := s.server.instance(first)
	if err != nil {
		return err
	}
	reader := &hostReader{stream: stream, waiting: make(map[uint64]chan *pb.ReadResult)}
	go reader.deliver()
	findings, err := a.Run(stream.Context(), reader)
	if err != nil {
		return err
	}
	return reader.send(&pb.RunResponse{Message: &pb.RunResponse_Findings{
		Findings: &pb.Findings{Findings: wire.Each(findings, wire.EncodeFinding)},
	}})
}

// hostReader is an audit.Reader that has the host run each query.
type hostReader struct {
	stream  pb.AuditService_RunServer
	sending sync.Mutex

	mu      sync.Mutex
	waiting map[uint64]chan *pb.ReadResult
	lastID  uint64
}

func (r *hostReader) Read(ctx context.Context, query sqltext.Query) (warehouse.Rows, error) {
	id, answered := r.expect()
	read := &pb.Read{Id: id, Query: wire.EncodeQuery(query)}
	if err := r.send(&pb.RunResponse{Message: &pb.RunResponse_Read{Read: read}}); err != nil {
		return warehouse.Rows{}, fault.New(fault.Unreachable, "the audit's run is over: %v", err)
	}
	select {
	case result := <-answered:
		if failure := result.GetFailure(); failure != nil {
			return warehouse.Rows{}, wire.DecodeError(failure)
		}
		return wire.DecodeRows(result.GetRows()), nil
	case <-ctx.Done():
		return warehouse.Rows{}, ctx.Err()
	case <-r.stream.Context().Done():
		return warehouse.Rows{}, r.stream.Context().Err()
	}
}

func (r *hostReader) expect() (id uint64, answered <-chan *pb.ReadResult) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastID++
	r.waiting[r.lastID] = make(chan *pb.ReadResult, 1)
	return r.lastID, r.waiting[r.lastID]
}

func (r *hostReader) send(m *pb.RunResponse) error {
	r.sending.Lock()
	defer r.sending.Unlock()
	return r.stream.Send(m)
}

// deliver hands each result to its Read, until the stream ends.
func (r *hostReader) deliver() {
	for {
		m, err := r.stream.Recv()
		if err != nil {
			return
		}
		result := m.GetResult()
		r.mu.Lock()
		if answered, ok := r.waiting[result.GetId()]; ok {
			answered <- result
			delete(r.waiting, result.GetId())
		}
		r.mu.Unlock()
	}
}
