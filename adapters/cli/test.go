package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

func (a *app) testCommand() *cobra.Command {
	var junit string
	command := a.command(&cobra.Command{
		Use:   "test [NAME]...",
		Short: "Send the rows of test blocks through their models, on the embedded engine",
		Args:  cobra.ArbitraryArgs,
	}, func(ctx context.Context, names []string) error {
		return a.withSession(func(session *core.Session) error {
			report, err := session.Test(ctx, names)
			if err != nil {
				return err
			}
			tests := view.Tests{TestReport: report}
			verdict := a.showCheck(tests, report.Passed)
			if junit != "" {
				if err := writeJUnit(junit, tests); err != nil {
					return fmt.Errorf("write the JUnit report: %w", err)
				}
			}
			return verdict
		})
	})
	command.Flags().StringVar(&junit, "junit", "", "also write the results to `FILE` as JUnit XML")
	return command
}

func writeJUnit(path string, tests view.Tests) error {
	document, err := tests.JUnit()
	if err != nil {
		return err
	}
	return os.WriteFile(path, document, 0o666)
}
