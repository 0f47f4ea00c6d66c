package client

import (
	"context"
	"time"

	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/store"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// Store returns the store plugin that supervisor runs.
func Store(supervisor Supervisor) plugin.Plugin[store.Store] {
	return newPlugin(supervisor, pb.NewStoreServiceClient, func(i *instance[pb.StoreServiceClient]) store.Store {
		return remoteStore{i}
	})
}

type remoteStore struct {
	*instance[pb.StoreServiceClient]
}

func (s remoteStore) Account(ctx context.Context, name string) (store.Account, error) {
	r, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.GetAccountResponse, error) {
		return c.GetAccount(ctx, &pb.GetAccountRequest{Instance: handle, Name: []byte(name)})
	})
	return wire.DecodeAccount(r.GetAccount()), err
}

func (s remoteStore) Accounts(ctx context.Context) ([]store.Account, error) {
	r, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.AccountsResponse, error) {
		return c.Accounts(ctx, &pb.AccountsRequest{Instance: handle})
	})
	return wire.Each(r.GetAccounts(), wire.DecodeAccount), err
}

func (s remoteStore) AddAccount(ctx context.Context, account store.Account) error {
	_, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.AddAccountResponse, error) {
		return c.AddAccount(ctx, &pb.AddAccountRequest{Instance: handle, Account: wire.EncodeAccount(account)})
	})
	return err
}

func (s remoteStore) ChangeAccount(ctx context.Context, name string, change store.AccountChange) error {
	_, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.ChangeAccountResponse, error) {
		return c.ChangeAccount(ctx, &pb.ChangeAccountRequest{Instance: handle, Name: []byte(name), Change: wire.EncodeAccountChange(change)})
	})
	return err
}

func (s remoteStore) AddPlan(ctx context.Context, plan store.Plan) error {
	_, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.AddPlanResponse, error) {
		return c.AddPlan(ctx, &pb.AddPlanRequest{Instance: handle, Plan: wire.EncodeStoredPlan(plan)})
	})
	return err
}

func (s remoteStore) Plan(ctx context.Context, id string) (store.Plan, error) {
	r, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.GetPlanResponse, error) {
		return c.GetPlan(ctx, &pb.GetPlanRequest{Instance: handle, Id: []byte(id)})
	})
	return wire.DecodeStoredPlan(r.GetPlan()), err
}

func (s remoteStore) ReviewPlan(ctx context.Context, id string, at time.Time) error {
	_, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.ReviewPlanResponse, error) {
		return c.ReviewPlan(ctx, &pb.ReviewPlanRequest{Instance: handle, Id: []byte(id), At: wire.EncodeTime(at)})
	})
	return err
}

func (s remoteStore) ConsumePlan(ctx context.Context, id string, run string, at time.Time) error {
	_, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.ConsumePlanResponse, error) {
		return c.ConsumePlan(ctx, &pb.ConsumePlanRequest{Instance: handle, Id: []byte(id), Run: []byte(run), At: wire.EncodeTime(at)})
	})
	return err
}

func (s remoteStore) SaveRun(ctx context.Context, run store.Run) error {
	_, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.SaveRunResponse, error) {
		return c.SaveRun(ctx, &pb.SaveRunRequest{Instance: handle, Run: wire.EncodeStoredRun(run)})
	})
	return err
}

func (s remoteStore) TouchRun(ctx context.Context, id string, at time.Time) error {
	_, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.TouchRunResponse, error) {
		return c.TouchRun(ctx, &pb.TouchRunRequest{Instance: handle, Id: []byte(id), At: wire.EncodeTime(at)})
	})
	return err
}

func (s remoteStore) Run(ctx context.Context, id string) (store.Run, error) {
	r, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.GetRunResponse, error) {
		return c.GetRun(ctx, &pb.GetRunRequest{Instance: handle, Id: []byte(id)})
	})
	return wire.DecodeStoredRun(r.GetRun()), err
}

func (s remoteStore) Runs(ctx context.Context, scope store.Scope, limit int) ([]store.Run, error) {
	r, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.RunsResponse, error) {
		return c.Runs(ctx, &pb.RunsRequest{Instance: handle, Scope: wire.EncodeStoreScope(scope), Limit: int64(limit)})
	})
	return wire.Each(r.GetRuns(), wire.DecodeStoredRun), err
}

func (s remoteStore) AddToken(ctx context.Context, token store.Token, now time.Time) error {
	_, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.AddTokenResponse, error) {
		return c.AddToken(ctx, &pb.AddTokenRequest{Instance: handle, Token: wire.EncodeToken(token), Now: wire.EncodeTime(now)})
	})
	return err
}

func (s remoteStore) Token(ctx context.Context, key string, now time.Time) (store.Token, error) {
	r, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.GetTokenResponse, error) {
		return c.GetToken(ctx, &pb.GetTokenRequest{Instance: handle, Key: []byte(key), Now: wire.EncodeTime(now)})
	})
	return wire.DecodeToken(r.GetToken()), err
}

func (s remoteStore) DeleteToken(ctx context.Context, key string) error {
	_, err := ask(ctx, s.instance, func(ctx context.Context, c pb.StoreServiceClient, handle uint64) (*pb.DeleteTokenResponse, error) {
		return c.DeleteToken(ctx, &pb.DeleteTokenRequest{Instance: handle, Key: []byte(key)})
	})
	return err
}
