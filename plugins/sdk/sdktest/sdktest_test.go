package sdktest

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/streambuild/stb/adapters/memory"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
)

// inMemory returns a sound plugin, and its streams.
func inMemory(t *testing.T) (plugin.Plugin[source.Source], Stream) {
	world := memory.New()
	sound, err := world.Source(t.Context(), "file")
	if err != nil {
		t.Fatal(err)
	}
	return sound, func(t *testing.T) (plugin.Config, func(string)) {
		return plugin.Config{Values: map[string]plugin.Value{"paths": plugin.Strings{t.Name()}}},
			func(message string) { world.Produce(t.Name(), memory.Row{Message: message}) }
	}
}

func TestASoundPluginPasses(t *testing.T) {
	sound, stream := inMemory(t)
	Source(t, sound, stream)
}

type (
	emitter = func(source.Batch) error
	flaw    func(ctx context.Context, sound source.Source, request source.ReadRequest, emit emitter) error
)

type flawedPlugin struct {
	plugin.Plugin[source.Source]
	flaw flaw
}

func (p flawedPlugin) Configure(ctx context.Context, config plugin.Config) (source.Source, error) {
	sound, err := p.Plugin.Configure(ctx, config)
	return flawedSource{sound, p.flaw}, err
}

type flawedSource struct {
	source.Source
	flaw flaw
}

func (s flawedSource) Read(ctx context.Context, request source.ReadRequest, emit emitter) error {
	return s.flaw(ctx, s.Source, request, emit)
}

func TestBrokenPluginsFail(t *testing.T) {
	for name, broken := range map[string]flaw{
		"it reads every record once": func(ctx context.Context, sound source.Source, request source.ReadRequest, emit emitter) error {
			return sound.Read(ctx, request, func(batch source.Batch) error {
				batch.Records = slices.DeleteFunc(batch.Records, func(r source.Record) bool { return r.Offset == 1013 })
				return emit(batch)
			})
		},
		"it resumes from bookmarks": func(ctx context.Context, sound source.Source, request source.ReadRequest, emit emitter) error {
			request.From = nil
			return sound.Read(ctx, request, emit)
		},
		"it stops when cancelled": func(_ context.Context, sound source.Source, request source.ReadRequest, emit emitter) error {
			return sound.Read(t.Context(), request, emit)
		},
		"it stops when cancelled while it waits": func(ctx context.Context, sound source.Source, request source.ReadRequest, emit emitter) error {
			return sound.Read(t.Context(), request, func(batch source.Batch) error { return errors.Join(emit(batch), ctx.Err()) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			sound, stream := inMemory(t)
			c := checks()[slices.IndexFunc(checks(), func(c check) bool { return c.name == name })]
			if err := c.run(newTrial(t, flawedPlugin{sound, broken}, stream, time.Second)); err == nil {
				t.Error("the check passes a plugin that is broken in just that way")
			}
		})
	}
}
