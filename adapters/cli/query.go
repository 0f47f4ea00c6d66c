package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

func (a *app) queryCommand() *cobra.Command {
	var format view.RowFormat
	command := a.command(&cobra.Command{
		Use:     "query SQL",
		Short:   "Run one read-only statement in the target's database",
		Example: "  stb query 'SELECT count() FROM tbl__orders'\n  stb query --format csv 'SELECT * FROM view__totals' > totals.csv",
		Args:    cobra.ExactArgs(1),
	}, func(ctx context.Context, args []string) error { return a.query(ctx, args[0], format) })
	addChoice(command, &format, "format", "how to write the rows (default: table on a terminal, else tsv)",
		view.RowsTable, view.RowsTSV, view.RowsCSV, view.RowsJSON, view.RowsJSONL)
	return command
}

func (a *app) query(ctx context.Context, sql string, format view.RowFormat) error {
	if a.output.JSON && format != "" && format != view.RowsJSON {
		return usageError("--json and --format " + string(format) + " ask for different output; give one of them")
	}
	return a.withSession(func(session *core.Session) error {
		rows := a.output.Rows(format)
		err := rows.Close(session.Query(ctx, sql, rows.Write), a.redact)
		if errors.Is(err, view.ErrReaderGone) {
			return nil
		}
		return err
	})
}
