package web

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/streambuild/stb/core"
)

const metricsPath = "/metrics"

// gauges are the metrics of one scrape. All are read from the warehouse and the store, so every server gives the same.
type gauges struct{ *prometheus.Registry }

// add registers a gauge, and returns the function that sets it.
func (g gauges) add(name, help string, labels ...string) func(value float64, labels ...string) {
	vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "stb", Name: name, Help: help}, labels)
	g.MustRegister(vector)
	return func(value float64, labels ...string) { vector.WithLabelValues(labels...).Set(value) }
}

func truth(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

func unixSeconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

func showMetrics(c *call) (reply, error) {
	g := gauges{prometheus.NewRegistry()}
	up := g.add("up", "Whether the project's status, or its runs, could be read.", "part")
	status, err := c.status()
	if up(truth(err == nil), "status"); err == nil {
		g.addStatus(status)
	}
	runs, err := c.control.Runs(c.Context(), core.RecentRuns)
	up(truth(err == nil), "runs")
	g.addRuns(runs)
	promhttp.HandlerFor(g, promhttp.HandlerOpts{}).ServeHTTP(c.w, c.Request)
	return reply{sent: true}, nil
}

func (g gauges) addStatus(status *core.Status) {
	g.add("healthy", "Whether every source and model is healthy and the lock is free.")(truth(status.Healthy))
	sourceHealthy := g.add("source_healthy", "Whether a source is healthy.", "source")
	lag := g.add("source_lag_messages", "Messages that have yet to land.", "source", "partition")
	arrival := g.add("source_last_arrival_timestamp_seconds", "When a source last got a row.", "source")
	twice := g.add("source_landed_twice_rows", "Rows that are a further landing of some message.", "source")
	for _, s := range status.Sources {
		sourceHealthy(truth(s.Healthy), s.Name)
		twice(float64(s.LandedTwice), s.Name)
		if !s.LastArrival.IsZero() {
			arrival(unixSeconds(s.LastArrival), s.Name)
		}
		for _, p := range s.Partitions {
			if p.Lag != nil {
				lag(float64(*p.Lag), s.Name, strconv.FormatInt(p.Partition, 10))
			}
		}
	}
	modelHealthy := g.add("model_healthy", "Whether a model or view is healthy.", "model")
	rows := g.add("model_rows", "Rows in a model.", "model")
	freshness := g.add("model_freshness_seconds", "The time since a model last got rows.", "model")
	for _, m := range status.Models {
		if modelHealthy(truth(m.Healthy), m.Name); m.Kind == core.KindModel {
			rows(float64(m.Rows), m.Name)
		}
		if m.FreshnessSeconds != nil {
			freshness(*m.FreshnessSeconds, m.Name)
		}
	}
}

func (g gauges) addRuns(runs []core.RunSummary) {
	passed := g.add("audit_passed", "Whether an audit passed when it last ran.", "audit")
	violations := g.add("audit_violations", "What an audit found when it last ran.", "audit")
	audited := g.add("audit_timestamp_seconds", "When an audit last ran.", "audit")
	for name, last := range core.LastAudits(runs) {
		passed(truth(last.Status == core.AuditPassed), name)
		violations(float64(last.Violations), name)
		audited(unixSeconds(last.At), name)
	}
	succeeded := g.add("last_run_succeeded", "Whether a command's last run that has ended succeeded.", "command")
	began := g.add("last_run_timestamp_seconds", "When that run began.", "command")
	seen := make(map[string]bool)
	for _, run := range runs {
		if run.Status != core.RunRunning && !seen[run.Command] {
			seen[run.Command] = true
			succeeded(truth(run.Status == core.RunSucceeded), run.Command)
			began(unixSeconds(run.StartedAt), run.Command)
		}
	}
}
