package client

import (
	"context"
	"time"

	"google.golang.org/grpc"

	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// Warehouse returns the warehouse plugin that supervisor runs.
func Warehouse(supervisor Supervisor) plugin.Plugin[warehouse.Warehouse] {
	return newPlugin(supervisor, pb.NewWarehouseServiceClient, func(i *instance[pb.WarehouseServiceClient]) warehouse.Warehouse {
		return remoteWarehouse{i}
	})
}

type remoteWarehouse struct {
	*instance[pb.WarehouseServiceClient]
}

func (w remoteWarehouse) Snapshot(ctx context.Context, database string, also []warehouse.Name) (warehouse.Snapshot, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.SnapshotResponse, error) {
		return c.Snapshot(ctx, &pb.SnapshotRequest{
			Instance: handle,
			Database: []byte(database),
			Also:     wire.Each(also, wire.EncodeName),
		})
	})
	return wire.DecodeSnapshot(r.GetSnapshot()), err
}

func (w remoteWarehouse) Describe(ctx context.Context, database string, query sqltext.Query, standIns []warehouse.Table) ([]warehouse.Column, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.DescribeQueryResponse, error) {
		return c.DescribeQuery(ctx, &pb.DescribeQueryRequest{
			Instance: handle,
			Database: []byte(database),
			Query:    wire.EncodeQuery(query),
			StandIns: wire.Each(standIns, wire.EncodeTable),
		})
	})
	return wire.Each(r.GetColumns(), wire.DecodeColumn), err
}

func (w remoteWarehouse) Check(ctx context.Context, table warehouse.Table, from []warehouse.Column, replay []warehouse.Setting) error {
	_, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.CheckTableResponse, error) {
		return c.CheckTable(ctx, &pb.CheckTableRequest{
			Instance: handle,
			Table:    wire.EncodeTable(table),
			From:     wire.Each(from, wire.EncodeColumn),
			Replay:   wire.Each(replay, wire.EncodeSetting),
		})
	})
	return err
}

func (w remoteWarehouse) Survey(ctx context.Context, input warehouse.Input, since time.Time) (warehouse.Survey, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.SurveyResponse, error) {
		return c.Survey(ctx, &pb.SurveyRequest{
			Instance: handle,
			Input:    wire.EncodeInput(input),
			Since:    wire.EncodeTime(since),
		})
	})
	return wire.DecodeSurvey(r.GetSurvey()), err
}

func (w remoteWarehouse) Divide(ctx context.Context, boundary warehouse.Boundary, since time.Time, sliceRows int64) (warehouse.History, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.DivideResponse, error) {
		return c.Divide(ctx, &pb.DivideRequest{
			Instance:  handle,
			Boundary:  wire.EncodeBoundary(boundary),
			Since:     wire.EncodeTime(since),
			SliceRows: sliceRows,
		})
	})
	return wire.DecodeHistory(r.GetHistory()), err
}

func (w remoteWarehouse) CountSettled(ctx context.Context, boundary warehouse.Boundary) (int64, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.CountSettledResponse, error) {
		return c.CountSettled(ctx, &pb.CountSettledRequest{Instance: handle, Boundary: wire.EncodeBoundary(boundary)})
	})
	return r.GetRows(), err
}

func (w remoteWarehouse) CountUncertain(ctx context.Context, boundary warehouse.Boundary) (int64, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.CountUncertainResponse, error) {
		return c.CountUncertain(ctx, &pb.CountUncertainRequest{Instance: handle, Boundary: wire.EncodeBoundary(boundary)})
	})
	return r.GetRows(), err
}

func (w remoteWarehouse) Render(ctx context.Context, ops []warehouse.Op) ([][]string, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.RenderResponse, error) {
		return c.Render(ctx, &pb.RenderRequest{Instance: handle, Ops: wire.Each(ops, wire.EncodeOp)})
	})
	return wire.Each(r.GetOps(), wire.DecodeStatements), err
}

func (w remoteWarehouse) Claim(ctx context.Context, database string, owner warehouse.Owner) error {
	_, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.ClaimResponse, error) {
		return c.Claim(ctx, &pb.ClaimRequest{
			Instance: handle,
			Database: []byte(database),
			Owner:    wire.EncodeOwner(owner),
		})
	})
	return err
}

