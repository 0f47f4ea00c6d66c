package server

import (
	"context"

	"google.golang.org/grpc"

	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// Warehouse is the Port of warehouse plugins.
func Warehouse(registrar grpc.ServiceRegistrar, s *Server[warehouse.Warehouse]) {
	pb.RegisterWarehouseServiceServer(registrar, warehouseService{server: s})
}

type warehouseService struct {
	pb.UnimplementedWarehouseServiceServer
	server *Server[warehouse.Warehouse]
}

func (s warehouseService) Snapshot(ctx context.Context, r *pb.SnapshotRequest) (*pb.SnapshotResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.SnapshotResponse, error) {
		snapshot, err := w.Snapshot(ctx, string(r.GetDatabase()), wire.Each(r.GetAlso(), wire.DecodeName))
		return &pb.SnapshotResponse{Snapshot: wire.EncodeSnapshot(snapshot)}, err
	})
}

func (s warehouseService) DescribeQuery(ctx context.Context, r *pb.DescribeQueryRequest) (*pb.DescribeQueryResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.DescribeQueryResponse, error) {
		columns, err := w.Describe(ctx, string(r.GetDatabase()),
			wire.DecodeQuery(r.GetQuery()), wire.Each(r.GetStandIns(), wire.DecodeTable))
		return &pb.DescribeQueryResponse{Columns: wire.Each(columns, wire.EncodeColumn)}, err
	})
}

func (s warehouseService) CheckTable(ctx context.Context, r *pb.CheckTableRequest) (*pb.CheckTableResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.CheckTableResponse, error) {
		return &pb.CheckTableResponse{}, w.Check(ctx, wire.DecodeTable(r.GetTable()),
			wire.Each(r.GetFrom(), wire.DecodeColumn), wire.Each(r.GetReplay(), wire.DecodeSetting))
	})
}

func (s warehouseService) Survey(ctx context.Context, r *pb.SurveyRequest) (*pb.SurveyResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.SurveyResponse, error) {
		survey, err := w.Survey(ctx, wire.DecodeInput(r.GetInput()), wire.DecodeTime(r.GetSince()))
		return &pb.SurveyResponse{Survey: wire.EncodeSurvey(survey)}, err
	})
}

func (s warehouseService) Divide(ctx context.Context, r *pb.DivideRequest) (*pb.DivideResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.DivideResponse, error) {
		history, err := w.Divide(ctx, wire.DecodeBoundary(r.GetBoundary()), wire.DecodeTime(r.GetSince()), r.GetSliceRows())
		return &pb.DivideResponse{History: wire.EncodeHistory(history)}, err
	})
}

func (s warehouseService) CountSettled(ctx context.Context, r *pb.CountSettledRequest) (*pb.CountSettledResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.CountSettledResponse, error) {
		rows, err := w.CountSettled(ctx, wire.DecodeBoundary(r.GetBoundary()))
		return &pb.CountSettledResponse{Rows: rows}, err
	})
}

func (s warehouseService) CountUncertain(ctx context.Context, r *pb.CountUncertainRequest) (*pb.CountUncertainResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.CountUncertainResponse, error) {
		rows, err := w.CountUncertain(ctx, wire.DecodeBoundary(r.GetBoundary()))
		return &pb.CountUncertainResponse{Rows: rows}, err
	})
}

func (s warehouseService) Claim(ctx context.Context, r *pb.ClaimRequest) (*pb.ClaimResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.ClaimResponse, error) {
		return &pb.ClaimResponse{}, w.Claim(ctx, string(r.GetDatabase()), wire.DecodeOwner(r.GetOwner()))
	})
}

func (s warehouseService) Holder(ctx context.Context, r *pb.HolderRequest) (*pb.HolderResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.HolderResponse, error) {
		owner, err := w.Holder(ctx, string(r.GetDatabase()))
		return &pb.HolderResponse{Owner: wire.EncodeOptional(owner, wire.EncodeOwner)}, err
	})
}

func (s warehouseService) Release(ctx context.Context, r *pb.ReleaseRequest) (*pb.ReleaseResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.ReleaseResponse, error) {
		return &pb.ReleaseResponse{}, w.Release(ctx, string(r.GetDatabase()), string(r.GetOwner()))
	})
}

