package cli

import (
	"context"
	"fmt"
	"net"
	"net/netip"

	"github.com/spf13/cobra"

	"github.com/streambuild/stb/adapters/cli/internal/view"
	"github.com/streambuild/stb/adapters/web"
)

func (a *app) devCommand() *cobra.Command {
	var listen string
	config := web.Config{Auth: web.AuthNone, Redact: a.redact}
	command := a.command(&cobra.Command{
		Use:   "dev",
		Short: "Serve the project to a browser, with a JSON API and metrics, and run scheduled audits",
	}, a.inProject(func(ctx context.Context, p project) error {
		if config.Auth == web.AuthProxy && len(config.TrustedProxies) == 0 {
			return usageError("--auth proxy needs --trusted-proxy, the address whose user header is believed")
		}
		config.Environment = a.environment(p)
		return a.serve(ctx, listen, config)
	}))
	flags := command.Flags()
	flags.StringVar(&listen, "listen", "127.0.0.1:8080", "listen on `ADDR`; port 0 takes a free one")
	addChoice(command, &config.Auth, "auth", "how to tell who is asking", web.AuthNone, web.AuthPassword, web.AuthProxy)
	flags.StringArrayVar(&config.Hosts, "host", nil, "also answer to the host name `NAME`; repeatable")
	flags.StringVar(&config.UserHeader, "user-header", "X-Forwarded-User", "with --auth proxy, take the user from `HEADER`")
	flags.Func("trusted-proxy", "believe the headers of the proxy at `ADDR`, or in a range such as 10.0.0.0/8; repeatable", func(text string) error {
		proxies, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			proxies, err = address.Prefix(address.BitLen())
		}
		config.TrustedProxies = append(config.TrustedProxies, proxies)
		return err
	})
	return command
}

func (a *app) serve(ctx context.Context, address string, config web.Config) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer func() { _ = listener.Close() }() // a server that ran has closed it
	if host, _, _ := net.SplitHostPort(address); host != "" {
		config.Hosts = append(config.Hosts, host)
	}
	return web.Serve(ctx, listener, config, func() {
		_ = a.output.Show(view.Serving{URL: "http://" + listener.Addr().String(), Auth: string(config.Auth)}) // it serves all the same
	})
}
