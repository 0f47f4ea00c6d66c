// Package ingest lands the records of the sources that stb reads itself. It
// keeps no state: the warehouse says where to resume, and accepts a delivery
// only if it continues from there, so no crash and no second ingester can lose
// or double a row.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/warehouse"
)

// Options say how far an ingest goes.
type Options struct {
	// Once stops at the end that the source has on starting.
	Once bool
	// SkipMissing goes on where the source has lost records that never landed.
	SkipMissing bool
}

// Progress is how one source's ingest stands.
type Progress struct {
	Source  string `json:"source"`
	Records int64  `json:"records"` // landed by this process
	Bytes   int64  `json:"bytes"`
	Lag     int64  `json:"lag"`
	// Notice is news for people, in this report only.
	Notice string `json:"-"`
}

// Ingester lands one source.
type Ingester struct {
	Options
	Source    source.Source
	Scope     source.Scope
	Warehouse warehouse.Lander
	Landing   warehouse.Name
	After     func(time.Duration) <-chan time.Time
	// Observe must not block.
	Observe func(Progress)

	progress Progress
}

const (
	firstBackoff = 200 * time.Millisecond
	lastBackoff  = 15 * time.Second
	// onceRetries is how many failures in a row an ingest that should end puts up with.
	onceRetries = 3
	// stopGrace is how long a source has to return once it is told to stop.
	stopGrace = 5 * time.Second
)

// errOvertaken is the end of an attempt whose place another ingester has moved.
var errOvertaken = errors.New("another ingester has landed these records")

// Run lands records until the end of a Once, the end of ctx, or an error that
// trying again would not cure.
func (i *Ingester) Run(ctx context.Context) (Progress, error) {
	i.progress = Progress{Source: i.Scope.Source}
	for failures := 0; ; {
		before := i.progress.Records
		err := i.attempt(ctx)
		if i.progress.Records > before {
			failures = 0
		}
		overtaken := errors.Is(err, errOvertaken)
		if !overtaken {
			failures++
		}
		switch code := fault.CodeOf(err); {
		case err == nil:
			return i.progress, nil
		case code != fault.Unknown && code != fault.Unreachable:
			return i.progress, fmt.Errorf("source %q: %w", i.Scope.Source, err)
		case ctx.Err() != nil:
			return i.progress, ctx.Err()
		case i.Once && failures > onceRetries:
			return i.progress, fmt.Errorf("source %q: %w", i.Scope.Source, err)
		}
		wait := min(firstBackoff<<min(failures, 8), lastBackoff)
		i.notify(fmt.Sprintf("%v; trying again in %s", err, wait))
		select {
		case <-ctx.Done():
			return i.progress, ctx.Err()
		case <-i.After(wait):
		}
	}
}

func (i *Ingester) notify(notice string) {
	progress := i.progress
	progress.Notice = notice
	i.Observe(progress)
}

// attempt reads from where the warehouse stands. While one delivery lands, the
// next is gathered, and when that is full the source waits.
func (i *Ingester) attempt(ctx context.Context) error {
	from, err := i.Warehouse.Bookmarks(ctx, i.Landing)
	if err != nil {
		return err
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	queue := newQueue(from)
	read := make(chan error, 1)
	go func() {
		request := source.ReadRequest{Scope: i.Scope, From: from, Once: i.Once, SkipMissing: i.SkipMissing}
		err := i.await(reading, func() error {
			return i.Source.Read(reading, request, func(batch source.Batch) error { return queue.add(reading, batch) })
		})
		queue.close()
		read <- err
	}()

	// What was read before a failure or a signal still lands.
	for more := true; more && err == nil; {
		var next load
		next, more = queue.take(i.After)
		err = i.land(ctx, next)
	}
	stop()
	if readErr := <-read; err == nil {
		err = readErr
	}
	if err == nil && !i.Once {
		err = errors.New("the source stopped reading")
	}
	return err
}

// await makes a call to the source, and abandons it if it outlasts ctx by much.
func (i *Ingester) await(ctx context.Context, call func() error) error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-i.After(stopGrace):
		return fault.New(fault.Invalid, "its plugin did not stop within %s", stopGrace)
	}
}

// land delivers a load, even if ctx has ended.
func (i *Ingester) land(ctx context.Context, next load) error {
	lasting := context.WithoutCancel(ctx)
	for _, notice := range next.notices {
		i.notify(notice)
	}
	if i.progress.Lag = next.lag; len(next.Records) == 0 {
		return nil
	}
	switch err := i.Warehouse.Land(lasting, i.Landing, next.Delivery); fault.CodeOf(err) {
	case fault.Conflict:
		return errOvertaken
	case fault.Rejected:
		return fmt.Errorf("%w. The batch may have landed without reaching every model. Once the cause is fixed, "+
			"`stb apply --select %s` refills the models from what has landed", err, i.Scope.Source)
	default:
		if err != nil {
			return err
		}
	}
	i.progress.Records += int64(len(next.Records))
	i.progress.Bytes += int64(next.bytes)
	notice := ""
	if err := i.await(ctx, func() error { return i.Source.Commit(lasting, i.Scope, next.To) }); err != nil {
		notice = fmt.Sprintf("the records have landed, but the source was not told: %v", err)
	}
	i.notify(notice)
	return nil
}