func (s warehouseService) Halt(ctx context.Context, r *pb.HaltRequest) (*pb.HaltResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.HaltResponse, error) {
		return &pb.HaltResponse{}, w.Halt(ctx, string(r.GetOwner()))
	})
}

func (s warehouseService) Recall(ctx context.Context, r *pb.RecallRequest) (*pb.RecallResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.RecallResponse, error) {
		entries, err := w.Recall(ctx, string(r.GetDatabase()))
		return &pb.RecallResponse{Entries: wire.Each(entries, wire.EncodeAppliedSQL)}, err
	})
}

func (s warehouseService) Remember(ctx context.Context, r *pb.RememberRequest) (*pb.RememberResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (*pb.RememberResponse, error) {
		return &pb.RememberResponse{}, w.Remember(ctx, string(r.GetDatabase()), wire.Each(r.GetEntries(), wire.DecodeAppliedSQL))
	})
}

func (s warehouseService) Render(ctx context.Context, r *pb.RenderRequest) (*pb.RenderResponse, error) {
	return answer(s.server, r, func(w warehouse.Warehouse) (_ *pb.RenderResponse, err error) {
		ops := make([]warehouse.Op, len(r.GetOps()))
		for i, op := range r.GetOps() {
			if ops[i], err = wire.DecodeOp(op); err != nil {
				return nil, err
			}
		}
		statements, err := w.Render(ctx, ops)
		return &pb.RenderResponse{Ops: wire.Each(statements, wire.EncodeStatements)}, err
	})
}

func (s warehouseService) Execute(r *pb.ExecuteRequest, stream pb.WarehouseService_ExecuteServer) error {
	w, err := s.server.instance(r)
	if err != nil {
		return err
	}
	op, err := wire.DecodeOp(r.GetOp())
	if err != nil {
		return err
	}
	var total warehouse.Progress
	relayProgress(stream, func(report func(warehouse.Progress)) {
		total, err = w.Execute(stream.Context(), string(r.GetOwner()), op, report)
	})
	if sendErr := stream.Send(&pb.ExecuteResponse{Progress: wire.EncodeProgress(total), Result: true}); err == nil {
		return sendErr
	}
	return err
}

func (s warehouseService) Query(r *pb.QueryRequest, stream pb.WarehouseService_QueryServer) error {
	w, err := s.server.instance(r)
	if err != nil {
		return err
	}
	ctx := stream.Context()
	return w.Query(ctx, string(r.GetDatabase()), wire.DecodeQuery(r.GetQuery()), func(batch warehouse.Rows) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return stream.Send(&pb.QueryResponse{Batch: wire.EncodeRows(batch)})
	})
}

func (s warehouseService) Ownerships(ctx context.Context, r *pb.OwnershipsRequest) (*pb.OwnershipsResponse, error) {
	return answer(s.server, r, func(port warehouse.Warehouse) (*pb.OwnershipsResponse, error) {
		entries, err := port.Ownerships(ctx, string(r.GetDatabase()))
		return &pb.OwnershipsResponse{Entries: wire.Each(entries, wire.EncodeOwnership)}, err
	})
}

func (s warehouseService) Own(ctx context.Context, r *pb.OwnRequest) (*pb.OwnResponse, error) {
	return answer(s.server, r, func(port warehouse.Warehouse) (*pb.OwnResponse, error) {
		return &pb.OwnResponse{}, port.Own(ctx, string(r.GetDatabase()), wire.Each(r.GetEntries(), wire.DecodeOwnership))
	})
}

func (s warehouseService) Bookmarks(ctx context.Context, r *pb.BookmarksRequest) (*pb.BookmarksResponse, error) {
	return answer(s.server, r, func(port warehouse.Warehouse) (*pb.BookmarksResponse, error) {
		bookmarks, err := port.Bookmarks(ctx, wire.DecodeName(r.GetLanding()))
		return &pb.BookmarksResponse{Bookmarks: wire.Each(bookmarks, wire.EncodeBookmark)}, err
	})
}

func (s warehouseService) Land(ctx context.Context, r *pb.LandRequest) (*pb.LandResponse, error) {
	return answer(s.server, r, func(port warehouse.Warehouse) (*pb.LandResponse, error) {
		return &pb.LandResponse{}, port.Land(ctx, wire.DecodeName(r.GetLanding()), wire.DecodeDelivery(r.GetDelivery()))
	})
}
