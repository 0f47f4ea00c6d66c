package view

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/streambuild/stb/core"
)

const (
	redrawInterval = 100 * time.Millisecond
	logInterval    = 5 * time.Second
)

// Progress shows a running apply on standard error: as one live line on a
// terminal, and as a few plain lines in a log.
type Progress struct {
	stream *stream
	stop   chan struct{}
	drawer sync.WaitGroup

	mu      sync.Mutex // never held while writing, so that Observe cannot block
	tracker tracker
}

// Progress returns a display that shows nothing before Start.
func (o *Output) Progress() *Progress {
	return &Progress{stream: o.stderr, stop: make(chan struct{})}
}

// Start begins to show the progress of a plan.
func (p *Progress) Start(plan *core.Plan) {
	p.tracker = newTracker(len(plan.Steps), !p.stream.movable)
	p.drawer.Go(p.run)
}

// Observe takes note of an event. It does not block.
func (p *Progress) Observe(event core.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tracker.observe(event, time.Now())
}

// Stop ends the display, and returns when it has written its last.
func (p *Progress) Stop() {
	close(p.stop)
	p.drawer.Wait()
}

func (p *Progress) run() {
	ticker := time.NewTicker(redrawInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if status := p.flush(); p.stream.movable {
				p.stream.redraw(status)
			}
		case <-p.stop:
			p.flush()
			p.stream.redraw("")
			return
		}
	}
}

// flush writes the lines that are due, and returns the status.
func (p *Progress) flush() string {
	p.mu.Lock()
	now := time.Now()
	lines, status := p.tracker.due(now), p.tracker.status(now)
	p.mu.Unlock()
	for _, line := range lines {
		p.stream.tell(func(page *page) { page.line(plain(line)) })
	}
	return status
}

// tracker turns events into a status, and into lines that are meant to stay.
type tracker struct {
	failed       bool
	total, ended int
	running      []*activity // oldest first

	logs      bool // the status is logged when a new sort of work begins, and at intervals
	announced map[string]bool
	loggedAt  time.Time
	lines     []string
}

// activity is a running step.
type activity struct {
	step        *core.Step
	began       time.Time
	rows, total int64
}

func newTracker(steps int, logs bool) tracker {
	return tracker{total: steps, logs: logs, announced: make(map[string]bool)}
}

func (t *tracker) observe(event core.Event, now time.Time) {
	switch event.Kind {
	case core.EventStarted:
		t.running = append(t.running, &activity{step: event.Step, began: now, total: event.Step.Rows})
		if doing := verb(event.Step); t.logs && !t.announced[doing] {
			t.announced[doing] = true
			t.log(now)
		}
	case core.EventAdvanced:
		for _, a := range t.running {
			if a.step == event.Step {
				a.rows, a.total = event.Rows, event.Total
			}
		}
	case core.EventNoted:
		t.lines = append(t.lines, event.Step.Relation+": "+event.Note)
	case core.EventEnded:
		t.ended++
		t.failed = t.failed || event.Result.State == core.StepFailed
		t.running = slices.DeleteFunc(t.running, func(a *activity) bool { return a.step == event.Step })
	}
}

func (t *tracker) log(now time.Time) {
	t.lines, t.loggedAt = append(t.lines, t.status(now)), now
}

// due returns the lines that have not been written yet.
func (t *tracker) due(now time.Time) []string {
	if t.logs && !t.loggedAt.IsZero() && now.Sub(t.loggedAt) >= logInterval {
		t.log(now)
	}
	lines := t.lines
	t.lines = nil
	return lines
}

func (t *tracker) status(now time.Time) string {
	doing := "Working"
	switch {
	case len(t.running) > 0:
		doing = t.describeRunning(now)
	case t.failed:
		doing = "Cleaning up"
	case t.ended == t.total:
		doing = "Finishing"
	case t.ended == 0:
		doing = "Taking the lock"
	}
	return fmt.Sprintf("[%d/%d] %s", min(t.ended+1, t.total), t.total, doing)
}

// describeRunning sums up the running steps, which are all of one action.
func (t *tracker) describeRunning(now time.Time) string {
	first := t.running[0]
	text := verb(first.step) + " " + first.step.Relation
	if others := len(t.running) - 1; others > 0 {
		text += fmt.Sprintf(" and %d more", others)
	}
	if first.step.Action != core.ActionReplay {
		return text
	}
	var rows, total int64
	var rate float64
	for _, a := range t.running {
		rows, total = rows+a.rows, total+a.total
		if elapsed := now.Sub(a.began).Seconds(); elapsed > 0 {
			rate += float64(a.rows) / elapsed
		}
	}
	if rate == 0 {
		return text
	}
	return fmt.Sprintf("%s: %s of %s rows, %s/s, %s left",
		text, brief(float64(rows)), brief(float64(total)), brief(rate), duration(float64(max(0, total-rows))/rate))
}

// brief returns a number such as 1.2M, since the live line must fit a terminal.
func brief(n float64) string {
	if n < 1000 {
		return fmt.Sprintf("%.0f", n)
	}
	value, prefix := humanize.ComputeSI(n)
	return fmt.Sprintf("%.1f%s", value, prefix)
}

func verb(step *core.Step) string {
	switch step.Action {
	case core.ActionRehearse:
		return "Checking"
	case core.ActionCreate:
		return "Creating"
	case core.ActionDrop:
		return "Dropping"
	case core.ActionDrain:
		return "Waiting for inserts into"
	case core.ActionBoundary:
		return "Attaching to"
	case core.ActionReplay:
		return "Replaying into"
	case core.ActionComplete:
		return "Completing"
	default:
		return words(step.Action)
	}
}
