package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/ports/sqltext"
)

// Ingested is what an ingest has landed.
type Ingested struct {
	Sources []core.IngestProgress `json:"sources"`
	Error   string                `json:"error,omitempty"`
	// Graph, if set, is where to look for something to query next.
	Graph *core.Graph `json:"-"`
}

func (v Ingested) document() any { return v }

func (v Ingested) write(p *page) {
	for _, s := range v.Sources {
		p.line(strong(s.Source), plain(": landed "+size(s.Records, s.Bytes)))
	}
	if v.Graph != nil {
		p.line(plain("Next, look at the result: "), strong(shellLine([]string{"stb", "query", "SELECT * FROM " + sqltext.Identifier(v.lastFed()) + " LIMIT 10"})))
	}
}

// lastFed returns the relation that lies furthest downstream of the sources.
func (v Ingested) lastFed() (relation string) {
	fed := make(map[string]bool)
	for _, s := range v.Sources {
		fed[s.Source] = true
	}
	for _, edge := range v.Graph.Edges { // they come in the order of the nodes
		fed[edge.To] = fed[edge.To] || fed[edge.From]
	}
	for _, node := range v.Graph.Nodes {
		if fed[node.Name] {
			relation = node.Relation
		}
	}
	return relation
}

// IngestMeter logs the rate and lag of each source that moves, and its notices, to standard error.
type IngestMeter struct {
	output  *Output
	stop    chan struct{}
	stopped sync.WaitGroup

	mu             sync.Mutex
	latest, logged map[string]core.IngestProgress
	notices        []string
}

// meterInterval is how often a meter writes.
const meterInterval = 2 * time.Second

// IngestMeter returns a meter that runs until Stop.
func (o *Output) IngestMeter() *IngestMeter {
	m := &IngestMeter{output: o, stop: make(chan struct{}), latest: make(map[string]core.IngestProgress)}
	m.stopped.Go(func() {
		for ticks := time.Tick(meterInterval); ; {
			select {
			case <-m.stop:
				return
			case <-ticks:
				m.tell(append(m.takeNotices(), m.rates()...))
			}
		}
	})
	return m
}

// Observe takes note of progress. It does not block.
func (m *IngestMeter) Observe(progress core.IngestProgress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.latest[progress.Source] = progress; progress.Notice != "" {
		m.notices = append(m.notices, progress.Source+": "+progress.Notice)
	}
}

// Stop writes the notices that are left.
func (m *IngestMeter) Stop() {
	close(m.stop)
	m.stopped.Wait()
	m.tell(m.takeNotices())
}

func (m *IngestMeter) tell(lines []string) {
	if len(lines) > 0 {
		m.output.Notify(strings.Join(lines, "\n"))
	}
}

func (m *IngestMeter) takeNotices() (notices []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	notices, m.notices = m.notices, nil
	return notices
}

func (m *IngestMeter) rates() (lines []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(m.latest)) {
		if now, more := m.latest[name], m.latest[name].Records-m.logged[name].Records; more > 0 {
			lines = append(lines, fmt.Sprintf("%s: %s, %s/s, lag %s",
				name, count(now.Records, "record"), brief(float64(more)/meterInterval.Seconds()), brief(float64(now.Lag))))
		}
	}
	m.logged = maps.Clone(m.latest)
	return lines
}
