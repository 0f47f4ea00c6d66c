package wire

import (
	"context"

	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

const dispensed = "stb"

// PluginSet returns the set that both sides give to go-plugin. It selects gRPC
// and does no more: services are registered with the server as it is made.
func PluginSet() goplugin.PluginSet { return goplugin.PluginSet{dispensed: bareConnection{}} }

// Connect starts c's plugin and returns the connection to it.
func Connect(c *goplugin.Client) (*grpc.ClientConn, error) {
	protocol, err := c.Client()
	if err != nil {
		return nil, err
	}
	conn, err := protocol.Dispense(dispensed)
	if err != nil {
		return nil, err
	}
	return conn.(*grpc.ClientConn), nil
}

type bareConnection struct {
	goplugin.NetRPCUnsupportedPlugin
}

func (bareConnection) GRPCServer(*goplugin.GRPCBroker, *grpc.Server) error { return nil }

func (bareConnection) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}
