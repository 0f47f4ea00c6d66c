package cli

import (
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
)

func (a *app) versionCommand() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "version",
		Short: "Show stb's version",
	}, func(context.Context, []string) error {
		version := view.Version{Version: "unknown", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
		if build, ok := debug.ReadBuildInfo(); ok {
			version.Version = build.Main.Version
		}
		return a.output.Show(version)
	})
}