func (w remoteWarehouse) Holder(ctx context.Context, database string) (*warehouse.Owner, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.HolderResponse, error) {
		return c.Holder(ctx, &pb.HolderRequest{Instance: handle, Database: []byte(database)})
	})
	return wire.DecodeOptional(r.GetOwner(), wire.DecodeOwner), err
}

func (w remoteWarehouse) Release(ctx context.Context, database, owner string) error {
	_, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.ReleaseResponse, error) {
		return c.Release(ctx, &pb.ReleaseRequest{Instance: handle, Database: []byte(database), Owner: []byte(owner)})
	})
	return err
}

func (w remoteWarehouse) Halt(ctx context.Context, owner string) error {
	_, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.HaltResponse, error) {
		return c.Halt(ctx, &pb.HaltRequest{Instance: handle, Owner: []byte(owner)})
	})
	return err
}

func (w remoteWarehouse) Recall(ctx context.Context, database string) ([]warehouse.AppliedSQL, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.RecallResponse, error) {
		return c.Recall(ctx, &pb.RecallRequest{Instance: handle, Database: []byte(database)})
	})
	return wire.Each(r.GetEntries(), wire.DecodeAppliedSQL), err
}

func (w remoteWarehouse) Remember(ctx context.Context, database string, entries []warehouse.AppliedSQL) error {
	_, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.RememberResponse, error) {
		return c.Remember(ctx, &pb.RememberRequest{
			Instance: handle,
			Database: []byte(database),
			Entries:  wire.Each(entries, wire.EncodeAppliedSQL),
		})
	})
	return err
}

func (w remoteWarehouse) Execute(ctx context.Context, owner string, op warehouse.Op, progress func(warehouse.Progress)) (warehouse.Progress, error) {
	var total warehouse.Progress
	err := w.call(ctx, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) error {
		stream, err := c.Execute(ctx, &pb.ExecuteRequest{Instance: handle, Owner: []byte(owner), Op: wire.EncodeOp(op)})
		if err != nil {
			return err
		}
		return receive(stream, func(m *pb.ExecuteResponse) {
			total = wire.DecodeProgress(m.GetProgress())
			if progress != nil && !m.GetResult() {
				progress(total)
			}
		})
	})
	return total, err
}

func (w remoteWarehouse) Query(ctx context.Context, database string, query sqltext.Query, emit func(warehouse.Rows) error) error {
	open := func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (grpc.ServerStreamingClient[pb.QueryResponse], error) {
		return c.Query(ctx, &pb.QueryRequest{Instance: handle, Database: []byte(database), Query: wire.EncodeQuery(query)})
	}
	return relay(ctx, w.instance, open, func(m *pb.QueryResponse) error { return emit(wire.DecodeRows(m.GetBatch())) })
}

func (w remoteWarehouse) Ownerships(ctx context.Context, database string) ([]warehouse.Ownership, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.OwnershipsResponse, error) {
		return c.Ownerships(ctx, &pb.OwnershipsRequest{Instance: handle, Database: []byte(database)})
	})
	return wire.Each(r.GetEntries(), wire.DecodeOwnership), err
}

func (w remoteWarehouse) Own(ctx context.Context, database string, entries []warehouse.Ownership) error {
	_, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.OwnResponse, error) {
		return c.Own(ctx, &pb.OwnRequest{Instance: handle, Database: []byte(database), Entries: wire.Each(entries, wire.EncodeOwnership)})
	})
	return err
}

func (w remoteWarehouse) Bookmarks(ctx context.Context, landing warehouse.Name) ([]warehouse.Bookmark, error) {
	r, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.BookmarksResponse, error) {
		return c.Bookmarks(ctx, &pb.BookmarksRequest{Instance: handle, Landing: wire.EncodeName(landing)})
	})
	return wire.Each(r.GetBookmarks(), wire.DecodeBookmark), err
}

func (w remoteWarehouse) Land(ctx context.Context, landing warehouse.Name, delivery warehouse.Delivery) error {
	_, err := ask(ctx, w.instance, func(ctx context.Context, c pb.WarehouseServiceClient, handle uint64) (*pb.LandResponse, error) {
		return c.Land(ctx, &pb.LandRequest{Instance: handle, Landing: wire.EncodeName(landing), Delivery: wire.EncodeDelivery(delivery)})
	})
	return err
}
