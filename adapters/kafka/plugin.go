// Package kafka is the source plugin "kafka". It checks a topic and its
// credentials, reports offsets, and either describes the Kafka table through which
// the warehouse lands the topic, or reads it for stb. All that it ever changes
// on a broker is its consumer group's offsets.
package kafka

import (
	"context"
	"sync/atomic"

	"github.com/IBM/sarama"

	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
)

// Plugin serves `source "kafka"` blocks.
type Plugin struct{}

var _ plugin.Plugin[source.Source] = Plugin{}

// Identify says which plugin this is.
func (Plugin) Identify(context.Context) (plugin.Identity, error) {
	return plugin.Identity{
		Kind:    plugin.KindSource,
		Name:    "kafka",
		Summary: "Lands a Kafka topic through ClickHouse's Kafka engine, or through stb ingest",
	}, nil
}

// Describe returns the schema of the block.
func (Plugin) Describe(context.Context) (plugin.Schema, error) {
	return plugin.Schema{
		Attributes: []plugin.Attribute{
			{
				Name: "brokers", Type: plugin.TypeStrings, Required: true,
				Description: "The host:port of one or more brokers of the cluster, in any order.",
			},
			{
				Name: "topic", Type: plugin.TypeString, Required: true,
				Description: "The topic to land. It must exist.",
			},
			{
				Name: "consumer_group", Type: plugin.TypeString,
				Description: "The group that keeps the position in the topic. The default is stb.PROJECT.DATABASE.SOURCE, which no other target shares.",
			},
			{
				Name: "settings", Type: plugin.TypeStringMap,
				Description: "Further settings of the Kafka table, such as kafka_flush_interval_ms.",
			},
			{
				Name: "ingest", Type: plugin.TypeString, OneOf: []string{"engine", "stb"},
				Description: "Who reads the topic: ClickHouse's Kafka engine, which is the default, or `stb ingest`.",
			},
		},
		Blocks: []plugin.Block{saslBlock(), tlsBlock()},
	}, nil
}

func saslBlock() plugin.Block {
	return plugin.Block{
		Name:        "sasl",
		Description: "Logs in to the brokers.",
		Schema: plugin.Schema{Attributes: []plugin.Attribute{
			{
				Name: "mechanism", Type: plugin.TypeString, OneOf: mechanisms(),
				Description: "The default is PLAIN. The embedded ClickHouse cannot use SCRAM.",
			},
			{Name: "username", Type: plugin.TypeString, Required: true, Description: "The user to log in as."},
			{Name: "password", Type: plugin.TypeString, Required: true, Secret: true, Description: "The user's password."},
		}},
	}
}

func tlsBlock() plugin.Block {
	const stbOnly = " It applies to stb's own connections only: ClickHouse takes it from its server configuration, as "
	return plugin.Block{
		Name:        "tls",
		Description: "Connects over TLS, even if the block is empty. Paths are relative to the project's folder.",
		Schema: plugin.Schema{Attributes: []plugin.Attribute{
			{
				Name: "ca_file", Type: plugin.TypeString,
				Description: "A PEM file with the authorities to trust instead of the system's." + stbOnly + "kafka.ssl_ca_location, or from SSL_CERT_FILE in its environment.",
			},
			{
				Name: "cert_file", Type: plugin.TypeString,
				Description: "A PEM file with the client's certificate." + stbOnly + "kafka.ssl_certificate_location.",
			},
			{
				Name: "key_file", Type: plugin.TypeString,
				Description: "A PEM file with the key of cert_file." + stbOnly + "kafka.ssl_key_location.",
			},
			{
				Name: "insecure_skip_verify", Type: plugin.TypeBool,
				Description: "Accepts any certificate." + stbOnly + "kafka.enable_ssl_certificate_verification.",
			},
		}},
	}
}

// Configure checks the block's values. It reads no file and connects to nothing.
func (Plugin) Configure(_ context.Context, block plugin.Config) (source.Source, error) {
	c, err := newConfig(block)
	if err != nil {
		return nil, err
	}
	return &stream{config: c}, nil
}

// stream is one configured topic. It holds no connection between calls.
type stream struct {
	source.Unimplemented
	config
	// reading is the client of a Read under way, which Commit borrows.
	reading atomic.Pointer[sarama.Client]
}
