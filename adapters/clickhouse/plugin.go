// Package clickhouse is the warehouse adapter for ClickHouse, embedded or not.
// It turns the port's intents into statements and runs them over the native
// protocol. It decides nothing about what should be built.
package clickhouse

import (
	"context"
	"net"
	"path/filepath"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/warehouse"
)

// Plugin serves `warehouse "clickhouse"` blocks.
type Plugin struct{}

// Identify implements plugin.Plugin.
func (Plugin) Identify(context.Context) (plugin.Identity, error) {
	return plugin.Identity{Kind: plugin.KindWarehouse, Name: "clickhouse", Summary: "ClickHouse over the native protocol"}, nil
}

// Describe implements plugin.Plugin.
func (Plugin) Describe(context.Context) (plugin.Schema, error) {
	return plugin.Schema{Attributes: []plugin.Attribute{
		{Name: "address", Type: plugin.TypeString, Required: true, Description: "host:port of the native protocol"},
		{Name: "tls", Type: plugin.TypeBool, Description: "connect over TLS"},
		{Name: "ca_file", Type: plugin.TypeString, Description: "PEM file of the authorities to trust in place of the system's"},
		{Name: "username", Type: plugin.TypeString, Description: `"default" unless set`},
		{Name: "password", Type: plugin.TypeString, Secret: true},
		{Name: "settings", Type: plugin.TypeStringMap, Description: "settings for every statement"},
		{Name: "pause_sources", Type: plugin.TypeBool, Description: "false keeps Kafka consumers running through an apply, which is slower"},
	}}, nil
}

// Configure implements plugin.Plugin.
func (Plugin) Configure(_ context.Context, config plugin.Config) (warehouse.Warehouse, error) {
	o := options{
		address:  config.String("address"),
		tls:      config.Bool("tls"),
		caFile:   config.String("ca_file"),
		username: config.String("username"),
		password: config.String("password"),
		settings: config.StringMap("settings"),
		mayPause: !config.Has("pause_sources") || config.Bool("pause_sources"),
	}
	if host, port, err := net.SplitHostPort(o.address); err != nil || host == "" || port == "" {
		return nil, fault.New(fault.Invalid,
			"the address must be host:port of the native protocol (usually 9000, or 9440 with TLS), with no scheme").At("address")
	}
	if o.caFile != "" && !o.tls {
		return nil, fault.New(fault.Invalid, "ca_file has no effect without tls = true").At("ca_file")
	}
	if o.caFile != "" && !filepath.IsAbs(o.caFile) {
		o.caFile = filepath.Join(config.Dir, o.caFile)
	}
	return newServer(o), nil
}

type options struct {
	address            string
	tls                bool
	caFile             string
	username, password string
	settings           map[string]string
	mayPause           bool
}
