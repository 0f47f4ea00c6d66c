package plan

import (
	"math"
	"time"

	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/ports/warehouse"
)

// Cutover is the moment at which the models on one input start to get its live
// rows, and the replay of all that came before.
type Cutover struct {
	From  *graph.Node
	Input warehouse.Input
	Roots []*Root
	// Consumers are paused while the feeds are attached.
	Consumers []warehouse.Name
	// Survey is the input as the plan found it; nil if this apply creates it.
	Survey *warehouse.Survey
	// StartTime, if not zero, bounds the replay: by offset if ByOffset, else by time.
	StartTime time.Time
	ByOffset  bool
	// Inexact, if set, says why rows near the boundary may arrive twice whatever is done.
	Inexact string
}

// Root is a model that reads a cutover's input directly.
type Root struct {
	Node *graph.Node
	Feed warehouse.CreateFeed
	// Fills is the model itself and those that its rows flow on to.
	Fills    []*graph.Node
	Columns  []string
	Settings []warehouse.Setting
	Ordered  bool
}

const (
	// tailRows is about how many of the newest rows are left on the new side of a
	// cut, for writers that take an offset and send it a little later.
	tailRows = 20_000
	// tailTime does the same where there are only times.
	tailTime = time.Minute
	// widening multiplies the tail with each further attempt.
	widening = 4
	// fewRoots can be traced for less than an attempt that fails would cost.
	fewRoots = 8
)

// Boundary returns the boundary for one attempt, counted from 0, given a recent survey.
func (c *Cutover) Boundary(scratch warehouse.Name, survey warehouse.Survey, attempt int) warehouse.Boundary {
	boundary := warehouse.Boundary{Scratch: scratch, Input: c.Input, Cut: c.cut(survey, attempt)}
	quiet := len(c.Consumers) > 0 || len(c.Roots) > fewRoots
	if c.Input.Lineage.Offset != "" && (attempt > 0 || !quiet) {
		for _, root := range c.Roots {
			boundary.Traced = append(boundary.Traced, root.Node.Relation)
		}
	}
	return boundary
}

func (c *Cutover) cut(survey warehouse.Survey, attempt int) warehouse.Cut {
	scale := 1.0
	for range attempt {
		scale *= widening
	}
	switch lineage := c.Input.Lineage; {
	case lineage.Arrival != "":
		return warehouse.Cut{Time: survey.Now}
	case lineage.Offset == "":
		latest := survey.Now
		if _, newest := TimeSpan(survey); !newest.IsZero() && newest.Before(latest) {
			latest = newest
		}
		return warehouse.Cut{Time: latest.Add(-tailTime * time.Duration(scale))}
	}
	var cut warehouse.Cut
	share := scale * tailRows / float64(len(survey.Partitions))
	for _, p := range survey.Partitions {
		if float64(p.Rows) > share { // a smaller partition is all tail
			margin := (float64(p.Highest) - float64(p.Lowest)) * share / float64(p.Rows)
			cut.Offsets = append(cut.Offsets, warehouse.Position{Partition: p.ID, Offset: p.Highest - int64(min(margin, math.MaxInt64/2))})
		}
	}
	return cut
}

// Frontier returns the lower end of the replay, given a survey since StartTime.
func (c *Cutover) Frontier(survey warehouse.Survey) warehouse.Frontier {
	if c.StartTime.IsZero() {
		return warehouse.Frontier{}
	}
	frontier := warehouse.Frontier{Time: c.StartTime, ByOffset: c.ByOffset}
	for _, p := range survey.Partitions {
		if c.ByOffset && p.RowsSince > 0 {
			frontier.Offsets = append(frontier.Offsets, warehouse.Position{Partition: p.ID, Offset: p.Frontier})
		}
	}
	return frontier
}

// Replays returns the ops that fill one root from a boundary's history, and how many of them may run at once.
func (c *Cutover) Replays(root *Root, boundary warehouse.Boundary, history warehouse.History, pace Pace) (ops []warehouse.Replay, lanes int) {
	rows := c.Rows(history.Survey)
	if lanes = min(c.lanes(pace, rows), len(history.Slices)); root.Ordered {
		lanes = 1
	}
	threads := pace.Threads(rows) / lanes
	ops = make([]warehouse.Replay, len(history.Slices))
	for i, slice := range history.Slices {
		ops[i] = warehouse.Replay{
			Boundary: boundary, Into: root.Node.Relation, Columns: root.Columns, Query: root.Node.Query,
			Slice: slice, From: c.Frontier(history.Survey), Repeats: history.Repeats, Quiet: history.Quiet,
			Ordered: root.Ordered, Threads: threads, Settings: root.Settings,
			BlockRows: blockRows(rows/int64(len(ops)), threads), BlockBytes: c.blockBytes(pace, root, threads*lanes),
		}
	}
	return ops, lanes
}

// Root returns the root of that model.
func (c *Cutover) Root(node *graph.Node) *Root {
	for _, root := range c.Roots {
		if root.Node == node {
			return root
		}
	}
	return nil
}

// Rows counts the rows of a survey that a replay reads.
func (c *Cutover) Rows(survey warehouse.Survey) (rows int64) {
	for _, p := range survey.Partitions {
		if c.StartTime.IsZero() {
			rows += p.Rows
		} else {
			rows += p.RowsSince
		}
	}
	return rows
}

// TimeSpan returns the oldest and newest time in a survey, or zeros.
func TimeSpan(survey warehouse.Survey) (oldest, newest time.Time) {
	for _, p := range survey.Partitions {
		if !p.Earliest.IsZero() && (oldest.IsZero() || p.Earliest.Before(oldest)) {
			oldest = p.Earliest
		}
		if p.Latest.After(newest) {
			newest = p.Latest
		}
	}
	return oldest, newest
}
