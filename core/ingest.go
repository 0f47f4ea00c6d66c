package core

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/finding"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/ingest"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/schema"
)

// Ingest lands the records of the named sources, or of all that stb itself
// reads. observe is told of progress by one goroutine at a time, and must not
// block. A source that fails for good ends an ingest that would run for ever; with
// Once, the others finish. The progress is returned also beside an error.
func (s *Session) Ingest(ctx context.Context, sources []string, options IngestOptions, observe func(IngestProgress)) ([]IngestProgress, error) {
	ingesters, err := s.ingesters(ctx, sources)
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	progress, errs := make([]IngestProgress, len(ingesters)), make([]error, len(ingesters))
	var observing sync.Mutex
	var group sync.WaitGroup
	for i, ingester := range ingesters {
		ingester.Options = options
		ingester.Observe = func(p IngestProgress) {
			observing.Lock()
			defer observing.Unlock()
			observe(p)
		}
		group.Go(func() {
			if progress[i], errs[i] = ingester.Run(running); errs[i] != nil && !options.Once {
				stop()
			}
		})
	}
	group.Wait()
	errs = slices.DeleteFunc(errs, func(err error) bool { return running.Err() != nil && errors.Is(err, running.Err()) })
	return progress, errors.Join(append(errs, ctx.Err())...)
}

func (s *Session) ingesters(ctx context.Context, names []string) ([]*ingest.Ingester, error) {
	if err := s.sound(ctx); err != nil {
		return nil, err
	}
	nodes, err := s.managedSources(names)
	if err != nil {
		return nil, err
	}
	w, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	live, err := catalog.Read(ctx, w, s.graph)
	if err != nil {
		return nil, err
	}
	findings := finding.List{}
	var ingesters []*ingest.Ingester
	for _, node := range nodes {
		stream, err := s.binder.Source(ctx, node)
		if err != nil {
			return nil, err
		}
		scope := binding.Scope(s.graph, node)
		landing, err := stream.Landing(ctx, scope)
		switch {
		case err != nil:
			return nil, err
		case landing.Consumer != nil && len(names) > 0:
			findings.Add(finding.Error(finding.BadSelector, "%s is read by the warehouse itself, not by stb", node).At(node.Locations().Block))
		case landing.Consumer != nil:
		case live.Relation(node.Relation) == nil:
			findings.Add(finding.Error(finding.UpstreamNotLive, "%s has no landing table yet", node).At(node.Locations().Block).Because("Run `stb apply` first."))
		default:
			findings.Merge(plan.CheckLiveSource(live, node, landing))
			ingesters = append(ingesters, &ingest.Ingester{Source: stream, Scope: scope, Warehouse: w, Landing: node.Relation, After: s.env.After})
		}
	}
	if len(ingesters) == 0 && !findings.HasErrors() {
		findings.Add(finding.Error(finding.BadSelector, "the project has no source that stb itself reads").
			Because(`The warehouse reads a Kafka source unless it says ingest = "stb".`))
	}
	return ingesters, errors.Join(plan.CheckLayout(live, s.graph), findings.Err())
}

// managedSources returns the named managed sources, or all.
func (s *Session) managedSources(names []string) ([]*graph.Node, error) {
	var known []string
	var nodes []*graph.Node
	for _, node := range s.graph.Nodes {
		if node.Kind != graph.Managed {
			continue
		}
		if known = append(known, node.Name); len(names) == 0 || slices.Contains(names, node.Name) {
			nodes = append(nodes, node)
		}
	}
	var findings finding.List
	for _, name := range names {
		if !slices.Contains(known, name) {
			findings.Add(finding.Error(finding.BadSelector, "there is no managed source %q", name).Because("%s", schema.Suggest(name, known)))
		}
	}
	return nodes, findings.Err()
}
