package host_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/streambuild/stb/plugins/host"
	"github.com/streambuild/stb/plugins/sdk"
	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
	"github.com/streambuild/stb/ports/source"
	"github.com/streambuild/stb/ports/sqltext"
	"github.com/streambuild/stb/ports/warehouse"
)

// TestMain lets the test binary play other programs, by the name of a link to it.
func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "stb-source-puppet", "stb-source-twin", "stb-audit-impostor":
		sdk.ServeSource(puppetPlugin{})
	case "stb-source-future":
		fmt.Println("1|2|unix|" + os.Getenv("PLUGIN_UNIX_SOCKET_DIR") + "/socket|grpc|")
		hang()
	case "stb-source-hung":
		note("hung")
		hang()
	case "stb-source-broken":
		log.Fatal("libmqtt is missing")
	case "stb":
		playHost(os.Args[1])
	default:
		os.Exit(m.Run())
	}
}

func hang() { <-time.After(time.Hour) }

// note appends an event and the process's ID to a file beside the program.
func note(event string) {
	file, err := os.OpenFile(filepath.Join(filepath.Dir(os.Args[0]), event), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Fprintln(file, os.Getpid())
	_ = file.Close()
}

// playHost has a puppet carry out an act, while another plugin hangs at start.
func playHost(act string) {
	ctx := context.Background()
	h := host.New(host.Options{Dirs: []string{filepath.Dir(os.Args[0])}, StartTimeout: time.Hour})
	go func() { _, _ = h.Source(ctx, "hung") }()
	s, err := configurePuppet(ctx, h, "puppet", plugin.Config{})
	if err != nil {
		log.Fatal(err)
	}
	answer, err := perform(ctx, s, act)
	fmt.Printf("%q %v", answer, err)
	h.Close()
}

func configurePuppet(ctx context.Context, h *host.Host, name string, config plugin.Config) (source.Source, error) {
	p, err := h.Source(ctx, name)
	if err != nil {
		return nil, err
	}
	return p.Configure(ctx, config)
}

func perform(ctx context.Context, s source.Source, act string) (string, error) {
	landing, err := s.Landing(ctx, source.Scope{Source: act})
	return strings.Join(landing.Identity, "\n"), err
}

type puppetPlugin struct{}

func (puppetPlugin) Identify(context.Context) (plugin.Identity, error) {
	note("started")
	return plugin.Identity{Kind: plugin.KindSource, Name: "puppet", Summary: "Does as it is told."}, nil
}

func (puppetPlugin) Describe(context.Context) (plugin.Schema, error) {
	return plugin.Schema{Attributes: []plugin.Attribute{
		{Name: "text", Type: plugin.TypeString},
		{Name: "password", Type: plugin.TypeString, Secret: true},
	}}, nil
}

func (puppetPlugin) Configure(_ context.Context, config plugin.Config) (source.Source, error) {
	return puppet{text: config.String("text")}, nil
}

// puppet carries out the act that a scope names.
type puppet struct {
	source.Unimplemented
	text string
}

func (puppet) Close() error {
	note("closed")
	return nil
}

func (p puppet) Landing(ctx context.Context, scope source.Scope) (source.Landing, error) {
	answer, err := p.act(ctx, scope.Source)
	consumer := &warehouse.Consumer{Settings: []warehouse.Setting{{Name: "token", Value: "derived-token", Secret: true}}}
	return source.Landing{Identity: []string{answer}, Consumer: consumer}, err
}

func (p puppet) act(ctx context.Context, act string) (string, error) {
	switch act {
	case "pid":
		return strconv.Itoa(os.Getpid()), nil
	case "environment":
		return strings.Join(os.Environ(), "\n"), nil
	case "stdin":
		typed, err := io.ReadAll(os.Stdin)
		return string(typed), err
	case "leak":
		hclog.FromContext(ctx).Info("logged "+p.text, "sql", sqltext.QuoteString(p.text), "list", []string{p.text})
		log.Print("raw ", p.text)
		fmt.Println("printed", p.text)
		return "", fault.New(fault.Denied, "refused ?p=%s", url.QueryEscape(p.text)).At("password")
	case "crash":
		note("crashed")
		go panic("lost " + p.text)
		hang()
	case "wait":
		note("waiting")
		<-ctx.Done()
		hclog.FromContext(ctx).Warn("cleaning up")
		note("cleaned")
		return "", ctx.Err()
	}
	return p.text, nil
}
