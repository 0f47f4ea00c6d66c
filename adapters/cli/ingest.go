package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

func (a *app) ingestCommand() *cobra.Command {
	var options core.IngestOptions
	command := a.command(&cobra.Command{
		Use:   "ingest [SOURCE]...",
		Short: "Land the records of the sources that stb itself reads",
		Args:  cobra.ArbitraryArgs,
	}, func(ctx context.Context, sources []string) error {
		return a.withSession(func(session *core.Session) error {
			meter := a.output.IngestMeter()
			landed, err := session.Ingest(ctx, sources, options, meter.Observe)
			meter.Stop()
			if landed == nil {
				return err
			}
			result := view.Ingested{Sources: landed}
			if err != nil {
				result.Error = a.redact(err.Error())
			} else if result.Graph, err = session.Graph(ctx); err != nil {
				return err
			}
			return errors.Join(err, a.output.Show(result))
		})
	})
	command.Flags().BoolVar(&options.Once, "once", false, "stop at the end that each source has now")
	command.Flags().BoolVar(&options.SkipMissing, "skip-missing", false, "go on where a source has lost records that never landed")
	return command
}
