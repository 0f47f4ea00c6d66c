package testbed

import (
	"context"
	"syscall"
	"testing"

	"github.com/streambuild/stb/adapters/engine"
)

// PrivateServer is an engine that belongs to one test.
type PrivateServer struct {
	*Server
	Engine engine.Engine
}

// PrivateClickHouse starts an engine that the test may kill and restart, with
// NAME=value pairs such as TZ added to its environment. It is an embedded one
// even if STB_TEST_CLICKHOUSE is set, and goes with its data when the test ends.
func PrivateClickHouse(t testing.TB, env ...string) *PrivateServer {
	t.Helper()
	requireMain(t)
	p := &PrivateServer{Engine: engine.Engine{Dir: t.TempDir(), Program: Program(t, "stb-engine"), Env: env}}
	t.Cleanup(func() { KillEngine(t, p.Engine) })
	p.Start(t)
	return p
}

// Database returns a name that no database has.
func (p *PrivateServer) Database(testing.TB) string { return freshName() }

// Kill ends the engine as kill -9 does, and waits until it is gone.
func (p *PrivateServer) Kill(t testing.TB) {
	t.Helper()
	KillEngine(t, p.Engine)
}

// Start brings a killed engine back with its data, and reconnects. The addresses
// stay the same unless another process has taken the ports.
func (p *PrivateServer) Start(t testing.TB) {
	t.Helper()
	status, err := p.Engine.Start(t.Context())
	must(t, err)
	p.Server = Connect(t, status)
}

// KillEngine ends an engine, if it runs, as kill -9 does, and waits until it is
// gone. As a clean-up it is quicker than a stop, which waits for clients.
func KillEngine(t testing.TB, e engine.Engine) {
	t.Helper()
	status := func() engine.Status {
		status, err := e.Status(context.WithoutCancel(t.Context()))
		must(t, err)
		return status
	}
	if found := status(); found.Running {
		must(t, syscall.Kill(found.PID, syscall.SIGKILL))
		Eventually(t, "the killed engine to be gone", func() bool { return !status().Running })
	}
}
