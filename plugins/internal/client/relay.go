package client

import (
	"context"

	"google.golang.org/grpc"
)

// relay hands each message of a streaming call to emit. An error from emit
// cancels the call and is returned.
func relay[Client, Message any](
	ctx context.Context, i *instance[Client],
	open func(context.Context, Client, uint64) (grpc.ServerStreamingClient[Message], error), emit func(*Message) error,
) error {
	wanted, stop := context.WithCancel(ctx)
	defer stop()
	var stopped error
	err := i.call(wanted, func(ctx context.Context, c Client, handle uint64) error {
		stream, err := open(ctx, c, handle)
		if err != nil {
			return err
		}
		// Unwanted messages are still received: the plugin's last word is behind them.
		return receive(stream, func(m *Message) {
			if stopped == nil {
				stopped = wanted.Err()
			}
			if stopped == nil {
				stopped = emit(m)
			}
			if stopped != nil {
				stop()
			}
		})
	})
	if stopped != nil {
		return stopped
	}
	return err
}
