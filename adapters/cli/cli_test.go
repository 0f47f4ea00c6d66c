package cli_test

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/streambuild/stb/adapters/cli"
	"github.com/streambuild/stb/plugins/host"
)

// stuckEngine is interrupted twice while it stops, and does not return before the test ends.
type stuckEngine struct {
	cli.Engine
	interrupts chan<- os.Signal
	testEnded  <-chan struct{}
}

func (e stuckEngine) Stop(ctx context.Context) error {
	e.interrupts <- os.Interrupt
	<-ctx.Done()
	e.interrupts <- os.Interrupt
	<-e.testEnded
	return ctx.Err()
}

func TestASecondInterruptLeavesAtOnce(t *testing.T) {
	interrupts := make(chan os.Signal)
	var stdout strings.Builder
	code := cli.Main(t.Context(), cli.Process{
		Args:       []string{"stb", "engine", "stop", "--json", "--project-dir", "testdata/shop"},
		Stdout:     &stdout,
		Stderr:     io.Discard,
		LookupEnv:  func(string) (string, bool) { return "", false },
		Interrupts: interrupts,
		NewPlugins: func(hclog.Logger) cli.Plugins { return host.New(host.Options{}) },
		NewEngine: func(string, func(string)) cli.Engine {
			return stuckEngine{interrupts: interrupts, testEnded: t.Context().Done()}
		},
	})
	if code != 130 || !strings.Contains(stdout.String(), `"error": "stb left without cleaning up`) {
		t.Errorf("got exit code %d and %s", code, &stdout)
	}
}
