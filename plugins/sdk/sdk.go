// Package sdk turns an implementation of a port into a plugin program. One call
// is the whole of its main:
//
//	func main() { sdk.ServeSource(mqtt.Plugin{}) }
//
// Name the program stb-KIND-NAME. Every call's context holds a logger, found with
// hclog.FromContext, whose lines reach stb's log without the secrets that were
// configured. A panic during a call becomes that call's error.
package sdk

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"

	"github.com/streambuild/stb/plugins/internal/server"
	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/audit"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/store"
	"github.com/streambuild/stb/ports/warehouse"
)

// ServeWarehouse serves p until stb is done with it, and then exits.
func ServeWarehouse(p plugin.Plugin[warehouse.Warehouse]) { os.Exit(serve(p, server.Warehouse)) }

// ServeSource serves p until stb is done with it, and then exits.
func ServeSource(p plugin.Plugin[source.Source]) { os.Exit(serve(p, server.Source)) }

// ServeAudit serves p until stb is done with it, and then exits.
func ServeAudit(p plugin.Plugin[audit.Audit]) { os.Exit(serve(p, server.Audit)) }

// ServeStore serves p until stb is done with it, and then exits.
func ServeStore(p plugin.Plugin[store.Store]) { os.Exit(serve(p, server.Store)) }

// serve returns the program's exit code.
func serve[T plugin.Instance](p plugin.Plugin[T], port server.Port[T]) int {
	p = versioned[T]{p}
	program := filepath.Base(os.Args[0])
	handshake := wire.Handshake()
	if os.Getenv(handshake.MagicCookieKey) != handshake.MagicCookieValue {
		fmt.Fprintln(os.Stderr, introduction(program, p))
		return 1
	}

	logger := hclog.New(&hclog.LoggerOptions{
		Level:      hclog.LevelFromString(os.Getenv(wire.LogLevelVariable)),
		Output:     os.Stderr,
		JSONFormat: true,
	})
	hclog.SetDefault(logger) // for contexts that an adapter makes itself, to clean up
	s := server.New(program, p, port, logger)
	hostGone := watchLifeline()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		goplugin.Serve(&goplugin.ServeConfig{
			HandshakeConfig: handshake,
			Plugins:         wire.PluginSet(),
			GRPCServer:      s.GRPC,
			Logger:          logger,
		})
	}()
	select {
	case <-hostGone:
	case <-stopped:
	}
	shutDown(s.Shutdown)
	return 0
}

// introduction is what a person who runs the program reads.
func introduction[T plugin.Instance](program string, p plugin.Plugin[T]) string {
	identity, err := p.Identify(context.Background())
	if err != nil {
		return fmt.Sprintf("%s is a plugin of stb, and cannot say which: %v", program, err)
	}
	return fmt.Sprintf("%s is the %s plugin %q of stb (version %s, protocol %d).\n%s\n\n"+
		"stb starts it when a project needs it. Keep it beside stb, or in a folder of STB_PLUGIN_PATH.",
		program, identity.Kind, identity.Name, identity.Version, wire.Version, identity.Summary)
}
