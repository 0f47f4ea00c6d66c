// Package sdktest is the acceptance suite for source plugins. It is apart from
// package sdk so that no plugin's program links the testing package.
package sdktest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
)

// Stream makes a new, empty stream. It returns the configuration that reads it,
// and a function that appends one message to it. The message is a line of JSON,
// and must come back unchanged as a record's Value.
type Stream func(t *testing.T) (config plugin.Config, add func(message string))

// Source proves that stb can land a plugin's records exactly once: that it
// skips none, resumes after any batch, follows, and stops when it is told to.
func Source(t *testing.T, p plugin.Plugin[source.Source], stream Stream) {
	for _, c := range checks() {
		t.Run(c.name, func(t *testing.T) {
			if err := c.run(newTrial(t, p, stream, patience)); err != nil {
				t.Error(err)
			}
		})
	}
}

// patience bounds each wait for the plugin.
const patience = 30 * time.Second

type check struct {
	name string
	run  func(*trial) error
}

func checks() []check {
	return []check{
		{"it describes itself", describes},
		{"it reads every record once", readsAll},
		{"it resumes from bookmarks", resumes},
		{"it follows the stream", follows},
		{"it stops when cancelled", stopsOnCancel},
		{"it stops when cancelled while it waits", stopsWhileIdle},
		{"it stops when emit fails", stopsOnError},
	}
}

// trial is one check's stream, and what has landed of it.
type trial struct {
	t        *testing.T
	plugin   plugin.Plugin[source.Source]
	config   plugin.Config
	append   func(string)
	patience time.Duration

	sent, landed []string
	bookmarks    map[int32]source.Bookmark
}

func newTrial(t *testing.T, p plugin.Plugin[source.Source], stream Stream, patience time.Duration) *trial {
	config, add := stream(t)
	return &trial{t: t, plugin: p, config: config, append: add, patience: patience, bookmarks: make(map[int32]source.Bookmark)}
}

func (tr *trial) send(count int) {
	for range count {
		message := fmt.Sprintf(`{"n":%d}`, len(tr.sent))
		tr.append(message)
		tr.sent = append(tr.sent, message)
	}
}

// read lands batches as stb would, through a fresh instance, and calls after for each.
func (tr *trial) read(ctx context.Context, once bool, after func() error) error {
	instance, err := tr.plugin.Configure(ctx, tr.config)
	if err != nil {
		return fmt.Errorf("Configure: %w", err)
	}
	request := source.ReadRequest{Scope: source.Scope{Project: "acceptance", Database: "test", Source: "stream"}, Once: once}
	for _, partition := range slices.Sorted(maps.Keys(tr.bookmarks)) {
		request.From = append(request.From, tr.bookmarks[partition])
	}
	ended := make(chan error, 1)
	go func() {
		ended <- instance.Read(ctx, request, func(batch source.Batch) error {
			if err := tr.land(batch); err != nil || len(batch.Records) == 0 {
				return err
			}
			return after()
		})
	}()
	select {
	case err := <-ended:
		return errors.Join(err, instance.Close())
	case <-time.After(tr.patience):
		return fmt.Errorf("Read has not returned after %s", tr.patience)
	}
}

func (tr *trial) land(batch source.Batch) error {
	for _, record := range batch.Records {
		if next := tr.bookmarks[record.Partition].Next; record.Offset < next {
			return fmt.Errorf("partition %d gave offset %d where %d or more was due", record.Partition, record.Offset, next)
		}
		tr.bookmarks[record.Partition] = source.Bookmark{Partition: record.Partition, Next: record.Offset + 1, State: batch.States[record.Partition]}
		tr.landed = append(tr.landed, string(record.Value))
	}
	return nil
}

func carryOn() error { return nil }

// readOnce reads to the end, and requires each message to have landed once.
func (tr *trial) readOnce() error {
	if err := tr.read(tr.t.Context(), true, carryOn); err != nil {
		return err
	}
	return tr.compare()
}

func (tr *trial) compare() error {
	if sent, landed := slices.Sorted(slices.Values(tr.sent)), slices.Sorted(slices.Values(tr.landed)); !slices.Equal(sent, landed) {
		return fmt.Errorf("records were skipped or repeated (-sent +landed):\n%s", cmp.Diff(sent, landed))
	}
	return nil
}

func describes(tr *trial) error {
	ctx := tr.t.Context()
	identity, err := tr.plugin.Identify(ctx)
	if err != nil || identity.Kind != plugin.KindSource || identity.Name == "" {
		return errors.Join(err, fmt.Errorf("the identity is %+v, want a source with a name", identity))
	}
	schema, err := tr.plugin.Describe(ctx)
	if err != nil {
		return err
	}
	for name, value := range tr.config.Values {
		if !slices.ContainsFunc(schema.Attributes, func(a plugin.Attribute) bool { return a.Name == name && a.Type == value.Type() }) {
			return fmt.Errorf("the schema has no attribute %q of the type that the configuration gives it", name)
		}
	}
	instance, err := tr.plugin.Configure(ctx, tr.config)
	if err != nil {
		return err
	}
	return errors.Join(instance.Check(ctx), instance.Close())
}

func readsAll(tr *trial) error {
	if err := tr.readOnce(); err != nil {
		return err
	}
	tr.send(1100) // more than a page of most sizes
	return tr.readOnce()
}

var errCrash = errors.New("stb has crashed")

func resumes(tr *trial) error {
	for _, count := range []int{1, 7, 3} {
		tr.send(count)
		if err := tr.read(tr.t.Context(), true, func() error { return errCrash }); !errors.Is(err, errCrash) {
			return fmt.Errorf("a read that should have met new records gives %w", errors.Join(err, tr.compare()))
		}
	}
	return errors.Join(tr.readOnce(), tr.readOnce())
}

func follows(tr *trial) error {
	tr.send(1)
	const rounds = 3
	err := tr.read(tr.t.Context(), false, func() error {
		if len(tr.landed) >= rounds {
			return errCrash
		}
		tr.send(1)
		return nil
	})
	if !errors.Is(err, errCrash) {
		return errors.Join(errors.New("a read without Once must wait for more records"), err)
	}
	return tr.compare()
}

func stopsOnCancel(tr *trial) error {
	return tr.cancelled(func(cancel func()) { cancel() })
}

// Nothing shows when a plugin has begun to wait, so it is given a moment.
func stopsWhileIdle(tr *trial) error {
	return tr.cancelled(func(cancel func()) { time.AfterFunc(300*time.Millisecond, cancel) })
}

// cancelled follows the stream, and hands the means to cancel that to atBatch.
func (tr *trial) cancelled(atBatch func(cancel func())) error {
	tr.send(1)
	ctx, cancel := context.WithCancel(tr.t.Context())
	defer cancel()
	if err := tr.read(ctx, false, func() error { atBatch(cancel); return nil }); !errors.Is(err, context.Canceled) {
		return errors.Join(errors.New("a cancelled read must return its context's error"), err)
	}
	return nil
}

func stopsOnError(tr *trial) error {
	tr.send(3)
	if err := tr.read(tr.t.Context(), false, func() error { return errCrash }); !errors.Is(err, errCrash) {
		return errors.Join(errors.New("a read must return the error of emit"), err)
	}
	return nil
}
