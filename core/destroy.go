package core

import (
	"context"

	"github.com/streambuild/stb/core/internal/destroy"
	"github.com/streambuild/stb/core/internal/graph"
)

// Freeze plans a destructive operation, and stores the plan for the session's
// actor, who must be an admin. It changes nothing in the warehouse.
func (s *Session) Freeze(ctx context.Context, request DestroyRequest) (*FrozenPlan, error) {
	service, err := s.destroyer(ctx)
	if err != nil {
		return nil, err
	}
	return service.Freeze(ctx, request)
}

// Frozen returns a stored plan that the actor may still use.
func (s *Session) Frozen(ctx context.Context, id string) (*FrozenPlan, error) {
	service, err := s.destroyer(ctx)
	if err != nil {
		return nil, err
	}
	return service.Recall(ctx, id)
}

// Review is the first gate. It records that the actor has seen the plan with
// that fingerprint, and has decided to continue.
func (s *Session) Review(ctx context.Context, id, fingerprint string) error {
	service, err := s.destroyer(ctx)
	if err != nil {
		return err
	}
	return service.Review(ctx, id, fingerprint)
}

// Destroy is the second gate, and runs a reviewed plan if each challenge was
// typed exactly. observe is told of each statement as it ends. The run is nil if
// nothing was begun, and otherwise says what remains, also beside an error.
func (s *Session) Destroy(ctx context.Context, id string, typed []string, observe func(Statement)) (*Run, error) {
	service, err := s.destroyer(ctx)
	if err != nil {
		return nil, err
	}
	outcome, err := service.Execute(ctx, id, typed, observe)
	if outcome == nil {
		return nil, err
	}
	return &Run{RunSummary: outcome.Summary, Destruction: outcome.Evidence}, err
}

func (s *Session) destroyer(ctx context.Context) (*destroy.Service, error) {
	if err := s.sound(ctx); err != nil {
		return nil, err
	}
	history, err := s.history(ctx)
	if err != nil {
		return nil, err
	}
	directory, err := s.Accounts(ctx)
	return &destroy.Service{
		Graph: s.graph, Plans: s.store, Accounts: directory, History: history,
		Now: s.env.Now, NewID: s.env.NewID, Owner: s.owner,
		Warehouse: func(ctx context.Context) (destroy.Warehouse, error) { return s.connect(ctx) },
		Reload: func(context.Context) (*graph.Graph, error) {
			again := Open(s.env)
			if again.diagnostics.HasErrors() {
				return nil, again.diagnostics.Sorted()
			}
			return again.graph, nil
		},
	}, err
}
