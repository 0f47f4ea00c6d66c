package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

func (a *app) graphCommand() *cobra.Command {
	format := view.GraphTree
	command := a.command(&cobra.Command{
		Use:     "graph",
		Short:   "Draw which sources and models feed which",
		Example: "  stb graph --format dot | dot -Tsvg > graph.svg",
	}, func(ctx context.Context, _ []string) error {
		return a.withSession(func(session *core.Session) error {
			graph, err := session.Graph(ctx)
			if err != nil {
				return err
			}
			return a.output.Show(view.Graph{Graph: graph, Format: format})
		})
	})
	addChoice(command, &format, "format", "how to draw it", view.GraphTree, view.GraphDot, view.GraphMermaid)
	return command
}
