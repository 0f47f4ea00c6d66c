package client

import (
	"context"

	"google.golang.org/grpc"

	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// Source returns the source plugin that supervisor runs.
func Source(supervisor Supervisor) plugin.Plugin[source.Source] {
	return newPlugin(supervisor, pb.NewSourceServiceClient, func(i *instance[pb.SourceServiceClient]) source.Source {
		return remoteSource{i}
	})
}

type remoteSource struct {
	*instance[pb.SourceServiceClient]
}

func (s remoteSource) Landing(ctx context.Context, scope source.Scope) (source.Landing, error) {
	r, err := ask(ctx, s.instance, func(ctx context.Context, c pb.SourceServiceClient, handle uint64) (*pb.LandingResponse, error) {
		return c.Landing(ctx, &pb.LandingRequest{Instance: handle, Scope: wire.EncodeScope(scope)})
	})
	landing := wire.DecodeLanding(r.GetLanding())
	if landing.Consumer != nil {
		s.supervisor.Secrets().AddSettings(landing.Consumer.Settings)
	}
	return landing, err
}

func (s remoteSource) Check(ctx context.Context) error {
	_, err := ask(ctx, s.instance, func(ctx context.Context, c pb.SourceServiceClient, handle uint64) (*pb.CheckResponse, error) {
		return c.Check(ctx, &pb.CheckRequest{Instance: handle})
	})
	return err
}

func (s remoteSource) Offsets(ctx context.Context, scope source.Scope) ([]source.Offsets, error) {
	r, err := ask(ctx, s.instance, func(ctx context.Context, c pb.SourceServiceClient, handle uint64) (*pb.OffsetsResponse, error) {
		return c.Offsets(ctx, &pb.OffsetsRequest{Instance: handle, Scope: wire.EncodeScope(scope)})
	})
	return wire.Each(r.GetPartitions(), wire.DecodeOffsets), err
}

func (s remoteSource) Read(ctx context.Context, request source.ReadRequest, emit func(source.Batch) error) error {
	open := func(ctx context.Context, c pb.SourceServiceClient, handle uint64) (grpc.ServerStreamingClient[pb.ReadResponse], error) {
		return c.Read(ctx, &pb.ReadRequest{Instance: handle, Reading: wire.EncodeReading(request)})
	}
	return relay(ctx, s.instance, open, func(m *pb.ReadResponse) error {
		if err := wire.CheckRecords(m.GetBatch().GetRecords()); err != nil {
			return err
		}
		batch := wire.DecodeBatch(m.GetBatch())
		batch.Notice = s.supervisor.Secrets().Redact(batch.Notice)
		return emit(batch)
	})
}

func (s remoteSource) Commit(ctx context.Context, scope source.Scope, landed []source.Bookmark) error {
	_, err := ask(ctx, s.instance, func(ctx context.Context, c pb.SourceServiceClient, handle uint64) (*pb.CommitResponse, error) {
		return c.Commit(ctx, &pb.CommitRequest{Instance: handle, Scope: wire.EncodeScope(scope), Landed: wire.Each(landed, wire.EncodeBookmark)})
	})
	return err
}
