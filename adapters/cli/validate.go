package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/core"
)

func (a *app) validateCommand() *cobra.Command {
	var strict bool
	command := a.command(&cobra.Command{
		Use:   "validate",
		Short: "Check the project, without reading a secret or connecting",
	}, func(ctx context.Context, _ []string) error {
		return a.withSession(func(session *core.Session) error { return a.validate(ctx, session, strict) })
	})
	command.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	return command
}

func (a *app) validate(ctx context.Context, session *core.Session, strict bool) error {
	findings, err := session.Validate(ctx)
	switch {
	case err != nil:
		return err
	case findings.HasErrors():
		return findings
	case strict && len(findings) > 0:
		return errors.Join(findings, errors.New("--strict allows no warning"))
	default:
		return a.output.Show(view.Validation{Warnings: findings.Redacted(a.redact)})
	}
}
