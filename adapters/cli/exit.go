package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/streambuild/stb/adapters/cli/internal/view"
)

const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitCheckFailed = 3
	exitInterrupted = 130
)

// errCheckFailed ends a command whose view has shown that a check failed.
var errCheckFailed = errors.New("a check failed")

// usageError is a mistake in the command line that only the command can see.
type usageError string

func (e usageError) Error() string { return string(e) }

// fail reports the error of a command, and returns the exit code.
func (a *app) fail(ctx context.Context, commandPath string, err error) int {
	code := exitFailed
	_, misused := errors.AsType[usageError](err)
	switch {
	case errors.Is(err, errCheckFailed):
		return exitCheckFailed
	case misused || !a.accepted:
		code = exitUsage
		err = fmt.Errorf("%s\nRun `%s --help` for usage", strings.TrimSpace(err.Error()), commandPath)
	case ctx.Err() != nil:
		// The rest of the error stays, since it may tell of a lock that is still held.
		code = exitInterrupted
		err = errors.New(strings.ReplaceAll(err.Error(), context.Canceled.Error(), "interrupted"))
	}
	a.output.Fail(view.NewFailure(err, a.redact))
	return code
}

// showCheck shows the result of a check, and ends the command by its verdict.
func (a *app) showCheck(result view.View, passed bool) error {
	if err := a.output.Show(result); err != nil || passed {
		return err
	}
	return errCheckFailed
}
