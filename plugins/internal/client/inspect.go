package client

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

func (w remoteWarehouse) Vitals(ctx context.Context, database string) (warehouse.Vitals, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.VitalsResponse, error) {
		return c.Vitals(ctx, &pb.VitalsRequest{Instance: handle, Database: []byte(database)})
	})
	return wire.DecodeVitals(r.GetVitals()), err
}

func (w remoteWarehouse) Gauge(ctx context.Context, input warehouse.Input, window time.Duration) (warehouse.Gauge, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.GaugeResponse, error) {
		return c.Gauge(ctx, &pb.GaugeRequest{Instance: handle, Input: wire.EncodeInput(input), Window: durationpb.New(window)})
	})
	return wire.DecodeGauge(r.GetGauge()), err
}

func (w remoteWarehouse) CountExpired(ctx context.Context, table warehouse.Name, ttl string) (int64, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.CountExpiredResponse, error) {
		return c.CountExpired(ctx, &pb.CountExpiredRequest{Instance: handle, Table: wire.EncodeName(table), Ttl: []byte(ttl)})
	})
	return r.GetRows(), err
}

func (w remoteWarehouse) Peek(ctx context.Context, peek warehouse.Peek) (warehouse.Rows, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.PeekResponse, error) {
		return c.Peek(ctx, &pb.PeekRequest{Instance: handle, Peek: wire.EncodePeek(peek)})
	})
	return wire.DecodeRows(r.GetRows()), err
}

func (w remoteWarehouse) Compare(ctx context.Context, comparison warehouse.Comparison) (warehouse.Difference, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.CompareResponse, error) {
		return c.Compare(ctx, &pb.CompareRequest{Instance: handle, Comparison: wire.EncodeComparison(comparison)})
	})
	return wire.DecodeDifference(r.GetDifference()), err
}

func (w remoteWarehouse) Definitions(ctx context.Context, database string) ([]warehouse.Definition, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.DefinitionsResponse, error) {
		return c.Definitions(ctx, &pb.DefinitionsRequest{Instance: handle, Database: []byte(database)})
	})
	return wire.Each(r.GetDefinitions(), wire.DecodeDefinition), err
}
