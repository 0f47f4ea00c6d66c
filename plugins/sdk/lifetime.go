package sdk

import (
	"context"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	goplugin "github.com/hashicorp/go-plugin"

	"github.com/streambuild/stb/plugins/internal/wire"
)

// At shutdown, how long cancelled calls have to clean up, and then instances to close.
const (
	cleanUpTime = 4 * time.Second
	closeTime   = time.Second
)

// watchLifeline returns a channel that closes when the host lets go or dies,
// and makes that the only thing that ends the plugin.
func watchLifeline() <-chan struct{} {
	// A service manager signals every process at once, just when the host needs
	// its plugins to wind up. And once the host is dead, logging raises SIGPIPE.
	// Notify, unlike Ignore, leaves the plugin's own children as they were.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)

	syscall.CloseOnExec(wire.LifelineFD)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = io.Copy(io.Discard, os.NewFile(wire.LifelineFD, "lifeline")) // an error is an end too
	}()
	return ended
}

// shutDown runs stop, and returns in time even if an adapter hangs in it.
func shutDown(stop func(context.Context)) {
	defer removeSocket()
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTime)
	defer cancel()
	done := make(chan struct{})
	go func() {
		defer close(done)
		stop(ctx)
	}()
	select {
	case <-done:
	case <-time.After(cleanUpTime + closeTime):
	}
}

// removeSocket tidies the folder that a host which was killed cannot.
func removeSocket() {
	dir := os.Getenv(goplugin.EnvUnixSocketDir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type() == os.ModeSocket {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	_ = os.Remove(dir)
}
