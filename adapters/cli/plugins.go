package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
)

func (a *app) pluginsCommand() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "plugins",
		Short: "List the plugins beside stb and in the folders of STB_PLUGIN_PATH",
	}, func(ctx context.Context, _ []string) error {
		var list view.Plugins
		for _, info := range a.plugins.List(ctx) {
			id := info.Identity
			entry := view.Plugin{Kind: string(id.Kind), Name: id.Name, Version: id.Version, Summary: id.Summary, Path: info.Path}
			if info.Err != nil {
				entry.Error = a.redact(info.Err.Error())
			}
			list = append(list, entry)
		}
		return a.output.Show(list)
	})
}
