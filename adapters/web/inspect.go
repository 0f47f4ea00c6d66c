package web

import (
	"context"
	"slices"
	"time"

	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/schema"
)

// statusRefresh is how many seconds a page that shows health stays as it is.
const statusRefresh = 5

func showProject(c *call) (reply, error) {
	project := struct {
		Revision    string             `json:"revision"`
		User        core.Identity      `json:"user"`
		Diagnostics schema.Diagnostics `json:"diagnostics,omitzero"`
	}{Revision: c.revision, User: c.identity}
	// Every open page asks for the revision, so that alone is kept cheap.
	if c.URL.Query().Get("known") == project.Revision {
		return reply{data: project}, nil
	}
	diagnostics, err := c.session().Validate(c.Context())
	project.Diagnostics = diagnostics.Redacted(c.Redact)
	return reply{data: project}, err
}

func showStatus(c *call) (reply, error) {
	status, err := c.status()
	return reply{data: status}, err
}

// overview is the first page.
type overview struct {
	*core.Graph
	Status *core.Status `json:"status"`
	// Problem says why there is no status.
	Problem *failure `json:"status_error,omitempty"`

	Warnings      schema.Diagnostics `json:"-"`
	FailingAudits []*core.LastAudit  `json:"-"`
	Pipelines     []string           `json:"-"`
	Pipeline      string             `json:"-"` // the only one that is drawn, if set
	Drawing       drawing            `json:"-"`
}

func showGraph(c *call) (reply, error) {
	graph, err := c.session().Graph(c.Context())
	if err != nil {
		return reply{}, err
	}
	diagnostics, err := c.session().Validate(c.Context())
	if err != nil {
		return reply{}, err
	}
	page := overview{Graph: graph, Warnings: diagnostics.Redacted(c.Redact), Pipelines: pipelinesOf(graph), Pipeline: c.URL.Query().Get("pipeline")}
	page.Status, err = c.status()
	page.Problem = c.failureOf(err)
	if len(graph.Audits) > 0 && !c.isAPI() {
		runs, _ := c.session().Runs(c.Context(), core.RecentRuns) // the page of runs says why there are none
		last := core.LastAudits(runs)
		for _, name := range graph.Audits {
			if result := last[name]; result != nil && result.Status != core.AuditPassed {
				page.FailingAudits = append(page.FailingAudits, result)
			}
		}
	}
	page.Drawing = draw(graph, page.Status, page.Pipeline)
	return reply{page: "graph", title: "Lineage", data: page, refresh: statusRefresh}, nil
}

func pipelinesOf(graph *core.Graph) (names []string) {
	for _, node := range graph.Nodes {
		if node.Pipeline != "" {
			names = append(names, node.Pipeline)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// nodePage is the page of a source, a model or a view.
type nodePage struct {
	*core.Detail
	Source     *core.SourceStatus         `json:"source_status,omitempty"`
	Model      *core.ModelStatus          `json:"model_status,omitempty"`
	Lag        []lagSample                `json:"lag_history,omitempty"`
	LastAudits map[string]*core.LastAudit `json:"last_audits"`
	Sample     *core.Sample               `json:"sample"`
	// Problems say which of these could not be found out, and why.
	Problems []string `json:"problems"`

	Now   time.Time `json:"-"`
	Plots []plot    `json:"-"`
}

// sampleTimeout bounds the query of a view, which may read any amount.
const sampleTimeout = 10 * time.Second

func showNode(c *call) (reply, error) {
	detail, err := c.session().Detail(c.Context(), c.PathValue("name"))
	if err != nil {
		return reply{}, err
	}
	page := nodePage{Detail: detail, LastAudits: make(map[string]*core.LastAudit), Problems: []string{}}
	note := func(what string, err error) {
		if err != nil {
			page.Problems = append(page.Problems, what+": "+c.failureOf(err).Error)
		}
	}
	status, err := c.status()
	if note("Its health is unknown", err); err == nil {
		page.Source, page.Model, page.Now = sourceStatus(status, detail.Name), modelStatus(status, detail.Name), status.At
		ctx, cancel := context.WithTimeout(c.Context(), sampleTimeout)
		defer cancel()
		page.Sample, err = c.session().Sample(ctx, detail.Name)
		note("Its rows cannot be read", err)
	}
	if len(detail.Audits) > 0 {
		runs, err := c.session().Runs(c.Context(), core.RecentRuns)
		note("Its audits' results are unknown", err)
		last := core.LastAudits(runs)
		for _, name := range detail.Audits {
			page.LastAudits[name] = last[name]
		}
	}
	if page.Source != nil && page.Source.State != core.StateMissing {
		page.Lag = c.watch.lagOf(detail.Name)
		page.Plots = []plot{throughputPlot(page.Source, page.Now), lagPlot(page.Lag)}
	}
	return reply{page: "node", title: detail.Name, data: page, refresh: statusRefresh}, nil
}

func sourceStatus(status *core.Status, name string) *core.SourceStatus {
	if i := slices.IndexFunc(status.Sources, func(s core.SourceStatus) bool { return s.Name == name }); i >= 0 {
		return &status.Sources[i]
	}
	return nil
}

func modelStatus(status *core.Status, name string) *core.ModelStatus {
	if i := slices.IndexFunc(status.Models, func(m core.ModelStatus) bool { return m.Name == name }); i >= 0 {
		return &status.Models[i]
	}
	return nil
}
