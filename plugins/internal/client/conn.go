package client

import (
	"context"
	"errors"
	"io"
	"strconv"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/streambuild/stb/plugins/internal/redact"
	"github.com/streambuild/stb/plugins/internal/wire"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

const (
	// cancelRetry is the pause before asking again to cancel a call that the
	// request has overtaken.
	cancelRetry = 10 * time.Millisecond
	// closeTimeout is how long an instance may take to close.
	closeTimeout = 10 * time.Second
)

// Conn is the connection to one process of a plugin.
type Conn struct {
	Program string // names the plugin in errors
	GRPC    grpc.ClientConnInterface
	Process Process
	Secrets *redact.Secrets
	// CancelTimeout is how long a cancelled call may take to clean up.
	CancelTimeout time.Duration

	lastCall atomic.Uint64
}

// Process is what serves a Conn.
type Process interface {
	// Alive reports whether the process can still be called.
	Alive() bool
	// Lost is told that the connection broke. It makes sure that the process is
	// gone, and returns the error for the call that found out.
	Lost() error
}

// Identify asks the plugin which it is.
func (c *Conn) Identify(ctx context.Context) (plugin.Identity, error) {
	r, err := invoke(ctx, c, c.shared().Identify, &pb.IdentifyRequest{})
	return wire.DecodeIdentity(r), err
}

func (c *Conn) describe(ctx context.Context) (plugin.Schema, error) {
	r, err := invoke(ctx, c, c.shared().Describe, &pb.DescribeRequest{})
	return wire.DecodeSchema(r.GetSchema()), err
}

func (c *Conn) configure(ctx context.Context, config *pb.Config) (uint64, error) {
	r, err := invoke(ctx, c, c.shared().Configure, &pb.ConfigureRequest{Config: config})
	return r.GetInstance(), err
}

func (c *Conn) close(handle uint64) error {
	// The port's Close cannot be cancelled, so there is no cleaning up to wait for.
	ctx, abandon := context.WithCancel(context.Background())
	defer abandon()
	defer time.AfterFunc(closeTimeout, abandon).Stop()
	_, err := c.shared().Close(numbered(ctx, c.nextCall()), &pb.CloseRequest{Instance: handle})
	if err != nil && ctx.Err() != nil {
		return fault.New(fault.Unreachable, "plugin %s did not close an instance within %s", c.Program, closeTimeout)
	}
	return c.explain(ctx, err)
}

func (c *Conn) closedInstance() error {
	return fault.New(fault.Invalid, "plugin %s was called on an instance that is closed", c.Program)
}

func (c *Conn) shared() pb.PluginServiceClient { return pb.NewPluginServiceClient(c.GRPC) }

func (c *Conn) nextCall() string { return strconv.FormatUint(c.lastCall.Add(1), 10) }

func numbered(ctx context.Context, id string) context.Context {
	return metadata.NewOutgoingContext(ctx, metadata.Pairs(wire.CallKey, id))
}

func invoke[Request, Response any](
	ctx context.Context, c *Conn, method func(context.Context, *Request, ...grpc.CallOption) (*Response, error), request *Request,
) (response *Response, err error) {
	err = c.call(ctx, func(ctx context.Context) (err error) {
		response, err = method(ctx, request)
		return err
	})
	return response, err
}

// call runs one gRPC call under a context that has neither ctx's deadline, which
// drivers would turn into a limit on the server, nor its cancellation, which
// would return before the adapter has cleaned up. When ctx ends, the plugin is
// asked to stop, and its answer is awaited.
func (c *Conn) call(ctx context.Context, do func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	id := c.nextCall()
	detached, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() {
		defer time.AfterFunc(c.CancelTimeout, abandon).Stop()
		c.cancel(detached, id)
		<-detached.Done()
	})()

	err := do(numbered(detached, id))
	if err != nil && detached.Err() != nil {
		overdue := fault.New(fault.Unreachable, "plugin %s did not stop within %s of being cancelled", c.Program, c.CancelTimeout)
		return wire.Interrupted(overdue, ctx.Err())
	}
	return c.explain(ctx, err)
}

func (c *Conn) cancel(ctx context.Context, id string) {
	for {
		r, err := c.shared().Cancel(ctx, &pb.CancelRequest{Call: id})
		if err != nil || r.GetFound() {
			return
		}
		time.Sleep(cancelRetry)
	}
}

// explain turns a gRPC error into an error of the ports, without secrets.
func (c *Conn) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if failure := wire.FailureOf(err); failure != nil {
		failure.Message = []byte(c.Secrets.Redact(string(failure.GetMessage())))
		if failure.GetInterruption() == pb.Interruption_INTERRUPTION_CANCELED && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			failure.Interruption = pb.Interruption_INTERRUPTION_TIMED_OUT // the plugin saw only a cancellation
		}
		return wire.DecodeError(failure)
	}
	reason := c.Secrets.Redact(status.Convert(err).Message())
	switch code := status.Code(err); {
	case code == codes.Unimplemented:
		return fault.New(fault.Unsupported, "plugin %s does not have this call; upgrade it (%s)", c.Program, reason)
	case code == codes.Unavailable || !c.Process.Alive():
		return c.Process.Lost()
	default:
		return fault.New(fault.Unknown, "the call to plugin %s failed: %s", c.Program, reason)
	}
}

// receive hands each message of a stream to handle, and returns how it ended.
func receive[Message any](stream interface{ Recv() (*Message, error) }, handle func(*Message)) error {
	for {
		m, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		handle(m)
	}
}
