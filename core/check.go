package core

import (
	"context"
	"slices"

	"github.com/streambuild/stb/core/internal/status"
	"github.com/streambuild/stb/core/internal/trial"
	"github.com/streambuild/stb/core/internal/verify"
	"github.com/streambuild/stb/ports/warehouse"
)

// Status says whether the target is what the project declares, and how its streams are doing.
func (s *Session) Status(ctx context.Context) (*Status, error) {
	w, err := s.soundWarehouse(ctx)
	if err != nil {
		return nil, err
	}
	return status.Reporter{Graph: s.graph, Warehouse: w, Source: s.binder.Source}.Read(ctx)
}

// Verify compares the selected models, and those downstream, with their queries
// run afresh. A difference is no error; it shows in the report.
func (s *Session) Verify(ctx context.Context, selectors []string) (*Verification, error) {
	w, err := s.soundWarehouse(ctx)
	if err != nil {
		return nil, err
	}
	verifier := verify.Verifier{Graph: s.graph, Warehouse: w, Owner: s.env.NewID()}
	return verifier.Verify(ctx, selectors)
}

// Test runs the named tests, or all, on the embedded engine, whatever the
// target's warehouse is. A test that fails is no error; it shows in the report.
func (s *Session) Test(ctx context.Context, names []string) (*TestReport, error) {
	if err := s.sound(ctx); err != nil {
		return nil, err
	}
	report := &TestReport{Project: s.graph.Project.Name, Passed: true, Tests: []TestResult{}}
	tests, err := trial.Select(s.graph.Project.Tests, names)
	if err != nil || len(tests) == 0 {
		return report, err
	}
	w, err := s.binder.EmbeddedWarehouse(ctx)
	if err != nil {
		return nil, err
	}
	runner := trial.Runner{Graph: s.graph, Warehouse: w, Now: s.env.Now, NewOwner: func() warehouse.Owner { return s.owner("test") }}
	report.Tests, err = runner.Run(ctx, tests)
	report.Passed = !slices.ContainsFunc(report.Tests, func(r TestResult) bool { return r.Status != trial.Passed })
	return report, err
}
