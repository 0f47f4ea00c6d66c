package server

import (
	"context"

	"google.golang.org/grpc"

	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/source"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// Source is the Port of source plugins.
func Source(registrar grpc.ServiceRegistrar, s *Server[source.Source]) {
	pb.RegisterSourceServiceServer(registrar, sourceService{server: s})
}

type sourceService struct {
	pb.UnimplementedSourceServiceServer
	server *Server[source.Source]
}

func (s sourceService) Landing(ctx context.Context, r *pb.LandingRequest) (*pb.LandingResponse, error) {
	return answer(s.server, r, func(src source.Source) (*pb.LandingResponse, error) {
		landing, err := src.Landing(ctx, wire.DecodeScope(r.GetScope()))
		return &pb.LandingResponse{Landing: wire.EncodeLanding(landing)}, err
	})
}

func (s sourceService) Check(ctx context.Context, r *pb.CheckRequest) (*pb.CheckResponse, error) {
	return answer(s.server, r, func(src source.Source) (*pb.CheckResponse, error) {
		return &pb.CheckResponse{}, src.Check(ctx)
	})
}

func (s sourceService) Offsets(ctx context.Context, r *pb.OffsetsRequest) (*pb.OffsetsResponse, error) {
	return answer(s.server, r, func(src source.Source) (*pb.OffsetsResponse, error) {
		offsets, err := src.Offsets(ctx, wire.DecodeScope(r.GetScope()))
		return &pb.OffsetsResponse{Partitions: wire.Each(offsets, wire.EncodeOffsets)}, err
	})
}

func (s sourceService) Read(r *pb.ReadRequest, stream pb.SourceService_ReadServer) error {
	src, err := s.server.instance(r)
	if err != nil {
		return err
	}
	ctx := stream.Context()
	return src.Read(ctx, wire.DecodeReading(r.GetReading()), func(batch source.Batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return stream.Send(&pb.ReadResponse{Batch: wire.EncodeBatch(batch)})
	})
}

func (s sourceService) Commit(ctx context.Context, r *pb.CommitRequest) (*pb.CommitResponse, error) {
	return answer(s.server, r, func(port source.Source) (*pb.CommitResponse, error) {
		return &pb.CommitResponse{}, port.Commit(ctx, wire.DecodeScope(r.GetScope()), wire.Each(r.GetLanded(), wire.DecodeBookmark))
	})
}
