package wire

import (
	"math"

	goplugin "github.com/hashicorp/go-plugin"
)

const (
	// Version is the version of the protocol that this package maps.
	Version = 1
	// CallKey is the metadata that numbers a call, so that it can be cancelled.
	CallKey = "stb-call"
	// LogLevelVariable tells a plugin the lowest level that its host wants.
	LogLevelVariable = "STB_PLUGIN_LOG_LEVEL"
	// LifelineFD is the plugin's end of a pipe that ends when its host does.
	LifelineFD = 3
	// MaxMessageBytes is protobuf's own limit. gRPC's default is 4 MiB.
	MaxMessageBytes = math.MaxInt32
)

// Handshake returns what go-plugin compares when a plugin starts.
func Handshake() goplugin.HandshakeConfig {
	return goplugin.HandshakeConfig{ProtocolVersion: Version, MagicCookieKey: "STB_PLUGIN", MagicCookieValue: "streambuild"}
}
