package host

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin/runner"
)

// pipeTimeout is how long output is awaited after a plugin's exit, in case a
// process that it started holds the pipe open.
const pipeTimeout = 500 * time.Millisecond

// child is a plugin's operating-system process, and go-plugin's runner of it.
// The stock runner would hand it the host's stdin and copy its stderr raw.
type child struct {
	cmd       *exec.Cmd
	kill      context.CancelFunc // kills the process group, or prevents the start
	stderr    io.WriteCloser
	stdout    *os.File
	lifeline  *os.File
	socketDir string
	exited    chan struct{} // closed once a started process is gone and its stderr read
}

func newChild(path string, env []string, stderr io.WriteCloser) *child {
	ctx, kill := context.WithCancel(context.Background())
	c := &child{cmd: exec.CommandContext(ctx, path), kill: kill, stderr: stderr, exited: make(chan struct{})}
	c.cmd.Env = env
	c.cmd.Stderr = stderr
	c.cmd.SysProcAttr = isolation()
	c.cmd.Cancel = c.killGroup
	c.cmd.WaitDelay = pipeTimeout
	return c
}

// runner takes the handshake's variables from go-plugin's template.
func (c *child) runner(_ hclog.Logger, template *exec.Cmd, socketDir string) (runner.Runner, error) {
	c.cmd.Env = append(c.cmd.Env, template.Env...)
	c.socketDir = socketDir
	return c, nil
}

func (c *child) Start(context.Context) error {
	farLifeline, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer closePipes(farLifeline)
	stdout, farStdout, err := os.Pipe()
	if err != nil {
		closePipes(lifeline)
		return err
	}
	defer closePipes(farStdout)

	c.cmd.Stdout = farStdout
	c.cmd.ExtraFiles = []*os.File{farLifeline} // the first is wire.LifelineFD
	if err := c.cmd.Start(); err != nil {
		closePipes(lifeline, stdout)
		return err
	}
	c.lifeline, c.stdout = lifeline, stdout
	go c.reap()
	return nil
}

func (c *child) reap() {
	defer close(c.exited)
	_ = c.cmd.Wait()  // fate reads the outcome
	_ = c.killGroup() // whatever the plugin started and left behind
	_ = c.stderr.Close()
	_ = c.stdout.SetReadDeadline(time.Now().Add(pipeTimeout))
	c.dismiss()
}

func (c *child) killGroup() error { return syscall.Kill(-c.cmd.Process.Pid, syscall.SIGKILL) }

// dismiss asks the plugin to shut down.
func (c *child) dismiss() { closePipes(c.lifeline) }

func (c *child) awaitOrKill(patience time.Duration) {
	defer time.AfterFunc(patience, c.kill).Stop()
	<-c.exited
}

// failed reports whether the process has exited by itself, with an error.
func (c *child) failed() bool {
	select {
	case <-c.exited:
		return c.cmd.ProcessState.ExitCode() > 0
	default:
		return false
	}
}

// fate says how a process that has exited did so.
func (c *child) fate() string { return c.cmd.ProcessState.String() }

// removeSocket covers a start that failed, after which go-plugin leaves the folder.
func (c *child) removeSocket() { _ = os.RemoveAll(c.socketDir) }

// Wait is called once go-plugin has read all of stdout.
func (c *child) Wait(context.Context) error {
	<-c.exited
	return c.stdout.Close()
}

func (c *child) Kill(context.Context) error {
	c.kill()
	return nil
}

// ID is empty until the process has started.
func (c *child) ID() string {
	if c.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(c.cmd.Process.Pid)
}

func (c *child) Name() string                    { return c.cmd.Path }
func (c *child) Diagnose(context.Context) string { return "" }
func (c *child) Stdout() io.ReadCloser           { return c.stdout }
func (c *child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }

func (c *child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// closePipes closes ends that hold no unwritten data, so that nothing can be lost.
func closePipes(ends ...*os.File) {
	for _, end := range ends {
		_ = end.Close()
	}
}
