package server

import (
	"context"

	"google.golang.org/grpc"

	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/store"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// Store is the Port of store plugins.
func Store(registrar grpc.ServiceRegistrar, s *Server[store.Store]) {
	pb.RegisterStoreServiceServer(registrar, storeService{server: s})
}

type storeService struct {
	pb.UnimplementedStoreServiceServer
	server *Server[store.Store]
}

func (s storeService) GetAccount(ctx context.Context, r *pb.GetAccountRequest) (*pb.GetAccountResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.GetAccountResponse, error) {
		account, err := port.Account(ctx, string(r.GetName()))
		return &pb.GetAccountResponse{Account: wire.EncodeAccount(account)}, err
	})
}

func (s storeService) Accounts(ctx context.Context, r *pb.AccountsRequest) (*pb.AccountsResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.AccountsResponse, error) {
		accounts, err := port.Accounts(ctx)
		return &pb.AccountsResponse{Accounts: wire.Each(accounts, wire.EncodeAccount)}, err
	})
}

func (s storeService) AddAccount(ctx context.Context, r *pb.AddAccountRequest) (*pb.AddAccountResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.AddAccountResponse, error) {
		return &pb.AddAccountResponse{}, port.AddAccount(ctx, wire.DecodeAccount(r.GetAccount()))
	})
}

func (s storeService) ChangeAccount(ctx context.Context, r *pb.ChangeAccountRequest) (*pb.ChangeAccountResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.ChangeAccountResponse, error) {
		return &pb.ChangeAccountResponse{}, port.ChangeAccount(ctx, string(r.GetName()), wire.DecodeAccountChange(r.GetChange()))
	})
}

func (s storeService) AddPlan(ctx context.Context, r *pb.AddPlanRequest) (*pb.AddPlanResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.AddPlanResponse, error) {
		return &pb.AddPlanResponse{}, port.AddPlan(ctx, wire.DecodeStoredPlan(r.GetPlan()))
	})
}

func (s storeService) GetPlan(ctx context.Context, r *pb.GetPlanRequest) (*pb.GetPlanResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.GetPlanResponse, error) {
		plan, err := port.Plan(ctx, string(r.GetId()))
		return &pb.GetPlanResponse{Plan: wire.EncodeStoredPlan(plan)}, err
	})
}

func (s storeService) ReviewPlan(ctx context.Context, r *pb.ReviewPlanRequest) (*pb.ReviewPlanResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.ReviewPlanResponse, error) {
		return &pb.ReviewPlanResponse{}, port.ReviewPlan(ctx, string(r.GetId()), wire.DecodeTime(r.GetAt()))
	})
}

func (s storeService) ConsumePlan(ctx context.Context, r *pb.ConsumePlanRequest) (*pb.ConsumePlanResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.ConsumePlanResponse, error) {
		return &pb.ConsumePlanResponse{}, port.ConsumePlan(ctx, string(r.GetId()), string(r.GetRun()), wire.DecodeTime(r.GetAt()))
	})
}

func (s storeService) SaveRun(ctx context.Context, r *pb.SaveRunRequest) (*pb.SaveRunResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.SaveRunResponse, error) {
		return &pb.SaveRunResponse{}, port.SaveRun(ctx, wire.DecodeStoredRun(r.GetRun()))
	})
}

func (s storeService) TouchRun(ctx context.Context, r *pb.TouchRunRequest) (*pb.TouchRunResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.TouchRunResponse, error) {
		return &pb.TouchRunResponse{}, port.TouchRun(ctx, string(r.GetId()), wire.DecodeTime(r.GetAt()))
	})
}

func (s storeService) GetRun(ctx context.Context, r *pb.GetRunRequest) (*pb.GetRunResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.GetRunResponse, error) {
		run, err := port.Run(ctx, string(r.GetId()))
		return &pb.GetRunResponse{Run: wire.EncodeStoredRun(run)}, err
	})
}

func (s storeService) Runs(ctx context.Context, r *pb.RunsRequest) (*pb.RunsResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.RunsResponse, error) {
		runs, err := port.Runs(ctx, wire.DecodeStoreScope(r.GetScope()), int(r.GetLimit()))
		return &pb.RunsResponse{Runs: wire.Each(runs, wire.EncodeStoredRun)}, err
	})
}

func (s storeService) AddToken(ctx context.Context, r *pb.AddTokenRequest) (*pb.AddTokenResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.AddTokenResponse, error) {
		return &pb.AddTokenResponse{}, port.AddToken(ctx, wire.DecodeToken(r.GetToken()), wire.DecodeTime(r.GetNow()))
	})
}

func (s storeService) GetToken(ctx context.Context, r *pb.GetTokenRequest) (*pb.GetTokenResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.GetTokenResponse, error) {
		token, err := port.Token(ctx, string(r.GetKey()), wire.DecodeTime(r.GetNow()))
		return &pb.GetTokenResponse{Token: wire.EncodeToken(token)}, err
	})
}

func (s storeService) DeleteToken(ctx context.Context, r *pb.DeleteTokenRequest) (*pb.DeleteTokenResponse, error) {
	return answer(s.server, r, func(port store.Store) (*pb.DeleteTokenResponse, error) {
		return &pb.DeleteTokenResponse{}, port.DeleteToken(ctx, string(r.GetKey()))
	})
}
