package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"

	"github.com/streambuild/stb/plugins/internal/client"
	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
)

const (
	// stopTimeout is a little more than the SDK takes to shut down at worst.
	stopTimeout = 6 * time.Second
	// dyingTimeout is how long a process whose connection broke has to exit.
	dyingTimeout = 2 * time.Second
)

// process is one run of a plugin, from the handshake to its end.
type process struct {
	host     *Host
	program  program
	output   *output
	child    *child
	client   *goplugin.Client
	conn     *client.Conn
	identity plugin.Identity
}

func launch(h *Host, prog program) (*process, error) {
	p := &process{host: h, program: prog, output: newOutput(h.options.Logger.Named(prog.String()), &h.secrets)}
	p.child = newChild(prog.path, environment(os.Environ(), h.options.Logger.GetLevel()), p.output.writer())
	p.client = goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig:  wire.Handshake(),
		Plugins:          wire.PluginSet(),
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		AutoMTLS:         true,
		SkipHostEnv:      true,
		RunnerFunc:       p.child.runner,
		UnixSocketConfig: &goplugin.UnixSocketConfig{TempDir: socketParent()},
		GRPCDialOptions:  client.DialOptions(),
		StartTimeout:     h.options.StartTimeout,
		Logger:           hclog.NewNullLogger(), // it would log what the plugin says unredacted
		SyncStdout:       p.output.writer(),
		SyncStderr:       p.output.writer(),
	})

	// go-plugin's timeout covers only the first line of the handshake.
	ctx, cancel := context.WithTimeout(h.life, h.options.StartTimeout)
	defer cancel()
	spare := context.AfterFunc(ctx, p.child.kill)
	err := p.greet()
	if spare() && err == nil {
		return p, nil
	}
	interrupted := ctx.Err()
	p.release()
	return nil, p.startFailure(err, interrupted)
}

// greet connects, and checks that the plugin is of the kind that its name says.
func (p *process) greet() error {
	conn, err := wire.Connect(p.client)
	if err != nil {
		return err
	}
	p.conn = &client.Conn{
		Program:       p.program.String(),
		GRPC:          conn,
		Process:       p,
		Secrets:       &p.host.secrets,
		CancelTimeout: p.host.options.CancelTimeout,
	}
	if p.identity, err = p.conn.Identify(context.Background()); err != nil {
		return err
	}
	if p.identity.Kind != p.program.kind {
		return fmt.Errorf("it says that its kind is %q", p.identity.Kind)
	}
	return nil
}

func (p *process) startFailure(err, interrupted error) error {
	switch {
	case errors.Is(interrupted, context.Canceled):
		return stopped(p.program)
	case interrupted != nil:
		return p.failure(fmt.Sprintf("did not start within %s", p.host.options.StartTimeout))
	case p.child.failed():
		return p.failure("ended as it started: " + p.child.fate())
	default:
		reason, _, _ := strings.Cut(p.host.Redact(err.Error()), "\n")
		return p.failure(fmt.Sprintf("did not start as a plugin of protocol version %d: %s", wire.Version, reason))
	}
}

func (p *process) failure(what string) error {
	return fault.New(fault.Unreachable, "plugin %s (%s) %s%s", p.program, p.program.path, what, p.output.lastWords())
}

// attend returns when the process has died, or the host has closed and stopped it.
func (p *process) attend() {
	select {
	case <-p.child.exited:
	case <-p.host.life.Done():
		p.child.dismiss()
		p.child.awaitOrKill(stopTimeout)
	}
	p.release()
}

// release frees all that the process held, killing it if need be.
func (p *process) release() {
	p.child.kill()
	p.client.Kill()
	p.child.removeSocket()
}

func (p *process) Alive() bool {
	select {
	case <-p.child.exited:
		return false
	default:
		return p.host.life.Err() == nil
	}
}

func (p *process) Lost() error {
	if p.host.life.Err() != nil {
		return stopped(p.program)
	}
	p.child.awaitOrKill(dyingTimeout)
	return p.failure("crashed: " + p.child.fate())
}

// socketParent returns the folder in which a plugin's socket gets one of its
// own. The path of a socket is limited to about 100 bytes, of which those two
// names take up to 38.
func socketParent() string {
	if dir := os.TempDir(); len(dir) <= 60 {
		return dir
	}
	return "/tmp"
}
