package sdk

import (
	"context"
	"runtime/debug"

	"github.com/streambuild/stb/ports/plugin"
)

// versioned gives a plugin that states no version that of its main module.
type versioned[T plugin.Instance] struct{ plugin.Plugin[T] }

func (v versioned[T]) Identify(ctx context.Context) (plugin.Identity, error) {
	identity, err := v.Plugin.Identify(ctx)
	if build, ok := debug.ReadBuildInfo(); ok && identity.Version == "" {
		identity.Version = build.Main.Version
	}
	return identity, err
}
