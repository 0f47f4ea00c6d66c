package server

import (
	"context"

	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

func (s warehouseService) Vitals(ctx context.Context, r *pb.VitalsRequest) (*pb.VitalsResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.VitalsResponse, error) {
		vitals, err := w.Vitals(ctx, string(r.GetDatabase()))
		return &pb.VitalsResponse{Vitals: wire.EncodeVitals(vitals)}, err
	})
}

func (s warehouseService) Gauge(ctx context.Context, r *pb.GaugeRequest) (*pb.GaugeResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.GaugeResponse, error) {
		gauge, err := w.Gauge(ctx, wire.DecodeInput(r.GetInput()), r.GetWindow().AsDuration())
		return &pb.GaugeResponse{Gauge: wire.EncodeGauge(gauge)}, err
	})
}

func (s warehouseService) CountExpired(ctx context.Context, r *pb.CountExpiredRequest) (*pb.CountExpiredResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.CountExpiredResponse, error) {
		rows, err := w.CountExpired(ctx, wire.DecodeName(r.GetTable()), string(r.GetTtl()))
		return &pb.CountExpiredResponse{Rows: rows}, err
	})
}

func (s warehouseService) Peek(ctx context.Context, r *pb.PeekRequest) (*pb.PeekResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.PeekResponse, error) {
		rows, err := w.Peek(ctx, wire.DecodePeek(r.GetPeek()))
		return &pb.PeekResponse{Rows: wire.EncodeRows(rows)}, err
	})
}

func (s warehouseService) Compare(ctx context.Context, r *pb.CompareRequest) (*pb.CompareResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.CompareResponse, error) {
		difference, err := w.Compare(ctx, wire.DecodeComparison(r.GetComparison()))
		return &pb.CompareResponse{Difference: wire.EncodeDifference(difference)}, err
	})
}

func (s warehouseService) Definitions(ctx context.Context, r *pb.DefinitionsRequest) (*pb.DefinitionsResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.DefinitionsResponse, error) {
		definitions, err := w.Definitions(ctx, string(r.GetDatabase()))
		return &pb.DefinitionsResponse{Definitions: wire.Each(definitions, wire.EncodeDefinition)}, err
	})
}
