package status

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
)

// Source is the state of a managed or adopted source.
type Source struct {
	Name     string        `json:"name"`
	Kind     graph.Kind    `json:"kind"`
	Relation string        `json:"relation"`
	Healthy  bool          `json:"healthy"`
	State    catalog.State `json:"state"`
	// Paused is true if an apply has stopped its consumer and not yet started it.
	Paused bool   `json:"paused"`
	Drift  string `json:"drift,omitempty"`
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`

	// Lag counts the messages that have yet to land. It is nil if that is not known.
	Lag         *int64      `json:"lag"`
	Partitions  []Partition `json:"partitions"`
	LastArrival time.Time   `json:"last_arrival,omitzero"`
	// RetainedFrom and RetainedTo are the oldest and the newest row's time.
	RetainedFrom time.Time `json:"retained_from,omitzero"`
	RetainedTo   time.Time `json:"retained_to,omitzero"`
	// LandedTwice counts the rows that are a further landing of some message.
	LandedTwice int64 `json:"landed_twice"`
	// Arrivals lists the minutes of the last hour in which rows arrived.
	Arrivals []Minute `json:"arrivals"`

	ConsumerErrors []ConsumerError `json:"consumer_errors"` // newest first
	// StalledBy is the error of a view that threw on a batch which has yet to get through.
	StalledBy *ConsumerError `json:"stalled_by,omitempty"`
	// Notes say what could not be found out, or what is gone.
	Notes []string `json:"notes"`

	spoiled   []warehouse.Name
	bookmarks []source.Bookmark
}

// Partition is the state of one partition.
type Partition struct {
	Partition int64 `json:"partition"`
	Rows      int64 `json:"rows"`
	// Lowest and Highest are the offsets that are retained, if there are rows.
	Lowest  int64  `json:"lowest"`
	Highest int64  `json:"highest"`
	Lag     *int64 `json:"lag"`
}

// Minute counts the rows that arrived in one minute.
type Minute struct {
	Start time.Time `json:"start"`
	Rows  int64     `json:"rows"`
}

// ConsumerError is an error that the warehouse's consumer met.
type ConsumerError struct {
	At      time.Time `json:"at"`
	Message string    `json:"message"`
	// View is the materialized view that threw, if one did, and Model its model, if it is the project's.
	View  string `json:"view,omitempty"`
	Model string `json:"model,omitempty"`
}

const (
	// Window is how far back arrivals and consumer errors are listed.
	Window = time.Hour
	// retryWindow is how soon a consumer that is stuck fails again.
	retryWindow = time.Minute
)

func (r reading) source(ctx context.Context, node *graph.Node) Source {
	s := Source{
		Name: node.Name, Kind: node.Kind, Relation: r.live.Label(node.Relation), State: catalog.Missing,
		Partitions: []Partition{}, Arrivals: []Minute{}, ConsumerErrors: []ConsumerError{}, Notes: []string{},
	}
	table := r.live.Relation(node.Relation)
	if table == nil {
		return s
	}
	s.State, s.Rows, s.Bytes, s.Healthy = catalog.Live, table.Rows, table.Bytes, true
	s.Paused = slices.ContainsFunc(r.live.Relations, func(other warehouse.Relation) bool {
		return r.live.IsMetadata(&other) && other.Mark != nil && other.Mark.Role == warehouse.RolePause && other.Mark.Subject == node.Consumer.Name
	})
	if input := plan.InputOf(node, table.Columns); input.Lineage != (warehouse.Lineage{}) {
		r.gauge(ctx, input, &s)
	}
	if node.Kind == graph.Managed {
		r.askStream(ctx, node, &s)
		r.addErrors(node, &s)
	}
	s.Healthy = s.Healthy && s.State == catalog.Live && !s.Paused && s.Drift == ""
	return s
}

func (r reading) gauge(ctx context.Context, input warehouse.Input, s *Source) {
	gauge, err := r.Warehouse.Gauge(ctx, input, Window)
	if err != nil {
		s.Healthy, s.Notes = false, append(s.Notes, fmt.Sprintf("its rows cannot be measured: %v", err))
		return
	}
	s.LastArrival, s.LandedTwice = gauge.LastArrival, gauge.Repeats
	s.spoiled, s.bookmarks = gauge.Spoiled, gauge.Bookmarks
	s.RetainedFrom, s.RetainedTo = plan.TimeSpan(gauge.Survey)
	for _, p := range gauge.Survey.Partitions {
		if input.Lineage.Offset != "" {
			s.Partitions = append(s.Partitions, Partition{Partition: p.ID, Rows: p.Rows, Lowest: p.Lowest, Highest: p.Highest})
		}
	}
	for _, minute := range gauge.Minutes {
		s.Arrivals = append(s.Arrivals, Minute(minute))
	}
}

// askStream adds what only the source's plugin knows. If it does not answer, that costs a note.
func (r reading) askStream(ctx context.Context, node *graph.Node, s *Source) {
	var landing source.Landing
	stream, err := r.Source(ctx, node)
	if err == nil {
		landing, err = stream.Landing(ctx, binding.Scope(r.Graph, node))
	}
	if err == nil {
		var differing []string
		for _, drift := range plan.SourceDrift(r.live, node, landing) {
			differing = append(differing, drift.What)
		}
		if differing != nil {
			s.Drift = "the project declares another " + strings.Join(differing, ", ")
		}
		if landing.Consumer != nil && (r.live.Relation(node.Consumer) == nil || r.live.Relation(node.Feed) == nil) {
			s.State = catalog.Stalled
			s.Notes = append(s.Notes, "its consumer or the view that lands its messages is gone; `stb source update "+node.Name+"` makes them again")
		}
		err = s.addLag(ctx, stream, binding.Scope(r.Graph, node), landing.Consumer == nil)
	}
	if code := fault.CodeOf(err); err != nil && code != fault.Unsupported {
		// The warehouse may reach a broker that stb cannot.
		s.Healthy = s.Healthy && code != fault.NotFound && code != fault.Denied && code != fault.Invalid
		s.Notes = append(s.Notes, "its lag is unknown: "+strings.Join(strings.Fields(err.Error()), " "))
	}
}

func (r reading) addErrors(node *graph.Node, s *Source) {
	for _, e := range r.vitals.Errors {
		age := r.vitals.Now.Sub(e.At)
		byIngest := e.Consumer == node.Relation.Name // which stops at the error, and does not retry
		if !byIngest && (e.Consumer != node.Consumer.Name || age > Window) {
			continue
		}
		shown := ConsumerError{At: e.At, Message: e.Message}
		if !e.Feed.IsZero() {
			shown.View = r.live.Label(e.Feed)
		}
		if owner := r.Graph.Owner(e.Feed); owner != nil {
			shown.Model = owner.Name
		}
		if !slices.ContainsFunc(s.ConsumerErrors, func(seen ConsumerError) bool { return seen.Message == e.Message }) {
			s.ConsumerErrors = append(s.ConsumerErrors, shown)
		}
		stuck := e.Outstanding && (byIngest || age < retryWindow && (s.Lag == nil || *s.Lag > 0))
		if s.Healthy = s.Healthy && !stuck; stuck && shown.View != "" && s.StalledBy == nil {
			s.State, s.StalledBy = catalog.Stalled, &shown
		}
	}
}
