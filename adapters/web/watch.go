package web

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/streambuild/stb/core"
)

// watch shares what is costly to find out among all who have a page open, and
// remembers each source's lag, of which nothing else keeps a history.
type watch struct {
	open   func() *core.Session
	redact func(string) string
	// lasting is the server's context. A report is for everyone, so no one caller may cancel it.
	lasting context.Context

	revisions cached[string]
	statuses  cached[*core.Status]

	mu   sync.Mutex
	lags map[string][]lagSample
}

// lagSample is a source's lag at one moment.
type lagSample struct {
	At  time.Time `json:"at"`
	Lag int64     `json:"lag"`
}

const (
	sampleInterval = 15 * time.Second
	plotWindow     = time.Hour
)

// cached is a value that is kept for a multiple of the time that it took to
// make, so that a large project or table is not measured without pause.
type cached[T any] struct {
	mu    sync.Mutex
	key   string
	until time.Time
	value T
	err   error
}

func (c *cached[T]) get(key string, load func() (T, error)) (T, error) {
	const shortest, restFactor = time.Second, 4
	c.mu.Lock()
	defer c.mu.Unlock()
	if began := time.Now(); key != c.key || began.After(c.until) {
		c.value, c.err = load()
		c.key, c.until = key, time.Now().Add(max(shortest, restFactor*time.Since(began)))
	}
	return c.value, c.err
}

func (w *watch) revision() string {
	revision, _ := w.revisions.get("", func() (string, error) { return w.open().Revision(), nil })
	return revision
}

// status returns a recent report, which must not be changed. One from before the
// project last changed, or before the given event, is not recent.
func (w *watch) status(event string) (*core.Status, error) {
	return w.statuses.get(w.revision()+event, func() (*core.Status, error) {
		ctx, cancel := context.WithTimeout(w.lasting, answerTimeout)
		defer cancel()
		session := w.open()
		defer func() { _ = session.Close() }() // the report stands either way
		status, err := session.Status(ctx)
		if err == nil {
			status.Redact(w.redact)
			w.remember(status)
		}
		return status, err
	})
}

func (w *watch) remember(status *core.Status) {
	w.mu.Lock()
	defer w.mu.Unlock()
	lags := make(map[string][]lagSample)
	for _, source := range status.Sources {
		lags[source.Name] = slices.DeleteFunc(w.lags[source.Name], func(s lagSample) bool { return status.At.Sub(s.At) > plotWindow })
		if source.Lag != nil {
			lags[source.Name] = append(lags[source.Name], lagSample{status.At, *source.Lag})
		}
	}
	w.lags = lags
}

func (w *watch) lagOf(source string) []lagSample {
	w.mu.Lock()
	defer w.mu.Unlock()
	return append([]lagSample{}, w.lags[source]...)
}

// status is the watch's, and fresh if one of this server's runs has begun or ended.
func (s *server) status() (*core.Status, error) { return s.watch.status(s.jobs.lastEvent()) }

// sample keeps the history of lags going while nobody is looking.
func (s *server) sample(ctx context.Context) {
	for ticks := time.Tick(sampleInterval); ; {
		_, _ = s.status() // a failure shows on the pages
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}
