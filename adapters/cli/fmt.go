package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/schema"
)

func (a *app) fmtCommand() *cobra.Command {
	var check bool
	command := a.command(&cobra.Command{
		Use:   "fmt",
		Short: "Rewrite the project's files in the canonical layout, and list those that change",
	}, a.inProject(func(_ context.Context, p project) error { return a.format(p, check) }))
	command.Flags().BoolVar(&check, "check", false, "write nothing, and fail if a file would change")
	return command
}

func (a *app) format(p project, check bool) error {
	changed, findings := schema.Format(p.files())
	if findings.HasErrors() {
		return findings
	}
	report := view.Formatting{Files: []string{}, Written: !check}
	for _, file := range changed {
		report.Files = append(report.Files, file.Path)
		if check {
			continue
		}
		// Writing in place keeps the file's mode, owner and links.
		if err := os.WriteFile(p.path(file.Path), file.Content, 0o600); err != nil {
			return fmt.Errorf("format %s: %w", file.Path, err)
		}
	}
	if err := a.output.Show(report); err != nil || !check || len(changed) == 0 {
		return err
	}
	return errors.New("some files are not formatted; run `stb fmt`")
}
